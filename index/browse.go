package index

import (
	"cmp"
	"maps"
	"slices"

	bluge "github.com/blugelabs/bluge/index"
)

// Latest returns the newest documents that weigh lets through.
func (ix *Index) Latest(weigh func(Facts) float64, limit int) (hits []Hit, err error) {
	err = ix.read(func(g *generation) error {
		top := topHits{limit: limit}
		for id := int(g.catalog.places()) - 1; id > 0; id-- {
			if r := g.catalog.at(uint32(id)); r.ID != 0 && (!top.full || r.Time >= top.last.Time) && weigh(r.Facts) > 0 {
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
	const shortestStem, longestEnding = 4, 5
	docs := map[string]uint64{}
	err = ix.use(func(g *generation) error {
		snapshot, err := g.writer.Reader()
		if err != nil {
			return err
		}
		defer snapshot.Close()
		err = countDocs(snapshot, start, start+"\xff", docs)
		// Terms are stems, so the word may have passed the end of its own: "migratio" is "migrat".
		for end := len(start) - 1; err == nil && len(docs) == 0 && end >= max(shortestStem, len(start)-longestEnding); end-- {
			err = countDocs(snapshot, start[:end], start[:end]+"\x00", docs)
		}
		return err
	})
	terms = slices.SortedFunc(maps.Keys(docs), func(a, b string) int { return cmp.Or(cmp.Compare(docs[b], docs[a]), cmp.Compare(a, b)) })
	return terms[:min(limit, len(terms))], err
}

// countDocs adds to docs the first terms of a range. Bluge's own iterator would
// read the segments from goroutines in which a fault ends the process.
func countDocs(snapshot *bluge.Snapshot, from, to string, docs map[string]uint64) error {
	const mostTerms = 2000
	for _, s := range snapshot.Segments() {
		dictionary, err := segmentOf(s).Dictionary(textField)
		if err != nil {
			return err
		}
		entries := dictionary.Iterator(nil, []byte(from), []byte(to))
		for range mostTerms {
			entry, err := entries.Next()
			if err != nil {
				return err
			}
			if entry == nil {
				break
			}
			docs[entry.Term()] += entry.Count()
		}
	}
	return nil
}
