package store

import (
	"cmp"
	"slices"
)

// version is a note that supersedes another, or may be superseded.
type version struct {
	memory, project int64
	id, name        string
	isRule          bool
	supersedes      string
	firstVersion    string
	retiredBy       int64

	// chain is the id of its first version, once it has been placed.
	chain string
}

// mayRetire lets only a rule retire a rule: any other note may have been written by an agent.
func (v *version) mayRetire(old *version) bool { return v.isRule || !old.isRule }

// OrderVersions puts the versions of each note in one chain, in which each is
// retired by the next. It does nothing unless a note has changed.
func (tx *Tx) OrderVersions() error {
	if due, err := tx.change("UPDATE meta SET value = 1 WHERE key = 'versions_ordered' AND value = 0"); !due || err != nil {
		return err
	}
	versions, err := list(tx.conn, func(v *version) []any {
		return []any{&v.memory, &v.project, &v.id, &v.name, &v.isRule, &v.supersedes, &v.firstVersion, &v.retiredBy}
	}, `WITH later AS (SELECT memory, supersedes, first_version FROM notes WHERE supersedes > '')
		SELECT n.memory, m.project, n.id, n.name, n.kind = 'rule', n.supersedes, n.first_version, n.retired_by
		FROM notes n CROSS JOIN memories m ON m.num = n.memory WHERE n.memory IN (
			SELECT memory FROM later UNION SELECT memory FROM notes WHERE retired_by <> 0
			UNION SELECT o.memory FROM later l CROSS JOIN notes o ON o.id IN (l.supersedes, l.first_version)
			UNION SELECT o.memory FROM later l CROSS JOIN notes o ON o.name = l.supersedes)
		ORDER BY m.time, n.id`)
	for _, chain := range chainsOf(versions) {
		for i, v := range chain {
			first, retiredBy := v.firstVersion, int64(0)
			if v.chain != v.id {
				first = v.chain
			}
			if next := slices.IndexFunc(chain[i+1:], func(later *version) bool { return later.mayRetire(v) }); next >= 0 {
				retiredBy = chain[i+1+next].memory
			}
			if first != v.firstVersion || retiredBy != v.retiredBy {
				err = cmp.Or(err, tx.run("UPDATE notes SET first_version = ?, retired_by = ? WHERE memory = ?", first, retiredBy, v.memory))
			}
		}
	}
	return err
}

// chainsOf groups versions, which are given oldest first. Each comes after the one
// that it supersedes, whatever their times. Where that one is gone, it follows its
// first version, so a chain holds together without any of its members.
func chainsOf(versions []version) map[string][]*version {
	type name struct {
		project int64
		name    string
	}
	byID, byName := map[string]*version{}, map[name]*version{}
	for i := range versions {
		v := &versions[i]
		byID[v.id], byName[name{v.project, v.name}] = v, v
	}
	chains := map[string][]*version{}
	var place func(v *version)
	place = func(v *version) {
		if v.chain != "" {
			return
		}
		v.chain = v.id // which also ends a circle of links
		if v.supersedes != "" {
			switch earlier := cmp.Or(byID[v.supersedes], byName[name{v.project, v.supersedes}], byID[v.firstVersion]); {
			case earlier == nil:
				v.chain = cmp.Or(v.firstVersion, v.id)
			case v.mayRetire(earlier):
				place(earlier)
				v.chain = earlier.chain
			}
		}
		chains[v.chain] = append(chains[v.chain], v)
	}
	for i := range versions {
		place(&versions[i])
	}
	return chains
}

// CurrentVersion returns the note that has taken the place of the one with that id, or else that memory itself.
func (v View) CurrentVersion(id string) (Memory, error) {
	m, err := v.MemoryByID(id)
	for err == nil && m.Note != nil && m.Note.SupersededBy != "" {
		m, err = v.MemoryByID(m.Note.SupersededBy)
	}
	return m, err
}
