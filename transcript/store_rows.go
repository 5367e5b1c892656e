package transcript

import (
	"fmt"
	"maps"
	"slices"
)

// A storedRow is a message in a database, as far as that is known without reading it.
type storedRow struct {
	// key is the Key of the exchange that it opens, if it opens one.
	key string
	// stamp changes when the message does.
	stamp uint32
	// undone is set if the client has taken the message back, but may yet restore it.
	undone bool
}

func stampOf(values ...any) uint32 { return uint32(digest(fmt.Sprintln(values...))) }

// readChanged calls parse for each row of the exchanges that have changed, up to about a chunk of them.
func (s *storedSession) readChanged(c *conversation, rows []storedRow, parse func(i int)) {
	for _, row := range rows {
		if row.undone {
			s.undone[row.key] = true
		}
	}
	isKnown := func(row storedRow) bool { _, known := s.before[row.key]; return known }
	size := 0
	for start, end := 0, 0; start < len(rows); start = end {
		key, stamp := beforeFirstPrompt, uint32(0)
		if isKnown(rows[start]) {
			key = rows[start].key
		}
		for end = start; end < len(rows) && (end == start || !isKnown(rows[end])); end++ {
			stamp += rows[end].stamp
		}
		if s.more || stamp == s.before[key] {
			s.stamps[key], c.Current = s.before[key], exchange{Key: key}
			continue
		}
		for i := start; i < end && !s.more; i++ {
			open, emitted, skipped := c.Current.Key, len(c.entries), s.skipped
			parse(i)
			s.stamps[c.exchangeKey()] += rows[i].stamp
			if s.skipped > skipped || c.Missed {
				s.stamps[c.exchangeKey()]++ // so that every read finds the problem, and reports it
			}
			s.more = size >= chunkSize && c.Current.Key != open && !isKnown(rows[i])
			for _, e := range c.entries[emitted:] {
				size += e.size()
			}
		}
	}
}

// titleFirst keeps a title with the first exchange, from which clients make it, so that the two are forgotten together.
func (s *storedSession) titleFirst(c *conversation, rows []storedRow, title string) {
	if i := slices.IndexFunc(rows, func(row storedRow) bool { _, opens := s.stamps[row.key]; return opens }); i >= 0 {
		c.Current = exchange{Key: rows[i].key}
		c.title(title, false)
	}
}

// noteUndone reports the exchanges that are undone, and those that no longer are.
func (s *storedSession) noteUndone(c *conversation, given givenEntries) {
	for _, e := range c.entries {
		if _, noted := s.stamps[e.Key]; !noted && (e.Kind == Prompt || e.Kind == Command) {
			s.stamps[e.Key] = unread
		}
	}
	keys := maps.Clone(s.stamps)
	maps.Copy(keys, s.before)
	delete(keys, beforeFirstPrompt)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		e := Entry{Kind: Rewind, Key: "rewind:" + key, Exchange: key}
		if _, present := s.stamps[key]; present && !s.undone[key] {
			if _, wasUndone := given[e.identity()]; !wasUndone {
				continue
			}
			e.Kind = Restore
		}
		c.add(e)
	}
}
