package recall

import (
	"fmt"
	"strings"

	"aforesaid/internal/plain"
)

// text lays the work out in at most limit bytes. What a successor needs least
// is the first to go.
func (w work) text(limit int) string {
	files := strings.Join(w.files[:min(len(w.files), 12)], ", ")
	if len(w.files) > 12 {
		files += fmt.Sprintf(" and %d more", len(w.files)-12)
	}
	type section struct {
		label string
		items []string
		need  int // from 1, the greatest
	}
	sections := []section{
		{"Goal", []string{w.goal}, 1},
		{"Later requests", w.requests, 4},
		{"Constraints", w.constraints, 3},
		{"Decisions", w.decisions, 6},
		{"Files changed", []string{plain.Cut(files, 500)}, 2},
		{"Failing", w.failing, 2},
		{"Passed", []string{strings.Join(w.passed, ", ")}, 7},
		{"Last answer", []string{w.state}, 5},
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
