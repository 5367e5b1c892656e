package index

import (
	"cmp"
	"slices"
)

// leaders keeps the highest scores; of equal ones, the newer.
type leaders struct {
	limit int
	hits  []Hit
	// Once full is set, no hit below last can stay.
	full bool
	last Hit
}

func (l *leaders) add(hit Hit) {
	if l.hits = append(l.hits, hit); len(l.hits) >= 3*l.limit {
		l.trimmed()
	}
}

func (l *leaders) trimmed() []Hit {
	slices.SortFunc(l.hits, func(a, b Hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID))
	})
	if l.limit > 0 && len(l.hits) >= l.limit {
		l.hits = l.hits[:l.limit]
		l.full, l.last = true, l.hits[l.limit-1]
	}
	return l.hits[:min(len(l.hits), l.limit)]
}
