package index

import (
	"cmp"
	"slices"
)

// topHits keeps the highest scores; of equal ones, the newer.
type topHits struct {
	limit int
	hits  []Hit
	// Once full is set, no hit below last can stay.
	full bool
	last Hit
}

func (t *topHits) add(hit Hit) {
	t.hits = append(t.hits, hit)
	if len(t.hits) >= 3*t.limit {
		t.trimmed()
	}
}

func (t *topHits) trimmed() []Hit {
	slices.SortFunc(t.hits, func(a, b Hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID))
	})
	if t.limit > 0 && len(t.hits) >= t.limit {
		t.hits = t.hits[:t.limit]
		t.full = true
		t.last = t.hits[t.limit-1]
	}
	return t.hits[:min(len(t.hits), t.limit)]
}
