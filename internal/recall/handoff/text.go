package handoff

import (
	"fmt"
	"strings"

	"aforesaid/internal/text/plain"
)

// fileList names as many whole paths as fit.
func fileList(files []string, width int) string {
	shown := min(len(files), 1)
	for shown < len(files) && len(strings.Join(files[:shown+1], ", ")) <= width {
		shown++
	}
	text := plain.Cut(strings.Join(files[:shown], ", "), width)
	if shown < len(files) {
		text += fmt.Sprintf(" and %d more", len(files)-shown)
	}
	return text
}

// text lays the work out in at most limit bytes. What a successor needs least
// is the first to go.
func (w work) text(limit int) string {
	type section struct {
		label string
		items []string
		need  int // from 1, the greatest
	}
	sections := []section{
		{"Earlier in the session", w.earlier, 6},
		{"Goal", []string{w.goal}, 1},
		{"Later requests", w.requests, 4},
		{"Constraints", w.constraints, 3},
		{"Said on refusing a step", w.remarks, 5},
		{"Decisions", w.decisions, 4},
		{"Files changed", []string{fileList(w.files, 520)}, 2},
		{"Committed", w.commits, 3},
		{"Failing", w.failing, 2},
		{"Passed", []string{strings.Join(w.passed, ", ")}, 4},
		{"Its own summary", []string{w.summary}, 6},
		{"After its last edit", []string{w.done}, 7},
		{"Last answer", []string{w.state}, 5},
		{"Still on its to-do list", w.plan, 3},
		{"Open", w.next, 3},
	}
	rendered := make([]string, len(sections))
	for need := 1; need <= len(sections); need++ {
		for at, s := range sections {
			if s.need != need || len(s.items) == 0 || s.items[0] == "" {
				continue
			}
			text := s.label + ": " + s.items[0]
			if len(s.items) > 1 {
				text = s.label + ":\n  - " + strings.Join(s.items, "\n  - ")
			}
			// No one section may crowd out the rest.
			if room := min(limit-1, max(limit/2, 200)); room >= 60 {
				rendered[at] = plain.Cut(text, room) + "\n"
				limit -= len(rendered[at])
			}
		}
	}
	return strings.TrimSuffix(strings.Join(rendered, ""), "\n")
}
