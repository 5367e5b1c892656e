package pages

import (
	"fmt"
	"path/filepath"
	"slices"
	"unique"

	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// A page holds no more than this, so that an addition rewrites little. A long
// session goes on in further pages, and a long memory has pages of its own.
const memoriesPerPage, chunksPerPage = 100, 4

// A page is one file, as it should be.
type page struct {
	series
	// number counts from 1, and last is set for the last of its series.
	number int
	last   bool
	// from is the first memory on it.
	from int64
	// revision changes whenever its content does.
	revision id
}

// An id is what store.ID gives, as a plain value.
type id [12]byte

func newID(names ...string) id { return id([]byte(store.ID(names...))) }

func (i id) String() string { return string(i[:]) }

// A series is the pages of a session, or those of one of its long memories.
type series struct {
	dir unique.Handle[string]
	// key is what names them.
	key id
	// long is the number of the memory, or zero.
	long int64
}

func seriesOf(s store.Revised) series {
	dir := filepath.Join(vault.ProjectDir("", s.Project.Workspace, s.Project.ID), vault.SessionsFolder)
	return series{dir: unique.Make(dir), key: newID("session", s.Agent, s.ID)}
}

func (s series) ofLong(num int64, memory string) series {
	return series{dir: s.dir, key: newID("memory", memory), long: num}
}

// name is what a link calls one of the pages.
func (s series) name(number int) string {
	if number == 1 {
		return s.key.String()
	}
	return store.ID(s.key.String(), fmt.Sprint(number))
}

// path is within the vault.
func (p page) path() string { return filepath.Join(p.dir.Value(), p.name(p.number)+".md") }

// A draft is a page that is yet to be written.
type draft struct {
	page
	session int64
	// updated is the session's, in Unix milliseconds.
	updated int64
	// memories counts those on a session's page.
	memories int
}

// load returns what goes on the page. Of a long memory, its session's page has only the opening.
func (d draft) load(v store.View) (memories []store.Memory, err error) {
	wanted := []store.Revision{{Num: d.long}}
	extract := store.Extract{FirstChunk: (d.number-1)*chunksPerPage + 1, LastChunk: d.number * chunksPerPage}
	if d.long == 0 {
		if wanted, err = v.Revisions(d.session, d.from); err != nil {
			return nil, err
		}
		wanted, extract = wanted[:min(len(wanted), d.memories)], store.Extract{Outline: true}
	}
	for _, r := range wanted {
		m, err := v.Extract(r.Num, store.Whole, extract)
		if err != nil {
			return nil, err
		}
		if m.Num != 0 {
			memories = append(memories, m)
		}
	}
	return memories, nil
}

// plan lays out a session from one of its pages on.
func plan(v store.View, s store.Revised, number int, from int64) (drafts []draft, err error) {
	all, err := v.Revisions(s.Num, from)
	for memories := range slices.Chunk(all, memoriesPerPage) {
		final := memories[len(memories)-1]
		p := page{series: seriesOf(s), number: number, last: final == all[len(all)-1], from: memories[0].Num}
		state := []int64{p.from, final.Num, int64(len(memories)), 0}
		for _, m := range memories {
			state[3] = max(state[3], m.Seq)
		}
		if p.last {
			state = append(state, s.Updated.UnixMilli())
		}
		p.revision = revisionOf(s, p, state)
		drafts = append(drafts, draft{p, s.Num, s.Updated.UnixMilli(), len(memories)})
		for _, m := range memories {
			if m.Chunks > 0 && err == nil {
				drafts, err = appendLong(drafts, v, s, m)
			}
		}
		number++
	}
	return drafts, err
}

func appendLong(drafts []draft, v store.View, s store.Revised, m store.Revision) ([]draft, error) {
	seqs, err := v.ChunkSeqs(m.Num)
	p := page{series: seriesOf(s).ofLong(m.Num, m.ID), from: m.Num}
	for some := range slices.Chunk(seqs, chunksPerPage) {
		p.number++
		p.last = p.number*chunksPerPage >= len(seqs)
		p.revision = revisionOf(s, p, some)
		drafts = append(drafts, draft{p, s.Num, s.Updated.UnixMilli(), 0})
	}
	return drafts, err
}

func revisionOf(s store.Revised, p page, state []int64) id {
	return newID(fmt.Sprint(state, p.last), s.Project.Name)
}
