package recall

import (
	"cmp"
	"time"

	"aforesaid/index"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
)

// Filter narrows a search. Its zero value lets everything through.
type Filter struct {
	// Dir names the current project, which is favoured.
	Dir         string
	ProjectOnly bool
	// Project is a name, an id or a directory.
	Project     string
	Agent, Kind string
	store.WorkFilter
	// Entity is the subject or the object of a fact.
	Entity       string
	Since, Until time.Time
}

func (f Filter) weigher(v store.View) (func(index.Facts) float64, error) {
	own, err := f.project(v)
	if err != nil {
		return nil, err
	}
	passing, err := v.Select(f.WorkFilter)
	if err != nil {
		return nil, err
	}
	var about map[int64]bool
	if f.Entity != "" {
		if about, err = v.NotesAbout(f.Entity); err != nil {
			return nil, err
		}
	}
	retired, err := v.Superseded()
	if err != nil {
		return nil, err
	}
	var mask uint32
	if f.Kind != "" {
		mask |= indexer.KindBits
	}
	if f.Agent != "" {
		mask |= indexer.AgentBits
	}
	class := indexer.Class(f.Kind, f.Agent) & mask
	from, to := f.Since.Unix(), cmp.Or(f.Until, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)).Unix()
	weigh := projectWeight(own, f.ProjectOnly || f.Project != "")
	return func(doc index.Facts) float64 {
		if doc.Class&mask != class || doc.Time < from || doc.Time > to || !passing.Has(int64(doc.ID)) || about != nil && !about[int64(doc.ID)] {
			return 0
		}
		if isKind(doc, noteClass) && retired[int64(doc.ID)] {
			return weigh(doc) * retiredWeight
		}
		return weigh(doc) * kindWeight(doc)
	}, nil
}

func (f Filter) project(v store.View) (int64, error) {
	if f.Project == "" {
		return registry.Of(v, f.Dir, store.Session{})
	}
	named, err := registry.Named(v, f.Project)
	return named.Num, err
}
