package handoff

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// readRequests takes the goal, and the latest requests since. A session often does
// one thing after another, and the goal is the request that began the last of them.
func (w *work) readRequests(exchanges []store.Memory) {
	var asked []store.Entry
	seen := map[string]bool{} // the terms of all that was said so far
	committed, answered := false, false
	for at, m := range exchanges {
		// The last answer makes sense only beside its own request.
		if prompt := m.Prompt(); isRequest(prompt) || at == len(exchanges)-1 && len(asked) > 0 && len(strings.Fields(prompt)) > 3 {
			taken := len(m.Entries) > 1 || at == len(exchanges)-1 // else it was withdrawn, or sent by mistake
			if len(asked) > 0 && taken && hasSubject(prompt) && (committed && standsAlone(prompt) || answered && changesSubject(prompt, seen)) {
				w.earlier = append(w.earlier, Subject(asked[0], 140))
				asked = nil
			}
			asked, committed = appendRequest(asked, m.Entries[0]), false
		}
		committed = committed || slices.ContainsFunc(m.Annotations, func(a store.Entry) bool { return a.Action == store.ActionCommit })
		answered = m.Answer() != ""
		for _, entry := range m.Entries {
			words.Each(prose.BothEnds(entry.Input+" "+entry.Text, 3000), func(token words.Token) { seen[token.Term] = true })
		}
	}
	if len(w.earlier) > 3 {
		w.earlier = slices.Concat(w.earlier[:1], last(w.earlier, 2))
	}
	if len(asked) == 0 {
		w.goal = brief(exchanges[0].Prompt(), 420) // "fix the bug" is better than nothing
		return
	}
	w.goal, asked = Subject(asked[0], 420), asked[1:]
	// A brief opening question only leads up to the goal.
	if len(w.goal) < 60 && strings.HasSuffix(w.goal, "?") && len(asked) > 0 {
		w.goal, asked = w.goal+" Then: "+Subject(asked[0], 360), asked[1:]
	}
	asked = last(asked, 3)
	for at, prompt := range asked {
		width := 260
		if at == len(asked)-1 { // the one to carry on with
			width = 420
		}
		w.requests = append(w.requests, Subject(prompt, width))
	}
}

// appendRequest keeps a repeated request once: as the goal, or else as the latest.
func appendRequest(asked []store.Entry, prompt store.Entry) []store.Entry {
	switch at := slices.Index(asked, prompt); {
	case at == 0:
		return asked
	case at > 0:
		asked = slices.Delete(asked, at, at+1)
	}
	return append(asked, prompt)
}

var followingOn = pattern.Lazy(`(?i)^(?:also|and|but|no|yes|yeah|still|wait|actually|hm+|why|oh|ah|so|then|same|are you|you|really)\b|\b(?:it|its|it's|this|that|these|those|them|again|still|instead|too|as well|also|then|others?)\b`)

var carryingOn = pattern.Lazy(`(?i)^(?:yes|yeah|yep|sure|no|still|but|again)\b`)

// standsAlone is false for a request that is short, carries on, or ends by pointing
// back. After a commit, such a one mostly rounds the work off.
func standsAlone(prompt string) bool {
	said := strings.Fields(prompt)
	if len(said) < 8 || carryingOn().MatchString(said[0]) {
		return false
	}
	return len(said) >= 15 || !pointingBack().MatchString(said[len(said)-1])
}

// changesSubject reports whether a prompt stands by itself, and is about things that have not come up.
func changesSubject(prompt string, seen map[string]bool) bool {
	opening := brief(prompt, 200)
	var fresh, known int
	words.Each(opening, func(token words.Token) {
		switch {
		case prose.Commonness(token.Term) != prose.Specific:
		case seen[token.Term]:
			known++
		default:
			fresh++
		}
	})
	needed := 2
	if strings.HasSuffix(opening, "?") { // a question is mostly about the answer before
		needed = 3
	}
	return fresh >= needed && fresh > 2*known && !followingOn().MatchString(opening)
}

// hasSubject is false for "yes", "commit and push", "can you take a look at this?" and their like.
func hasSubject(prompt string) bool {
	var specifics, everyday, routine int
	words.Each(prompt[:min(len(prompt), 600)], func(token words.Token) {
		switch prose.Commonness(token.Term) {
		case prose.Specific:
			specifics++
		case prose.Everyday:
			everyday++
		default:
			routine++
		}
	})
	return specifics > 0 && specifics+everyday+routine > 1 || everyday >= 2 || everyday+routine >= 6
}

var filler = pattern.Lazy(`(?i)\b(?:take|have|look|help|check|see|commit|push|continue|go|ahead|let'?s|yes|yeah|ok|okay|sure|thanks?|please)\b`)

// isRequest is hasSubject, or a whole sentence that asks for routine work, such as "can you fix the failing tests?".
func isRequest(prompt string) bool {
	if hasSubject(prompt) {
		return true
	}
	terms := 0
	words.Each(filler().ReplaceAllString(prompt[:min(len(prompt), 600)], ""), func(words.Token) { terms++ })
	return terms >= 2 && len(strings.Fields(prompt)) >= 5
}

// brief gives the start of what a person wrote, with the error that they pasted.
func brief(prompt string, width int) string {
	if len(prompt) <= width {
		return plain.Line(prompt)
	}
	said, errorLines, _ := prose.Split(prose.BothEnds(prompt, 16<<10))
	own := cmp.Or(strings.Join(said, " "), prompt)
	// Between the first and the last line of a log, what reads like prose is part of it.
	if whole := plain.Line(prompt); len(said) > 0 && !strings.HasPrefix(whole, plain.Line(said[0])) && !strings.HasSuffix(whole, plain.Line(said[len(said)-1])) {
		own = prompt
	}
	// In a title, the person's own words need the room.
	if len(errorLines) > 0 && (width > 2*titleBytes || len(own) < width/2) {
		if line := plain.Line(errorLines[0]); !strings.Contains(plain.Line(plain.Head(own, width)), plain.Head(line, 20)) {
			pasted := " [pasted: " + prose.Passage(line, prose.Span{}, max(width/3, width/2-len(own))) + "]"
			return prose.Passage(own, prose.Span{}, width-len(pasted)) + pasted
		}
	}
	return prose.Passage(own, prose.Span{}, width)
}
