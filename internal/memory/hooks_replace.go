package memory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// This file replaces what a session's hooks reported with what its transcript says.

// looseKey starts the key of a tool call that a hook has reported and no exchange has yet.
const looseKey = store.HookKey + "call:"

func isLoose(key string) bool { return strings.HasPrefix(key, looseKey) }

func opens(e transcript.Entry) bool {
	return e.Kind == transcript.Prompt || e.Kind == transcript.Command
}

// fromHooks is what hooks have left of the session that is being written.
type fromHooks struct {
	built []store.Memory
	// withdrawn are the exchanges that this part has replaced.
	withdrawn []int64
	// mutedPrompts are those of the withdrawn exchanges that were muted.
	mutedPrompts []string
	// names are the session's ids. Under those in erased, something hook-built was forgotten.
	names, erased []string
}

// loadHookMemories loads what hooks have left. A transcript takes over the session that hooks began
// under another name, so that it keeps its saves and notes.
func (w *sessionWriter) loadHookMemories() error {
	hookAgent, name, err := w.Tx.NamedBy(w.path)
	if err != nil {
		return err
	}
	w.hooks.names = []string{w.session}
	if name != "" && name != w.session {
		w.hooks.names = append(w.hooks.names, name)
	}
	for _, name := range w.hooks.names {
		if erased, err := w.Tx.HasTombstone(tombstone.Hooks(name)); err != nil {
			return err
		} else if erased {
			w.hooks.erased = append(w.hooks.erased, name)
		}
	}
	for _, other := range [][2]string{{hookAgent, name}, {agent.Generic, w.session}} {
		if w.stored.Num == 0 && !w.hooked && other[1] != "" {
			if err := w.takeOver(other[0], other[1]); err != nil {
				return err
			}
		}
	}
	if w.stored.Num != 0 {
		w.hooks.built, err = w.Tx.HookBuilt(w.stored.Num)
	}
	return err
}

func (w *sessionWriter) takeOver(hookAgent, id string) error {
	other, err := w.Tx.Session(hookAgent, id)
	if err != nil || other.Num == 0 || other.Age.Born != store.UnknownAge.Born { // it has a transcript of its own
		return err
	}
	w.stored = other
	w.stored.Agent, w.stored.ID = w.agent, w.session
	return w.Tx.RenameSession(other.Num, w.agent, w.session)
}

// takeLoose withdraws the hook's report of a call that now has its exchange, and returns it.
func (w *sessionWriter) takeLoose(entry transcript.Entry) (store.Entry, error) {
	if len(w.hooks.built) == 0 || entry.Kind != transcript.ToolCall || isLoose(entry.Exchange) {
		return store.Entry{}, nil
	}
	i := slices.IndexFunc(w.hooks.built, func(m store.Memory) bool { return m.Key == looseKey+entry.Key })
	if i < 0 {
		return store.Entry{}, nil
	}
	entries, err := w.Tx.Withdraw(w.stored.Num, w.hooks.built[i].Num)
	w.hooks.built = slices.Delete(w.hooks.built, i, i+1)
	if len(entries) == 0 {
		return store.Entry{}, err
	}
	return entries[0].Entry, err
}

// restoreResult gives a call the result that its hook reported.
func (w *sessionWriter) restoreResult(entry transcript.Entry, reported store.Entry) error {
	call, err := w.Tx.EntryAt(w.stored.Num, entry.Key)
	if err != nil {
		return err
	}
	return w.Tx.PutResult(call, reported.Outcome, w.Redactor.Text(reported.Text))
}

// refuseCall keeps the other source from bringing in a call that was not admitted. Where
// capture is off, no hook is heard anyway.
func (w *sessionWriter) refuseCall(entry transcript.Entry, at *policy.Site) error {
	if entry.Kind != transcript.ToolCall || entry.Again || at.Off() || w.began.Off() {
		return nil
	}
	return w.Tx.AddTombstones(store.Withheld, tombstone.Call(w.session, entry.Key))
}

