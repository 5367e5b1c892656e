package memory

import (
	"cmp"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/shell"
	"aforesaid/transcript"
)

// A part is some entries of one session, from wherever they came.
type part struct {
	agent, session string
	// dir is where the session began, and remote what that was a clone of, if the source says.
	dir, remote string
	age         store.Age
	// written is when their source last changed.
	written time.Time
	// dated is set where the entries have times of their own, and their file may be a copy made long after.
	dated bool
	// path is the transcript, if they came from one. Otherwise hooked is set.
	path   string
	hooked bool
	// delegatedAt is when the sub-agent began, if they come from its own file.
	delegatedAt time.Time
	twin        transcript.Twin
	// Each entry has a time. verdicts is what readCommands made of them.
	entries  []transcript.Entry
	verdicts verdicts
}

// check fails if a marker or the settings hold the part back. It asks for the looks that writing it needs.
func check(r *policy.Rules, v store.View, p part) error {
	began, err := r.SiteOfClone(v, p.dir, p.remote)
	for _, entry := range p.entries {
		at, entryErr := r.Site(v, cmp.Or(entry.Dir, p.dir))
		isCall := entry.Kind == transcript.ToolCall || entry.Kind == transcript.DelegatedCall
		if isCall && entryErr == nil && len(r.Settings.Exclude)+len(at.Location.Ignore)+len(began.Location.Ignore) > 0 {
			_, entryErr = r.Ignores(v, at, began, entry.Files, entry.Text)
		}
		err = cmp.Or(err, entryErr)
	}
	return err
}

// writePart stores what the rules allow of a checked part, and returns its
// session, or zero if nothing of that session has ever been kept.
func (c Change) writePart(p part) (session int64, err error) {
	c.judged = p.verdicts
	w := &sessionWriter{Change: c, part: p}
	if w.anyTombstones, err = c.Tx.AnyTombstones(); err != nil {
		return 0, err
	}
	if w.stored, err = c.Tx.Session(p.agent, p.session); err != nil {
		return 0, err
	}
	if w.began, err = c.SiteOfClone(c.Tx.View, p.dir, p.remote); err != nil {
		return 0, err
	}
	if taken, err := w.isTakenFromTwin(); taken || err != nil {
		return w.stored.Num, cmp.Or(err, w.leaveToTwin())
	}
	if err := w.loadHookMemories(); err != nil {
		return 0, err
	}
	for _, entry := range p.entries {
		worker.GiveWay()
		if err := w.put(entry); err != nil {
			return 0, err
		}
	}
	if err := w.moveSaves(); err != nil || w.stored.Num == 0 {
		return 0, err
	}
	// What an earlier release never stored must not come in beside a forgotten exchange.
	if err := c.adoptDelegated(w.stored.Num, w.delegatedAgain); err != nil {
		return 0, err
	}
	if w.stored.Age.Born == store.UnknownAge.Born {
		w.stored.Age = p.age
	} else if p.age.Born != store.UnknownAge.Born { // a fork's birth shows only after its copies
		w.stored.Age.Born = max(w.stored.Age.Born, p.age.Born)
	}
	return w.stored.Num, c.Tx.UpdateSession(w.stored)
}

type sessionWriter struct {
	Change
	part
	// began is where the session began.
	began  *policy.Site
	stored store.Session
	// open is the memory that the last entry went to, which the next usually shares.
	open  target
	hooks fromHooks
	// anyTombstones is false in most databases, which saves a look-up for each entry.
	anyTombstones bool
	// delegatedAgain is set if a sub-agent's own file is being read again.
	delegatedAgain bool
}

func (w *sessionWriter) idOf(key string) string { return store.ID(w.agent, w.session, key) }

func (w *sessionWriter) isStored(key string) (bool, error) {
	num, err := w.Tx.MemoryNum(w.idOf(key))
	return num != 0, err
}

