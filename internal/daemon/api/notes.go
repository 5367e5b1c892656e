package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/daemon/ingest"
	"aforesaid/internal/memory"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

// Notes serves the methods for what people and agents write down: notes and handoffs.
type Notes struct {
	DB     *store.DB
	Writer *memory.Writer
	Reader *recall.Reader
	Index  *indexer.Indexer
	Vault  *ingest.Notes
}

// Register adds the methods to server.
func (a Notes) Register(server *rpc.Server) {
	rpc.MemoryRemember.Handle(server, a.remember)
	rpc.HandoffGet.Handle(server, a.getHandoff)
	rpc.SessionHandoff.Handle(server, a.sessionHandoff)
	rpc.HandoffPut.Handle(server, a.putHandoff)
}

func noteOf(p rpc.RememberParams) (vault.Note, error) {
	const longestText, longestEntity = vault.MaxNote / 4, 1000
	note := vault.Note{
		Kind: strings.ToLower(strings.TrimSpace(p.Kind)), Dir: p.Cwd,
		Subject: plain.Line(p.Subject), Relation: plain.Line(p.Relation), Object: plain.Line(p.Object),
	}
	if note.Kind == kinds.Note { // the kind that search gives to all of them
		note.Kind = ""
	}
	note.Text = ownoutput.Strip(strings.ReplaceAll(p.Text, "\x00", ""))
	if strings.TrimSpace(note.Text) == "" && note.Subject != "" && note.Object != "" {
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
	case p.Cwd != "" && p.Global:
		return note, invalid("a global note has no project; give cwd or global, not both")
	case p.Cwd != "":
		return note, checkCwd(p.Cwd)
	}
	return note, nil
}

func (a Notes) remember(ctx context.Context, p rpc.RememberParams) (result rpc.RememberResult, err error) {
	note, err := noteOf(p)
	if err == nil && p.Supersedes != "" {
		note.Supersedes, err = a.noteToSupersede(ctx, p.Supersedes)
	}
	if err != nil {
		return result, err
	}
	note, path, err := a.Writer.Remember(ctx, note, p.Global)
	if err != nil {
		return result, refusal(err)
	}
	return rpc.RememberResult{ID: note.ID, Path: path, Kind: note.Kind, Supersedes: note.Supersedes}, a.Index.Wait(ctx)
}

// noteToSupersede completes an id that may be cut short.
func (a Notes) noteToSupersede(ctx context.Context, id string) (string, error) {
	if err := a.Vault.Sync(ctx); err != nil {
		return "", err
	}
	old, err := memoryByID(ctx, a.Reader, id)
	if err == nil && old.Kind != kinds.Note {
		err = invalid("%s is no note but of the kind %s, so it cannot be superseded; `aforesaid search --kind note` lists notes", old.ID, old.Kind)
	}
	return old.ID, err
}

// folderOf returns a folder of the named project, or cwd if none is named.
func (a Notes) folderOf(ctx context.Context, project, cwd string) (string, error) {
	if project == "" || absolute.MatchString(project) {
		return cmp.Or(project, cwd), checkCwd(cmp.Or(project, cwd))
	}
	named, err := store.Read(ctx, a.DB, func(v store.View) (store.Project, error) { return registry.Named(v, project) })
	return named.Root, refusal(err)
}

func (a Notes) getHandoff(ctx context.Context, p rpc.HandoffParams) (_ rpc.HandoffResult, err error) {
	if p.Cwd, err = a.folderOf(ctx, p.Project, p.Cwd); err != nil {
		return rpc.HandoffResult{}, err
	}
	asker, err := sessionByID(ctx, a.DB, p.SessionID)
	if err != nil {
		return rpc.HandoffResult{}, err
	}
	h, err := handoff.For(ctx, a.DB, p.Cwd, asker, "")
	return wireHandoff(h), err
}

func (a Notes) sessionHandoff(ctx context.Context, p rpc.SessionHandoffParams) (rpc.HandoffResult, error) {
	h, err := handoff.Of(ctx, a.DB, p.Agent, p.SessionID)
	if h.From.Num == 0 && err == nil {
		err = rpc.Errorf(rpc.CodeNotFound, "the agent %.40q has no session %.80q; session/list gives both", p.Agent, p.SessionID)
	}
	return wireHandoff(h), err
}

func (a Notes) putHandoff(ctx context.Context, p rpc.HandoffPutParams) (_ rpc.HandoffPutResult, err error) {
	const longestHandoff = 64 << 10
	if p.Cwd, err = a.folderOf(ctx, p.Project, p.Cwd); err != nil {
		return rpc.HandoffPutResult{}, err
	}
	p.Text = strings.TrimSpace(ownoutput.Strip(p.Text))
	if p.Text == "" || len(p.Text) > longestHandoff {
		return rpc.HandoffPutResult{}, invalid("text has %d bytes; give from 1 to %d, saying where the work stands", len(p.Text), longestHandoff)
	}
	id, err := a.Writer.PutHandoff(ctx, p.Cwd, p.Text)
	if err != nil {
		return rpc.HandoffPutResult{}, refusal(err)
	}
	return rpc.HandoffPutResult{ID: id}, a.Index.Wait(ctx)
}