// replaceHookBuilt runs before a transcript adds an exchange. It spares the calls
// that the transcript can still claim, and what happened well before the file began.
func (w *sessionWriter) replaceHookBuilt(opener transcript.Entry) error {
	if w.hooked || !opens(opener) || len(w.hooks.built) == 0 {
		return nil
	}
	began := time.UnixMilli(min(w.age.Born, time.Unix(0, w.age.FileTime).UnixMilli())).Add(-10 * time.Minute)
	var spared []store.Memory
	for _, m := range w.hooks.built {
		if isLoose(m.Key) && !strings.HasPrefix(m.Key, looseKey+store.HookKey) || m.Time.Before(began) {
			spared = append(spared, m)
			continue
		}
		if err := w.noteMuted(m.Num); err != nil {
			return err
		}
		if _, err := w.Tx.Withdraw(w.stored.Num, m.Num); err != nil {
			return err
		}
		// An older archive must not bring it back beside its successor.
		if err := w.Tx.AddTombstones(store.Withheld, m.ID); err != nil {
			return err
		}
		w.hooks.withdrawn = append(w.hooks.withdrawn, m.Num)
	}
	w.hooks.built = spared
	return nil
}

func (w *sessionWriter) noteMuted(num int64) error {
	m, err := w.Tx.Memory(num, store.WithoutOutput)
	if m.Muted {
		w.hooks.mutedPrompts = append(w.hooks.mutedPrompts, m.Prompt())
	}
	return err
}

// keepMuted mutes the transcript's version of a muted exchange, which has another id.
func (w *sessionWriter) keepMuted(num int64, opener transcript.Entry) (err error) {
	if len(w.hooks.mutedPrompts) > 0 && opens(opener) && slices.Contains(w.hooks.mutedPrompts, w.Redactor.Prompt(opener.Text).String()) {
		_, err = w.Tx.SetMuted(num, true)
	}
	return err
}

func (w *sessionWriter) moveSaves() (err error) {
	for _, num := range w.hooks.withdrawn {
		err = cmp.Or(err, w.Tx.MoveSave(w.stored.Num, num))
	}
	return err
}

func (w *sessionWriter) sessionHashes() []string {
	hashes := []string{tombstone.Session(w.agent, w.session)}
	for _, name := range w.hooks.names {
		hashes = append(hashes, tombstone.Session(agent.Generic, name))
	}
	return hashes
}

// hookHashes name what may have been forgotten or withheld in the session's other source.
func (w *sessionWriter) hookHashes(entry transcript.Entry) (hashes []string) {
	if entry.Kind == transcript.ToolCall || w.hooked && entry.Kind == transcript.ToolResult {
		for _, name := range w.hooks.names {
			hashes = append(hashes, tombstone.Call(name, entry.Key))
		}
		return hashes
	}
	if w.hooked { // what is said again is new
		return nil
	}
	for _, name := range w.hooks.erased {
		switch {
		case opens(entry):
			for _, text := range spellings(w.Redactor.Prompt(entry.Text), entry.Text) {
				hashes = append(hashes, tombstone.Said(name, store.RolePrompt, text)...)
			}
		case entry.Kind == transcript.Reply, entry.Kind == transcript.Summary:
			for _, text := range spellings(w.Redactor.Text(entry.Text), entry.Text) {
				hashes = append(hashes, tombstone.Said(name, store.RoleReply, text)...)
			}
		}
	}
	return hashes
}

// coverOtherSource keeps what m holds from coming back by the other way in. A
// session or a project that is erased whole needs no tombstone for each call.
func (e *Erasure) coverOtherSource(v store.View, m store.Memory, picked bool) error {
	hooked := m.FromHooks()
	if m.Session != 0 && m.Kind == kinds.Note && picked && len(m.Entries) > 0 { // it may be a summary that a hook reported
		e.hashes = slices.Concat(e.hashes, tombstone.Said(m.SessionID, store.RoleReply, m.Entries[0].Text), []string{tombstone.Hooks(m.SessionID)})
	}
	if m.Session == 0 || !hooked && !picked {
		return nil
	}
	if hooked {
		e.hashes = append(e.hashes, tombstone.Hooks(m.SessionID))
	}
	entries, err := v.KeyedEntries(m.Num)
	for _, entry := range entries {
		if entry.Role == store.RoleTool {
			e.hashes = append(e.hashes, tombstone.Call(m.SessionID, entry.Key))
		} else if hooked {
			e.hashes = append(e.hashes, tombstone.Said(m.SessionID, entry.Role, entry.Text)...)
		}
	}
	return err
}