func (w *sessionWriter) put(entry transcript.Entry) error {
	kind := kinds.Exchange
	switch entry.Kind {
	case transcript.Compaction:
		if w.stored.Num == 0 {
			return nil
		}
		return w.Tx.PutCompaction(w.stored, entry.Key)
	case transcript.Rewind:
		return w.Tx.MarkUndone(w.idOf(entry.Exchange))
	case transcript.Restore:
		return w.Tx.UnmarkUndone(w.idOf(entry.Exchange))
	case transcript.Report:
		kind, entry.Exchange = kinds.Observation, entry.Key
	case transcript.DelegatedCall:
		stored, err := w.Tx.EntryAt(w.stored.Num, entry.Key) // it may have moved to its exchange
		if stored.Role != "" || err != nil || entry.Action == transcript.ActionRun && shell.OnlyLooks(entry.Text) {
			return err
		}
		kind, entry.Kind = kinds.Observation, transcript.ToolCall
		w.delegatedAgain = entry.Again && !w.delegatedAt.IsZero()
	case transcript.DelegatedResult:
		entry.Kind = transcript.ToolResult
	case transcript.Prompt, transcript.Command:
		entry.Exchange = entry.Key
	case transcript.ToolCall:
		if isLoose(entry.Exchange) {
			kind = kinds.Observation
		}
	}
	at, err := w.Site(w.Tx.View, cmp.Or(entry.Dir, w.dir))
	if err != nil {
		return err
	}
	reported, err := w.takeLoose(entry)
	if err != nil {
		return err
	}
	if keep, err := w.admit(entry, at); !keep || err != nil {
		return err
	}
	switch entry.Kind {
	case transcript.ToolResult:
		call, err := w.Tx.EntryAt(w.stored.Num, entry.Key)
		if call.Role != store.RoleTool { // it was not admitted
			return err
		}
		return w.putResult(call, entry)
	case transcript.Title, transcript.PullRequest:
		return w.putAnnotation(entry)
	}
	if w.open.num == 0 {
		if err := w.replaceHookBuilt(entry); err != nil {
			return err
		}
		if w.open.num, err = w.addMemory(kind, entry, at); err != nil {
			return err
		}
		if err := w.keepMuted(w.open.num, entry); err != nil {
			return err
		}
	}
	if entry.Time.Before(w.stored.Started) {
		w.stored.Started = entry.Time
	}
	if entry.Time.After(w.stored.Updated) {
		w.stored.Updated = entry.Time
	}
	if err := w.putEntry(entry); err != nil || reported.Outcome == "" {
		return err
	}
	// What the hook saw stands until the transcript has the result too.
	return w.restoreResult(entry, reported)
}

func (w *sessionWriter) putEntry(entry transcript.Entry) error {
	if entry.Kind == transcript.Summary {
		return w.Tx.PutSummary(w.open.num, entry.Key, entry.Time, w.Redactor.Text(entry.Text))
	}
	slot, err := w.slotFor(entry)
	if err != nil {
		return err
	}
	switch entry.Kind {
	case transcript.Prompt, transcript.Command:
		if entry.Again && entry.Scripted {
			err = w.Tx.SetSender(slot.Memory, store.SenderScript)
		}
		return cmp.Or(err, w.putPrompt(slot, entry.Text, entry.Plan != ""))
	case transcript.ToolCall:
		if err := w.putCall(slot, entry.Tool, actions[entry.Action], entry.Text, entry.Files); err != nil || entry.Plan+entry.Diff == "" {
			return err
		}
		call, err := w.Tx.EntryAt(slot.Session, slot.Key)
		if entry.Diff != "" {
			return cmp.Or(err, w.putDiff(call, entry.Diff))
		}
		return cmp.Or(err, w.putPlan(call, entry.Plan))
	}
	return w.Tx.PutText(slot, store.RoleReply, w.Redactor.Text(entry.Text))
}

func (c Change) putPrompt(at store.Slot, text string, isPlan bool) error {
	prompt := store.Said{Role: store.RolePrompt, Text: c.Redactor.Prompt(text)}
	if isPlan {
		prompt.Action = store.ActionPlan
	}
	return c.Tx.PutSaid(at, prompt)
}

