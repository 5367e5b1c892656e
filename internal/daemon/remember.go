package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

func (d *daemon) registerNotes() { rpc.MemoryRemember.Handle(d.server, d.remember) }

func noteOf(p rpc.RememberParams) (vault.Note, error) {
	const longestText, longestEntity = vault.MaxNote / 4, 1000
	note := vault.Note{
		Kind: strings.ToLower(strings.TrimSpace(p.Kind)), Dir: p.Cwd,
		Subject: plain.Line(p.Subject), Relation: plain.Line(p.Relation), Object: plain.Line(p.Object),
	}
	if note.Kind == kinds.Note { // the kind that search gives to all of them
		note.Kind = ""
	}
	if note.Text = ownoutput.Strip(strings.ReplaceAll(p.Text, "\x00", "")); strings.TrimSpace(note.Text) == "" && note.Subject != "" && note.Object != "" {
		note.Text = note.Statement()
	}
	switch {
	case strings.TrimSpace(note.Text) == "":
		return note, invalid("text is empty; give what to remember")
	case len(note.Text) > longestText:
		return note, invalid("text is over %d KB; split it, or use `aforesaid ingest` for a document", longestText>>10)
	case len(note.Statement()) > longestEntity:
		return note, invalid("subject, relation and object are over %d bytes; put the detail in the text", longestEntity)
	case note.Kind != "" && !slices.Contains(vault.Kinds, note.Kind):
		return note, invalid("kind is %q; give one of %s", plain.Cut(p.Kind, 40), strings.Join(vault.Kinds, ", "))
	case note.Subject == "" && note.Statement() != "":
		return note, invalid("a relation or an object needs a subject")
	case p.Cwd != "":
		return note, checkCwd(p.Cwd)
	}
	return note, nil
}

func (d *daemon) remember(ctx context.Context, p rpc.RememberParams) (result rpc.RememberResult, err error) {
	note, err := noteOf(p)
	if err == nil && p.Supersedes != "" {
		note.Supersedes, err = d.noteToSupersede(ctx, p.Supersedes)
	}
	if err != nil {
		return result, err
	}
	result.ID, result.Path, err = d.memory.Remember(ctx, note)
	if errors.Is(err, memory.ErrNotCaptured) {
		return result, rpc.Errorf(rpc.CodeUnavailable, "%v", err)
	} else if err != nil {
		return result, refusal(err)
	}
	return result, d.follower.Wait(ctx)
}

// noteToSupersede completes an id that may be cut short.
func (d *daemon) noteToSupersede(ctx context.Context, id string) (string, error) {
	syncErr := d.syncNotes(ctx)
	old, err := d.get(ctx, rpc.GetParams{ID: id})
	if err = cmp.Or(syncErr, err); err == nil && old.Kind != kinds.Note {
		err = invalid("%s is no note but of the kind %s, so it cannot be superseded; `aforesaid search --kind note` lists notes", old.ID, old.Kind)
	}
	return old.ID, err
}

func wireNote(n *store.Note) *rpc.Note {
	if n == nil {
		return nil
	}
	return &rpc.Note{Kind: n.Kind, Subject: n.Subject, Relation: n.Relation, Object: n.Object, Supersedes: n.Supersedes, SupersededBy: n.SupersededBy}
}
