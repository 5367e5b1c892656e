package transcript

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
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

	// The rest is for needs. size is that of the first counted entries.
	before, stamps map[string]uint32
	size, counted  int
	more           bool
}

// needs reports whether to read an exchange now, for a reader to which that is
// costly. It is asked about each in order, with a stamp that changes when the exchange does.
func (s *storedSession) needs(c *conversation, key string, stamp uint32) bool {
	for ; s.counted < len(c.entries); s.counted++ {
		s.size += c.entries[s.counted].size()
	}
	stamp = max(stamp, unread+1)
	s.stamps[key] = s.before[key]
	switch {
	case stamp == s.before[key]:
	case s.size >= chunkSize:
		s.more = true
	default:
		s.stamps[key] = stamp
		return true
	}
	c.Current = exchange{Key: key}
	return false
}

// noteExchanges completes the stamps, and undoes the exchanges that are gone if that is what it means.
func (s *storedSession) noteExchanges(c *conversation, deletesUndone bool) {
	for _, e := range c.entries {
		if _, noted := s.stamps[e.Key]; !noted && (e.Kind == Prompt || e.Kind == Command) {
			s.stamps[e.Key] = unread
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.before)) {
		if _, present := s.stamps[key]; !present && deletesUndone && !c.SubAgent {
			c.add(Entry{Kind: Rewind, Key: "rewind:" + key, Exchange: key})
		}
	}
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
	s := storedSession{file: file, id: session, agent: kind.agent, before: saved.Stamps, stamps: map[string]uint32{}}
	if err := kind.read(&c, &s); err != nil {
		return Batch{}, err
	}
	s.noteExchanges(&c, kind.deletesUndone)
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
		keys[i] = digest(fmt.Sprint(e.Kind), e.Key)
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

func (e *Entry) size() int { return len(e.Key) + len(e.Text) + len(e.Diff) + len(e.Plan) }

// checksum covers what a later entry with the same key can correct.
func (e *Entry) checksum() uint32 {
	sum := crc32.NewIEEE()
	_, _ = fmt.Fprintln(sum, e.Text, e.Tool, e.Files, e.Diff, e.Plan, e.Failed, e.Unfinished, e.Chosen) // a hash takes all
	return max(sum.Sum32(), unread+1)
}