// slotFor says where an entry goes. One that an earlier release has read may have
// been missed then, or put in another exchange.
func (w *sessionWriter) slotFor(entry transcript.Entry) (store.Slot, error) {
	slot := store.Slot{Memory: w.open.num, Session: w.stored.Num, Key: entry.Key, Time: entry.Time.UnixMilli()}
	if !entry.Again {
		return slot, nil
	}
	stored, err := w.Tx.EntryAt(slot.Session, slot.Key)
	if err != nil {
		return slot, err
	}
	if stored.Memory == slot.Memory {
		slot.Follows = stored.Follows
		return slot, w.Tx.MoveEntry(stored, slot)
	}
	before, err := w.Tx.EntryBefore(slot.Memory, slot.Time)
	slot.Follows = before.After("").Follows
	if err != nil || stored.Role == "" {
		return slot, err
	}
	return slot, w.Tx.MoveEntry(stored, slot)
}

// putAnnotation keeps a title or a link with the exchange that was under way, so that it is forgotten with it.
func (w *sessionWriter) putAnnotation(entry transcript.Entry) error {
	slot := store.Slot{Memory: w.open.num, Session: w.stored.Num, Key: entry.Key, Time: entry.Time.UnixMilli()}
	switch {
	case slot.Memory == 0:
		return nil
	case entry.Kind == transcript.PullRequest:
		return w.putPullRequest(slot, entry.Text)
	case entry.Chosen:
		return w.annotate(slot, store.ActionName, "", entry.Text)
	}
	return w.annotate(slot, store.ActionTitle, "", entry.Text)
}

func (w *sessionWriter) addMemory(kind string, opener transcript.Entry, at *policy.Site) (num int64, err error) {
	if w.stored.Num == 0 {
		w.stored = store.Session{Agent: w.agent, ID: w.session, Dir: w.dir, Age: w.age, Started: opener.Time, Updated: opener.Time}
		if w.stored.Project, err = w.began.EnsureProject(w.Tx); err != nil {
			return 0, err
		}
		if w.stored.Num, err = w.Tx.AddSession(w.stored); err != nil {
			return 0, err
		}
	}
	m := store.Memory{
		ID: w.open.id, Key: w.open.key, Kind: kind, Session: w.stored.Num, Time: cmp.Or(w.delegatedAt, opener.Time), MessageID: opener.MessageID,
		Dir: at.Dir, Branch: w.Redactor.Text(opener.Branch).String(),
		Human: opener.Kind == transcript.Prompt, Origin: opener.Origin, MarkedCopy: opener.Copy,
	}
	if registry.FollowsSession(at.Location, w.began.Location) {
		at = w.began
	}
	if m.Project, err = at.EnsureProject(w.Tx); err != nil {
		return 0, err
	}
	if kind == kinds.Exchange {
		if m.Previous, err = w.previousOf(opener); err != nil {
			return 0, err
		}
	}
	switch {
	case opener.Imported:
		m.Sender = store.SenderImport
	case opener.Scripted, w.inScriptedTurn(opener.Time):
		m.Sender = store.SenderScript
	}
	if opener.Imported && opener.Previous == "" {
		m.Origin = importOrigin(w.Redactor.Prompt(opener.Text).String())
	}
	if num, err = w.Tx.AddMemory(m, w.stored.Age); err != nil {
		return 0, err
	}
	switch {
	case opener.Again:
		err = w.Tx.SkipForSave(num)
	case opens(opener) && opener.Previous == "" && !opener.Imported:
		err = w.dropImportsOf(m.Project, w.Redactor.Prompt(opener.Text).String())
	}
	return num, err
}

func (w *sessionWriter) previousOf(opener transcript.Entry) (int64, error) {
	if opener.Again { // later exchanges are stored already
		return w.Tx.MemoryNum(w.idOf(opener.Previous))
	}
	return w.Tx.LastExchange(w.stored.Num)
}
