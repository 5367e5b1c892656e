package recall

import (
	"slices"

	"aforesaid/internal/recall/odds"
	"aforesaid/internal/store"
)

// briefPrompt is in terms. A longer one has so many subjects that some later memory always seems to change one.
const briefPrompt = 12

// choose takes the likeliest memories, if any is likely enough.
func (d *Decision) choose(limit int) {
	model := odds.Fitted()
	d.Needed = model.Needed
	for place, j := range d.Considered {
		if !model.Passes(place, j.Verdict) {
			break
		}
		d.add(j)
	}
	d.Chosen = d.Chosen[:min(len(d.Chosen), limit)]
	d.putRevisionsFirst()
	d.Chosen = d.Chosen[:min(len(d.Chosen), limit)]
}

// add leaves out a memory that says what a chosen one says.
func (d *Decision) add(j *Judged) {
	if !slices.ContainsFunc(d.Chosen, func(other *Judged) bool { return sameWords(other.Memory, j.Memory) }) {
		d.Chosen = append(d.Chosen, j)
	}
}

func sameWords(a, b store.Memory) bool {
	said := func(m store.Memory) (texts []string) {
		for _, entry := range m.Entries {
			if entry.Role != store.RoleTool {
				texts = append(texts, entry.Text)
			}
		}
		return texts
	}
	return slices.Equal(said(a), said(b))
}

// putRevisionsFirst sees that no overruled memory is quoted alone or ahead,
// even if its revision would not have passed the threshold.
func (d *Decision) putRevisionsFirst() {
	later := d.Considered
	if d.ranking.query.ownTerms > briefPrompt {
		later = slices.Clone(d.Chosen)
	}
	for _, earlier := range slices.Clone(d.Chosen) {
		var latest *Judged
		for _, j := range later {
			if j.sharesSubject && (latest == nil || j.Time.After(latest.Time)) && d.ranking.revises(j.match, earlier.match) {
				latest = j
			}
		}
		if latest == nil {
			continue
		}
		isLatest := func(j *Judged) bool { return j.Num == latest.Num }
		at, place := slices.Index(d.Chosen, earlier), slices.IndexFunc(d.Chosen, isLatest)
		switch {
		case at < 0:
		case place >= 0 && place < at:
			d.Chosen[place].Revises = earlier.ID
		default:
			latest.Revises = earlier.ID
			d.Chosen = slices.Insert(slices.DeleteFunc(d.Chosen, isLatest), at, latest)
		}
	}
}

// Without drops the chosen memories that the session has been given already,
// and any that those overrule. No weaker memory takes their place.
func (d *Decision) Without(given []string) {
	if d.Outcome != Recalled {
		return
	}
	for _, j := range d.Chosen {
		if j.Revises != "" && slices.Contains(given, j.ID) {
			given = append(slices.Clip(given), j.Revises)
		}
	}
	d.Chosen = slices.DeleteFunc(d.Chosen, func(j *Judged) bool { return slices.Contains(given, j.ID) })
	if len(d.Chosen) == 0 {
		d.Outcome = Repeated
	}
}
