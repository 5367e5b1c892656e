package transcript

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// storeState is what Cursor.State holds for a session in a store.
type storeState struct {
	Version int    `json:"v"`
	Readers int    `json:"readers"`
	Given   []byte `json:"given,omitempty"`
	// Stamps has the key of each exchange, with its stamp if its reader gave one.
	Stamps map[string]uint32 `json:"stamps,omitempty"`
}

// storedSession is the session that a store's reader is asked for, and what it says beside the entries.
type storedSession struct {
	// id is empty for a file that is one session.
	file, id string
	// agent starts as the store's. A reader of several agents' files sets it.
	agent string
	// skipped counts the session's malformed records.
	skipped int
	twin    Twin
	// partial is set if the reader may have missed exchanges, so that none counts as gone.
	partial bool

	// before and stamps are the storeState's Stamps, as they were and as they will be.
	before, stamps map[string]uint32
	// undone has the keys of the rows that are.
	undone map[string]bool
	// more is set if the reader stopped before the end.
	more bool
}

// parse reads a row's JSON, and counts it if it is malformed.
func (s *storedSession) parse(text string) (object, bool) {
	data, ok := parseObject(strings.TrimSpace(text))
	if !ok {
		s.skipped++
	}
	return data, ok
}

// inDatabase calls read with a snapshot of the session's file, and forgets a reading that a write spoilt.
func (s *storedSession) inDatabase(c *conversation, read func(db *database) error) error {
	start := *c.thread
	return withDatabase(s.file, func(db *database) error {
		*c.thread, c.entries = start, nil
		s.stamps, s.undone, s.skipped, s.more, s.partial = map[string]uint32{}, map[string]bool{}, 0, false, false
		return read(db)
	})
}

// readStored is Read for a session in a store.
func readStored(kind store, file, session string, from Cursor) (Batch, error) {
	if _, err := regularFile(file); err != nil {
		return Batch{}, err
	}
	if kind.list != nil && session == "" {
		return Batch{}, fmt.Errorf("%s holds many sessions, and none was named", file)
	}
	var saved storeState
	if json.Unmarshal(from.State, &saved) != nil {
		saved = storeState{}
	}
	given := decodeGiven(saved.Given)
	if saved.Version != stateVersion || saved.Readers < Version {
		for key := range saved.Stamps {
			saved.Stamps[key] = unread
		}
		for key := range given {
			given[key] = unread
		}
	}
	c := conversation{thread: &thread{Session: id(session)}, path: file}
	s := storedSession{file: file, id: session, agent: kind.agent, before: saved.Stamps, stamps: map[string]uint32{}, undone: map[string]bool{}}
	if err := kind.read(&c, &s); err != nil {
		return Batch{}, err
	}
	if s.partial {
		s.stamps = s.before
	} else if kind.deletesUndone {
		s.noteUndone(&c, given)
	}
	entries, size, all := given.take(c.entries)
	if all {
		saved.Stamps = s.stamps
	}
	state, err := json.Marshal(storeState{stateVersion, Version, given.encode(), saved.Stamps})
	if err != nil {
		return Batch{}, fmt.Errorf("saving the position in %s: %w", file, err)
	}
	batch := c.batch(s.agent, Cursor{Offset: from.Offset + int64(size), State: state})
	batch.Entries, batch.More, batch.Skipped = entries, s.more || !all, s.skipped
	batch.Twin = s.twin
	return batch, nil
}

// givenEntries has a checksum of each entry that Read has returned, under a digest of its kind and key.
type givenEntries map[uint64]uint32

// unread stands for the checksum or the stamp of what this release has yet to give.
const unread = 0

const givenLen = 8 + 4

func decodeGiven(data []byte) givenEntries {
	given := make(givenEntries, len(data)/givenLen)
	for ; len(data) >= givenLen; data = data[givenLen:] {
		given[binary.BigEndian.Uint64(data)] = binary.BigEndian.Uint32(data[8:])
	}
	return given
}

func (g givenEntries) encode() (data []byte) {
	for _, key := range slices.Sorted(maps.Keys(g)) {
		data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(data, key), g[key])
	}
	return data
}

// take returns a chunk of the entries that are new or have changed, with its size
// in bytes, and reports whether that is all of them.
func (g givenEntries) take(entries []Entry) (taken []Entry, size int, all bool) {
	keys, last, total := make([]uint64, len(entries)), map[uint64]int{}, 0
	again := -1 // how far an earlier release had read
	for i, e := range entries {
		keys[i] = e.identity()
		if sum, known := g[keys[i]]; known && sum == unread {
			again = i
		}
		last[keys[i]] = i
		total += e.size()
	}
	// The reader starts over for each chunk, so a long session gets longer chunks.
	limit := max(2*chunkSize, total/8)
	for i, e := range entries {
		sum, was := entries[last[keys[i]]].checksum(), g[keys[i]]
		if sum == was {
			continue
		}
		if size >= limit {
			return taken, size, false
		}
		if i != last[keys[i]] { // the last version is given, in the place of the first
			e = entries[last[keys[i]]]
		}
		e.Again = i <= again
		g[keys[i]] = sum
		taken, size = append(taken, e), size+e.size()
	}
	return taken, size, true
}

// identity is shared by an entry and those that correct it.
func (e *Entry) identity() uint64 {
	if e.Kind == Restore {
		return digest(fmt.Sprint(Rewind), e.Key)
	}
	return digest(fmt.Sprint(e.Kind), e.Key)
}

func (e *Entry) size() int { return len(e.Key) + len(e.Text) + len(e.Diff) + len(e.Plan) }

// checksum covers what a later entry with the same key can correct.
func (e *Entry) checksum() uint32 {
	sum := crc32.NewIEEE()
	_, _ = fmt.Fprintln(sum, e.Kind, e.Text, e.Tool, e.Files, e.Diff, e.Plan, e.Failed, e.Unfinished, e.Chosen, e.Origin) // a hash takes all
	return max(sum.Sum32(), unread+1)
}
