package memory

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
	"aforesaid/transcript"
)

var actions = map[transcript.Action]string{
	transcript.ActionRun:  store.ActionRun,
	transcript.ActionRead: store.ActionRead,
	transcript.ActionEdit: store.ActionEdit,
}

// part is some entries of one session, from wherever they came.
type part struct {
	agent, session string
	// dir is where the session began.
	dir string
	age store.Age
	// written is when their source last changed.
	written time.Time
	// path is the transcript, if they came from one. Otherwise hooked is set.
	path   string
	hooked bool
	// Each entry has a time.
	entries []transcript.Entry
}

// check fails if a marker or the settings hold the part back.
func check(r *policy.Rules, v store.View, p part) error {
	_, err := r.Site(v, p.dir)
	for _, entry := range p.entries {
		_, entryErr := r.Site(v, cmp.Or(entry.Dir, p.dir))
		err = cmp.Or(err, entryErr)
	}
	return err
}

// writePart stores what the rules allow of a checked part, and returns its
// session, or zero if nothing of that session has ever been kept.
func (c Change) writePart(p part) (session int64, err error) {
	tx := c.Tx
	w := &sessionWriter{tx: tx, rules: c.Rules, part: p}
	if w.anyTombstones, err = tx.AnyTombstones(); err != nil {
		return 0, err
	}
	if w.stored, err = tx.Session(p.agent, p.session); err != nil {
		return 0, err
	}
	if w.began, err = c.Site(tx.View, p.dir); err != nil {
		return 0, err
	}
	if err := w.loadHookMemories(); err != nil {
		return 0, err
	}
	for _, entry := range p.entries {
		if err := w.put(entry); err != nil {
			return 0, err
		}
	}
	if err := w.moveSaves(); err != nil || w.stored.Num == 0 {
		return 0, err
	}
	if w.stored.Age.Born == store.UnknownAge.Born {
		w.stored.Age = p.age
	} else if p.age.Born != store.UnknownAge.Born { // a fork's birth shows only after its copies
		w.stored.Age.Born = max(w.stored.Age.Born, p.age.Born)
	}
	return w.stored.Num, tx.UpdateSession(w.stored)
}

type sessionWriter struct {
	tx    *store.Tx
	rules *policy.Rules
	part
	// began is where the session began.
	began  *policy.Site
	stored store.Session
	// open is the memory that the last entry went to, which the next usually shares.
	open  target
	hooks fromHooks
	// anyTombstones is false in most databases, which saves a look-up for each entry.
	anyTombstones bool
}

// target is the memory that an entry belongs to.
type target struct {
	key, id, origin string
	// num is zero until it is stored.
	num        int64
	tombstoned bool
}

func (w *sessionWriter) put(entry transcript.Entry) error {
	kind := kinds.Exchange
	switch entry.Kind {
	case transcript.Compaction:
		if w.stored.Num == 0 {
			return nil
		}
		return w.tx.PutCompaction(w.stored, entry.Key)
	case transcript.Report:
		kind, entry.Exchange = kinds.Observation, entry.Key
	case transcript.Prompt, transcript.Command:
		entry.Exchange = entry.Key
	case transcript.ToolCall:
		if isLoose(entry.Exchange) {
			kind = kinds.Observation
		}
	}
	at, err := w.rules.Site(w.tx.View, cmp.Or(entry.Dir, w.dir))
	if err != nil {
		return err
	}
	reported, err := w.takeLoose(entry)
	if err != nil {
		return err
	}
	if keep, err := w.admit(entry, at); err != nil {
		return err
	} else if !keep {
		return w.refuseCall(entry, at)
	}
	redactor := w.rules.Redactor
	if entry.Kind == transcript.ToolResult {
		return w.tx.PutResult(w.stored.Num, entry.Key, entry.Failed, func(room int) redact.Text {
			return redactor.Output(entry.Text, entry.Failed, room)
		})
	}
	if w.open.num == 0 {
		if err := w.replaceHookBuilt(entry); err != nil {
			return err
		}
		if w.open.num, err = w.addMemory(kind, entry, at); err != nil {
			return err
		}
	}
	if entry.Time.Before(w.stored.Started) {
		w.stored.Started = entry.Time
	}
	if entry.Time.After(w.stored.Updated) {
		w.stored.Updated = entry.Time
	}
	slot := store.Slot{Memory: w.open.num, Session: w.stored.Num, Key: entry.Key}
	switch entry.Kind {
	case transcript.Prompt, transcript.Command:
		return w.tx.PutText(slot, store.RolePrompt, redactor.Prompt(entry.Text))
	case transcript.Summary:
		return w.tx.PutSummary(w.open.num, entry.Key, entry.Time, redactor.Text(entry.Text))
	case transcript.ToolCall:
		err := w.tx.PutCall(slot, store.Call{
			Tool:   redactor.Text(entry.Tool),
			Action: actions[entry.Action],
			Input:  redactor.Output(entry.Text, false, store.InputLimit),
			Files:  redactor.Output(strings.Join(entry.Files, "\n"), false, redact.ObservationLimit),
		})
		if err != nil || reported.Outcome == "" {
			return err
		}
		// What the hook saw stands until the transcript has the result too.
		entry.Kind, entry.Text, entry.Failed = transcript.ToolResult, reported.Text, reported.Outcome == store.OutcomeFailed
		return w.put(entry)
	}
	return w.tx.PutText(slot, store.RoleReply, redactor.Text(entry.Text))
}

