package memory

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
	"aforesaid/transcript"
)

// A call's input may take this much of its observation; its output has the rest.
const inputLimit = redact.ObservationLimit / 2

// unknownAge is a session's until its own file is seen: a sub-agent's may come first.
var unknownAge = store.Age{Born: math.MaxInt64}

var actions = map[transcript.Action]string{
	transcript.ActionRun:  store.ActionRun,
	transcript.ActionRead: store.ActionRead,
	transcript.ActionEdit: store.ActionEdit,
}

// passage is some entries of one session, from wherever they came.
type passage struct {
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

// check fails if a marker or the settings hold the passage back.
func (r *rules) check(v store.View, p passage) error {
	_, err := r.site(v, p.dir)
	for i := 0; err == nil && i < len(p.entries); i++ {
		_, err = r.site(v, cmp.Or(p.entries[i].Dir, p.dir))
	}
	return err
}

// write stores what the rules allow of a checked passage, and returns its
// session, or zero if nothing of that session has ever been kept.
func (r *rules) write(tx *store.Tx, p passage) (session int64, err error) {
	w := &sessionWriter{tx: tx, rules: r, passage: p}
	if w.stored, err = tx.Session(p.agent, p.session); err != nil {
		return 0, err
	}
	if w.home, err = r.site(tx.View, p.dir); err != nil {
		return 0, err
	}
	if err := w.meetHooks(); err != nil {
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
	if w.stored.Age.Born == unknownAge.Born {
		w.stored.Age = p.age
	} else if p.age.Born != unknownAge.Born { // a fork's birth shows only after its copies
		w.stored.Age.Born = max(w.stored.Age.Born, p.age.Born)
	}
	return w.stored.Num, tx.UpdateSession(w.stored)
}

type sessionWriter struct {
	tx    *store.Tx
	rules *rules
	passage
	home   *site
	stored store.Session
	// open is the memory that the last entry went to, which the next usually shares.
	open  target
	hooks fromHooks
}

// target is the memory that an entry belongs to.
type target struct {
	key, id, origin string
	// num is zero until it is stored.
	num    int64
	buried bool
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
	at, err := w.rules.site(w.tx.View, cmp.Or(entry.Dir, w.dir))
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
	policy := w.rules.policy
	if entry.Kind == transcript.ToolResult {
		return w.tx.PutResult(w.stored.Num, entry.Key, entry.Failed, func(room int) redact.Text {
			return policy.Output(entry.Text, entry.Failed, room)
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
		return w.tx.PutText(slot, store.RolePrompt, policy.Prompt(entry.Text))
	case transcript.Summary:
		return w.tx.PutSummary(w.open.num, entry.Key, entry.Time, policy.Text(entry.Text))
	case transcript.ToolCall:
		err := w.tx.PutCall(slot, store.Call{
			Tool:   policy.Text(entry.Tool),
			Action: actions[entry.Action],
			Input:  policy.Output(entry.Text, false, inputLimit),
			Files:  policy.Output(strings.Join(entry.Files, "\n"), false, redact.ObservationLimit),
		})
		if err != nil || reported.Outcome == "" {
			return err
		}
		// What the hook saw stands until the transcript has the result too.
		entry.Kind, entry.Text, entry.Failed = transcript.ToolResult, reported.Text, reported.Outcome == store.OutcomeFailed
		return w.put(entry)
	}
	return w.tx.PutText(slot, store.RoleReply, policy.Text(entry.Text))
}

// admit opens the entry's memory, and reports whether the entry may be kept.
// What is withheld gets a tombstone, so that no later reading picks it up.
func (w *sessionWriter) admit(entry transcript.Entry, at *site) (keep bool, err error) {
	if err := errors.Join(w.home.remember(w.tx), at.remember(w.tx), w.aim(entry)); err != nil || w.open.buried {
		return false, err
	}
	hash := func() string {
		if entry.Kind == transcript.ToolResult {
			return entryHash(cmp.Or(w.open.origin, w.open.id), "result of "+entry.Key)
		}
		return entryHash(cmp.Or(w.open.origin, w.open.id), entry.Key)
	}
	if w.withholds(at, entry.Time) || w.withholds(w.home, entry.Time) {
		w.rules.tombstones = true
		if w.open.num == 0 {
			return false, w.withholdMemory(entry)
		}
		return false, w.tx.AddTombstones(store.Withheld, hash())
	}
	if entry.Kind == transcript.ToolCall && w.rules.ignoresCall(entry, at, w.home) {
		// The tombstone keeps out the result too, even if an earlier reading stored the call.
		w.rules.tombstones = true
		return false, w.tx.AddTombstones(store.Withheld, hash(), entryHash(cmp.Or(w.open.origin, w.open.id), "result of "+entry.Key))
	}
	if !w.rules.tombstones {
		return true, nil
	}
	buried, err := w.tx.HasTombstone(append(w.hookHashes(entry), hash())...)
	return !buried, err
}

func (w *sessionWriter) withholds(s *site, said time.Time) bool {
	if w.hooked {
		return w.rules.withholdsExactly(s, w.session, said)
	}
	return w.rules.withholds(s, w.session, said, w.written)
}

// aim makes the entry's memory the open one.
func (w *sessionWriter) aim(entry transcript.Entry) (err error) {
	if w.open.id != "" && w.open.key == entry.Exchange {
		return nil
	}
	w.open = target{key: entry.Exchange, id: store.ID(w.agent, w.session, entry.Exchange)}
	if w.open.num, w.open.origin, err = w.tx.MemoryOrigin(w.open.id); w.open.num != 0 || err != nil {
		return err
	}
	if w.open.origin = entry.Origin; !w.rules.tombstones {
		return nil
	}
	if w.open.buried, err = w.tx.HasTombstone(append(w.sessionHashes(), w.open.id)...); w.open.buried || err != nil {
		return err
	}
	var asCopy []string
	if opens(entry) {
		asCopy = w.hookHashes(entry)
	}
	if entry.Origin != "" {
		asCopy = append(asCopy, originHash(entry.Origin))
	}
	if entry.Copy {
		asCopy = append(asCopy, promptHashes(w.rules.policy.Prompt(entry.Text).String())...)
	}
	if w.open.buried, err = w.tx.HasTombstone(asCopy...); !w.open.buried || err != nil {
		return err
	}
	// The rest of the exchange may come in a later step, without its opening.
	return w.tx.AddTombstones(store.Withheld, w.open.id)
}

// withholdMemory keeps out a whole exchange, since its replies would repeat its prompt.
func (w *sessionWriter) withholdMemory(opener transcript.Entry) error {
	w.open.buried = true
	hashes := []string{w.open.id}
	if opener.Origin != "" && !opener.Copy {
		kept, err := w.tx.CopiesOf(opener.Origin)
		if err != nil {
			return err
		}
		if len(kept) == 0 {
			hashes = append(hashes, originHash(opener.Origin))
		}
	}
	return w.tx.AddTombstones(store.Withheld, hashes...)
}

func (w *sessionWriter) addMemory(kind string, opener transcript.Entry, at *site) (num int64, err error) {
	if w.stored.Num == 0 {
		w.stored = store.Session{Agent: w.agent, ID: w.session, Dir: w.dir, Age: w.age, Started: opener.Time, Updated: opener.Time}
		if w.stored.Project, err = w.home.ensureProject(w.tx); err != nil {
			return 0, err
		}
		if w.stored.Num, err = w.tx.AddSession(w.stored); err != nil {
			return 0, err
		}
	}
	m := store.Memory{
		ID: w.open.id, Key: w.open.key, Kind: kind, Session: w.stored.Num, Time: opener.Time, MessageID: opener.MessageID,
		Dir: at.dir, Branch: w.rules.policy.Text(opener.Branch).String(),
		Human: opener.Kind == transcript.Prompt, Origin: opener.Origin, MarkedCopy: opener.Copy,
	}
	if registry.FollowsSession(at.place, at.dir, w.dir) {
		at = w.home
	}
	if m.Project, err = at.ensureProject(w.tx); err != nil {
		return 0, err
	}
	if kind == kinds.Exchange {
		if m.Previous, err = w.tx.LastExchange(w.stored.Num); err != nil {
			return 0, err
		}
	}
	return w.tx.AddMemory(m, w.stored.Age)
}
