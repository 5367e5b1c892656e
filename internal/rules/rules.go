// Package rules says which of the person's standing instructions an agent is
// given, and finds candidates for more in what the person has typed.
package rules

import (
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
)

// MaxBytes is the most that a session is given of rules, with their tags.
const MaxBytes = 2000

// Rule is a stored rule and whether it fits.
type Rule struct {
	store.Rule
	// LeftOut is set if the rules before it leave it no room.
	LeftOut bool
}

// List returns the rules that apply in a project, or with store.AllProjects every rule.
// Older rules come first, so that adding one to a project never displaces another.
func List(v store.View, project int64) ([]Rule, error) {
	stored, err := v.Rules(vault.Rule, project)
	rules := make([]Rule, len(stored))
	// The rules of every project are under zero, and take room in each.
	used := map[int64]int{}
	room := MaxBytes - len(ownoutput.Rules(""))
	for i, r := range stored {
		rules[i].Rule = r
		size := len(line(r))
		switch {
		case r.Muted:
		case size > room-used[r.Project]:
			rules[i].LeftOut = true
		case r.Project == 0:
			room -= size
		default:
			used[r.Project] += size
		}
	}
	return rules, err
}

// Text returns what a session in the project is told, or "", and how many rules that is.
func Text(v store.View, project int64) (text string, count int, err error) {
	rules, err := List(v, project)
	var body strings.Builder
	for _, r := range rules {
		if !r.Muted && !r.LeftOut {
			body.WriteString(line(r.Rule))
			count++
		}
	}
	if count == 0 || err != nil {
		return "", 0, err
	}
	return ownoutput.Rules(body.String()), count, nil
}

func line(r store.Rule) string {
	return "[" + r.ID + "] " + strings.ReplaceAll(strings.TrimSpace(plain.Text(r.Text)), "\n", "\n  ") + "\n"
}
