package index

import (
	"cmp"
	"slices"
)

// Latest returns the newest documents that weigh lets through.
func (ix *Index) Latest(weigh func(Facts) float64, limit int) (hits []Hit, err error) {
	err = ix.read(func(g *generation) error {
		top := topHits{limit: limit}
		for id := len(g.catalog.records) - 1; id > 0; id-- {
			if r := &g.catalog.records[id]; r.ID != 0 && (!top.full || r.Time >= top.last.Time) && weigh(r.Facts) > 0 {
				top.add(Hit{Facts: r.Facts})
			}
		}
		hits = top.trimmed()
		return nil
	})
	return hits, err
}

// Completions returns the commonest terms that a word being typed may become.
func (ix *Index) Completions(start string, limit int) (terms []string, err error) {
	const mostRead, shortestStem, longestEnding = 2000, 4, 5
	type entry struct {
		term string
		docs uint64
	}
	var found []entry
	err = ix.use(func(g *generation) error {
		snapshot, err := g.writer.Reader()
		if err != nil {
			return err
		}
		defer snapshot.Close()
		read := func(from, to string) error {
			dictionary, err := snapshot.DictionaryIterator(textField, nil, []byte(from), []byte(to))
			if err != nil {
				return err
			}
			defer dictionary.Close()
			for len(found) < mostRead {
				next, err := dictionary.Next()
				if next == nil || err != nil {
					return err
				}
				found = append(found, entry{next.Term(), next.Count()})
			}
			return nil
		}
		err = read(start, start+"\xff")
		// Terms are stems, so the word may have passed the end of its own: "migratio" is "migrat".
		for end := len(start) - 1; err == nil && len(found) == 0 && end >= max(shortestStem, len(start)-longestEnding); end-- {
			err = read(start[:end], start[:end]+"\x00")
		}
		return err
	})
	slices.SortStableFunc(found, func(a, b entry) int { return cmp.Compare(b.docs, a.docs) })
	for _, e := range found[:min(limit, len(found))] {
		terms = append(terms, e.term)
	}
	return terms, err
}
