package memory

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"aforesaid/internal/memory/policy"
	"aforesaid/internal/memory/tombstone"
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// This file decides whether a session's entry may be kept. What is withheld gets
// a tombstone, so that no later reading picks it up.

// target is the memory that an entry belongs to.
type target struct {
	key, id, origin string
	// num is zero until it is stored.
	num      int64
	excluded bool
	// before names the exchange before it in tombstones, while a file is read again.
	before string
}

// hashes are the tombstones that would cover an entry of the memory. The first is the one to add.
func (t target) hashes(entry transcript.Entry) (hashes []string) {
	name := tombstone.Entry
	if entry.Kind == transcript.ToolResult {
		name = tombstone.Result
	}
	hashes = append(hashes, name(cmp.Or(t.origin, t.id), entry.Key))
	if t.origin != "" { // which may have come after the entry was kept out
		hashes = append(hashes, name(t.id, entry.Key))
	}
	if t.before != "" { // an earlier release may have missed this exchange's prompt
		hashes = append(hashes, name(t.before, entry.Key))
	}
	return hashes
}

// admit opens the entry's memory, and reports whether the entry may be kept.
func (w *sessionWriter) admit(entry transcript.Entry, at *policy.Site) (keep bool, err error) {
	if err := errors.Join(w.began.Remember(w.Tx), at.Remember(w.Tx), w.openMemory(entry)); err != nil {
		return false, err
	}
	if entry.Imported && w.open.num == 0 && !w.open.excluded {
		if keep, err := w.admitsImported(entry); !keep {
			return false, err
		}
	}
	withheld := w.withholds(at, entry.Time) || w.withholds(w.began, entry.Time)
	ignored := false
	if entry.Kind == transcript.ToolCall {
		if ignored, err = w.Ignores(w.Tx.View, at, w.began, entry.Files, entry.Text); err != nil {
			return false, err
		}
	}
	if entry.Again && (withheld || ignored) {
		// Today's rules do not reach back to what was stored under earlier ones.
		if stored, err := w.Tx.EntryAt(w.stored.Num, entry.Key); stored.Role != "" || err != nil {
			return false, err
		}
	}
	switch {
	case w.open.excluded:
	case withheld && w.open.num == 0:
		err = w.withholdMemory(entry)
	case withheld:
		err = w.withhold(w.open.hashes(entry)[0])
	case ignored:
		// This keeps out the result too, even if an earlier reading stored the call.
		err = w.withhold(w.open.hashes(entry)[0], tombstone.Result(cmp.Or(w.open.origin, w.open.id), entry.Key))
	case !w.anyTombstones:
		return true, nil
	default:
		var tombstoned bool
		if tombstoned, err = w.Tx.HasTombstone(append(w.hookHashes(entry), w.open.hashes(entry)...)...); !tombstoned && err == nil {
			return true, nil
		}
	}
	return false, cmp.Or(err, w.refuseCall(entry, at))
}

func (w *sessionWriter) withhold(hashes ...string) error {
	w.anyTombstones = true
	return w.Tx.AddTombstones(store.Withheld, hashes...)
}

func (w *sessionWriter) withholds(s *policy.Site, said time.Time) bool {
	if w.hooked {
		return w.WithholdsExactly(s, w.session, said)
	}
	if w.dated { // some formats round times down to the second
		return w.Withholds(s, w.session, said, slices.MinFunc([]time.Time{w.written, said.Add(time.Second)}, time.Time.Compare))
	}
	return w.Withholds(s, w.session, said, w.written)
}

// openMemory makes the entry's memory the open one.
func (w *sessionWriter) openMemory(entry transcript.Entry) (err error) {
	if w.open.id != "" && w.open.key == entry.Exchange {
		return nil
	}
	w.open = target{key: entry.Exchange, id: w.idOf(entry.Exchange)}
	if w.open.num, w.open.origin, err = w.Tx.MemoryOrigin(w.open.id); err != nil {
		return err
	}
	if entry.Again && w.anyTombstones {
		if w.open.before, err = w.Tx.NameBefore(w.open.num, w.idOf(entry.Previous)); err != nil {
			return err
		}
	}
	if w.open.num != 0 {
		if w.open.origin != "" || entry.Origin == "" || entry.Again {
			return nil
		}
		// Some clients write what forks will share only when the answer ends.
		w.open.origin = entry.Origin
		return w.Tx.SetOrigin(w.open.num, entry.Origin)
	}
	w.open.origin = entry.Origin
	if !w.anyTombstones {
		return nil
	}
	if w.open.excluded, err = w.Tx.HasTombstone(append(w.sessionHashes(), w.open.id)...); w.open.excluded || err != nil {
		return err
	}
	var others []string
	if opens(entry) {
		others = w.hookHashes(entry)
	}
	if entry.Origin != "" {
		others = append(others, tombstone.Origin(entry.Origin))
	}
	if entry.Copy {
		for _, text := range spellings(w.Redactor.Prompt(entry.Text), entry.Text) {
			others = append(others, tombstone.Prompt(text)...)
		}
	}
	if entry.Again && opens(entry) { // an earlier release took this for part of the exchange before
		others = append(others, w.idOf(entry.Previous))
	}
	if w.open.excluded, err = w.Tx.HasTombstone(others...); !w.open.excluded || err != nil {
		return err
	}
	// The rest of the exchange may come in a later step, without its opening.
	return w.withhold(w.open.id)
}

// withholdMemory keeps out a whole exchange, since its replies would repeat its prompt.
func (w *sessionWriter) withholdMemory(opener transcript.Entry) error {
	w.open.excluded = true
	hashes := []string{w.open.id}
	if opener.Origin != "" && !opener.Copy {
		kept, err := w.Tx.CopiesOf(opener.Origin)
		if err != nil {
			return err
		}
		if len(kept) == 0 {
			hashes = append(hashes, tombstone.Origin(opener.Origin))
		}
	}
	return w.withhold(hashes...)
}