// admit opens the entry's memory, and reports whether the entry may be kept.
// What is withheld gets a tombstone, so that no later reading picks it up.
func (w *sessionWriter) admit(entry transcript.Entry, at *policy.Site) (keep bool, err error) {
	if err := errors.Join(w.began.Remember(w.tx), at.Remember(w.tx), w.openMemory(entry)); err != nil || w.open.tombstoned {
		return false, err
	}
	exchange := cmp.Or(w.open.origin, w.open.id)
	hash := func() string {
		if entry.Kind == transcript.ToolResult {
			return tombstone.Result(exchange, entry.Key)
		}
		return tombstone.Entry(exchange, entry.Key)
	}
	if w.withholds(at, entry.Time) || w.withholds(w.began, entry.Time) {
		w.anyTombstones = true
		if w.open.num == 0 {
			return false, w.withholdMemory(entry)
		}
		return false, w.tx.AddTombstones(store.Withheld, hash())
	}
	if entry.Kind == transcript.ToolCall && w.rules.Ignores(at, w.began, entry.Files, entry.Text) {
		// The tombstone keeps out the result too, even if an earlier reading stored the call.
		w.anyTombstones = true
		return false, w.tx.AddTombstones(store.Withheld, hash(), tombstone.Result(exchange, entry.Key))
	}
	if !w.anyTombstones {
		return true, nil
	}
	tombstoned, err := w.tx.HasTombstone(append(w.hookHashes(entry), hash())...)
	return !tombstoned, err
}

func (w *sessionWriter) withholds(s *policy.Site, said time.Time) bool {
	if w.hooked {
		return w.rules.WithholdsExactly(s, w.session, said)
	}
	return w.rules.Withholds(s, w.session, said, w.written)
}

// openMemory makes the entry's memory the open one.
func (w *sessionWriter) openMemory(entry transcript.Entry) (err error) {
	if w.open.id != "" && w.open.key == entry.Exchange {
		return nil
	}
	w.open = target{key: entry.Exchange, id: store.ID(w.agent, w.session, entry.Exchange)}
	if w.open.num, w.open.origin, err = w.tx.MemoryOrigin(w.open.id); w.open.num != 0 || err != nil {
		return err
	}
	w.open.origin = entry.Origin
	if !w.anyTombstones {
		return nil
	}
	if w.open.tombstoned, err = w.tx.HasTombstone(append(w.sessionHashes(), w.open.id)...); w.open.tombstoned || err != nil {
		return err
	}
	var asCopy []string
	if opens(entry) {
		asCopy = w.hookHashes(entry)
	}
	if entry.Origin != "" {
		asCopy = append(asCopy, tombstone.Origin(entry.Origin))
	}
	if entry.Copy {
		asCopy = append(asCopy, tombstone.Prompt(w.rules.Redactor.Prompt(entry.Text).String())...)
	}
	if w.open.tombstoned, err = w.tx.HasTombstone(asCopy...); !w.open.tombstoned || err != nil {
		return err
	}
	// The rest of the exchange may come in a later step, without its opening.
	return w.tx.AddTombstones(store.Withheld, w.open.id)
}

// withholdMemory keeps out a whole exchange, since its replies would repeat its prompt.
func (w *sessionWriter) withholdMemory(opener transcript.Entry) error {
	w.open.tombstoned = true
	hashes := []string{w.open.id}
	if opener.Origin != "" && !opener.Copy {
		kept, err := w.tx.CopiesOf(opener.Origin)
		if err != nil {
			return err
		}
		if len(kept) == 0 {
			hashes = append(hashes, tombstone.Origin(opener.Origin))
		}
	}
	return w.tx.AddTombstones(store.Withheld, hashes...)
}

func (w *sessionWriter) addMemory(kind string, opener transcript.Entry, at *policy.Site) (num int64, err error) {
	if w.stored.Num == 0 {
		w.stored = store.Session{Agent: w.agent, ID: w.session, Dir: w.dir, Age: w.age, Started: opener.Time, Updated: opener.Time}
		if w.stored.Project, err = w.began.EnsureProject(w.tx); err != nil {
			return 0, err
		}
		if w.stored.Num, err = w.tx.AddSession(w.stored); err != nil {
			return 0, err
		}
	}
	m := store.Memory{
		ID: w.open.id, Key: w.open.key, Kind: kind, Session: w.stored.Num, Time: opener.Time, MessageID: opener.MessageID,
		Dir: at.Dir, Branch: w.rules.Redactor.Text(opener.Branch).String(),
		Human: opener.Kind == transcript.Prompt, Origin: opener.Origin, MarkedCopy: opener.Copy,
	}
	if registry.FollowsSession(at.Location, at.Dir, w.dir) {
		at = w.began
	}
	if m.Project, err = at.EnsureProject(w.tx); err != nil {
		return 0, err
	}
	if kind == kinds.Exchange {
		if m.Previous, err = w.tx.LastExchange(w.stored.Num); err != nil {
			return 0, err
		}
	}
	return w.tx.AddMemory(m, w.stored.Age)
}
