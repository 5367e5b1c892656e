package rules

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/vault"
)

// Why something is suggested.
const (
	Waiting    = "waiting"
	Repeated   = "repeated"
	Lasting    = "lasting"
	Correction = "correction"
)

// A Suggestion is a rule that the person has not yet accepted or dismissed.
type Suggestion struct {
	// ID is that of its note, if it is Waiting.
	ID, Text, Reason string
	Project          store.Project
	Teammate         string
	Sessions         int
	// Sources have the one sentence as their Text, and come newest first.
	Sources []store.Typed
	// Tombstones keep it from being suggested again, as long as any of them stands.
	Tombstones []string
	weight     int
}

// Suggest lists the suggestions for a project, or with store.AllProjects for each, best first.
func Suggest(ctx context.Context, db *store.DB, project int64) ([]Suggestion, error) {
	var projects []store.ProjectTotals
	var found []Suggestion
	err := db.View(ctx, func(v store.View) (err error) {
		if project != 0 {
			projects, err = v.Projects(max(project, 0))
		}
		if err == nil {
			found, err = Proposed(v, project)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var typed []Suggestion
	for _, p := range projects {
		some, err := typedIn(ctx, db, p.Project)
		if err != nil {
			return nil, err
		}
		typed = append(typed, some...)
	}
	slices.SortStableFunc(typed, func(a, b Suggestion) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), b.Sources[0].Time.Compare(a.Sources[0].Time))
	})
	return append(found, typed...), nil
}

// Proposed lists the notes that an agent or an archive has proposed as rules.
func Proposed(v store.View, project int64) (found []Suggestion, err error) {
	notes, err := v.Rules(vault.Suggestion, project)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		p, projectErr := v.Project(note.Project)
		// By its text, since an agent may propose the same again.
		hash := store.ID(vault.Suggestion, p.ID, strings.Join(strings.Fields(strings.ToLower(note.Text)), " "))
		dismissed, err := v.HasTombstone(hash)
		if err := cmp.Or(projectErr, err); err != nil {
			return nil, err
		}
		if !dismissed && !note.Muted {
			found = append(found, Suggestion{
				ID: note.ID, Text: note.Text, Reason: Waiting, Project: p, Teammate: note.Teammate, Tombstones: []string{hash},
				Sources: []store.Typed{{MemoryID: note.ID, Time: note.Time, Text: note.Text}},
			})
		}
	}
	return found, nil
}

// typedIn finds suggestions in what the person typed in a project.
func typedIn(ctx context.Context, db *store.DB, p store.Project) (found []Suggestion, err error) {
	// A longer message is a specification or a paste, whose "never" is about the product.
	const latestExchanges, longestMessage = 20_000, 1200
	said, err := store.Read(ctx, db, func(v store.View) ([]store.Typed, error) { return v.TypedIn(p.Num, latestExchanges, longestMessage) })
	if err != nil {
		return nil, err
	}
	groups := groupRemarks(said)
	if len(groups) == 0 {
		return nil, nil
	}
	known, err := instructionsIn(p.Root)
	if err != nil {
		return nil, nil //nolint:nilerr // status names the folder, and the other projects go on
	}
	err = db.View(ctx, func(v store.View) error {
		for _, kind := range []string{vault.Rule, vault.Suggestion} {
			notes, err := v.Rules(kind, p.Num)
			if err != nil {
				return err
			}
			for _, note := range notes {
				known = append(known, gistsOf(note.Text)...)
			}
		}
		for _, g := range groups {
			s, best := g.suggestion()
			if s.Reason == "" || best.isSaidBy(known) {
				continue
			}
			if settled, err := v.HasTombstone(s.Tombstones...); err != nil {
				return err
			} else if !settled {
				s.Project = p
				found = append(found, s)
			}
		}
		return nil
	})
	return found, err
}

// instructionsIn reads what a repository already tells its agents.
func instructionsIn(root string) (known []gist, err error) {
	if !filepath.IsAbs(root) {
		return nil, nil
	}
	texts, err := project.Read(nil, root, vault.MaxNote,
		"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
	for _, text := range texts {
		known = append(known, gistsOf(text)...)
	}
	return known, err
}

// A remark is one sentence that tells the agent how to work.
type remark struct {
	store.Typed
	gist
	force force
	// correcting is set if its message refuses or objects to what the agent did.
	correcting bool
}

// A group has the remarks that say the same, oldest first.
type group []remark

// groupRemarks goes from the oldest, so that a remark stays in its group as more are made.
func groupRemarks(newestFirst []store.Typed) (groups []group) {
	for _, said := range slices.Backward(newestFirst) {
		sentences, _, _ := prose.Split(said.Text)
		correcting := said.Refusing || objection().MatchString(said.Text)
		for _, sentence := range sentences {
			r := remark{Typed: said, correcting: correcting}
			r.Text = tidy(sentence)
			if r.force = forceOf(r.Text); r.force == none {
				continue
			}
			if r.gist = gistOf(r.Text); len(r.terms) == 0 {
				continue
			}
			if at := slices.IndexFunc(groups, func(g group) bool { return g[0].resembles(r.gist) }); at >= 0 {
				groups[at] = append(groups[at], r)
			} else {
				groups = append(groups, group{r})
			}
		}
	}
	return groups
}

// suggestion words the group as its most forceful remark does. It has no Reason if the evidence is too thin.
func (g group) suggestion() (s Suggestion, wording gist) {
	best, corrected := g[0], false
	sessions := map[string]bool{}
	for _, r := range g {
		if r.force > best.force || r.force == best.force && len(r.Text) < len(best.Text) {
			best = r
		}
		corrected = corrected || r.correcting
		sessions[r.Agent+"/"+r.SessionID] = true
		s.Sources = append(s.Sources, r.Typed)
		s.Tombstones = append(s.Tombstones, store.ID(vault.Suggestion, r.MemoryID, strings.Join(r.terms, " ")))
	}
	slices.Reverse(s.Sources)
	s.ID, s.Text, s.Sessions = s.Tombstones[0], best.Text, len(sessions)
	aboutPractice := practice().MatchString(best.Text)
	// A habit counts for no more than a few sessions, or it would bury every correction.
	const habit, mostSessions = 3, 4
	s.weight = 2*int(best.force) + 2*min(s.Sessions, mostSessions)
	if aboutPractice {
		s.weight += 3
	}
	if corrected {
		s.weight++
	}
	switch {
	case best.force == requesting:
		if s.Sessions >= habit && best.saysHow() {
			s.Reason = Repeated
		}
	case s.Sessions > 1:
		s.Reason = Repeated
	case best.force == lasting:
		s.Reason = Lasting
	case best.force == reminding, corrected, aboutPractice:
		s.Reason = Correction
	}
	return s, best.gist
}
