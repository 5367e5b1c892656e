package recall

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"aforesaid/internal/store"
)

func FuzzQuery(f *testing.F) {
	f.Add("Why did it die in March 2024? e.g. this:\n```\nERROR 12:00 pool.go:31 refused\n  at fetch\n```\n连接池怎么修的。 c++", "We raised retryLimit. The pool refused!")
	f.Add(`"retry limit" 3rd of sept, two weeks ago, 2025-02-31`, "İstanbul retry\x1b[1m limit")
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text, stored string) {
		// JSON and the capture policy let nothing else through.
		text, stored = strings.ToValidUTF8(text, "\ufffd"), strings.ToValidUTF8(stored, "\ufffd")
		q := parseQuery(text)
		if len(q.terms) > maxProseTerms+maxPastedTerms || len(q.terms) != len(q.position) || len(q.parts[0].terms) != len(q.terms) {
			t.Fatalf("%d terms, %d positions, %d in the whole", len(q.terms), len(q.position), len(q.parts[0].terms))
		}
		q.isChore()
		for _, p := range namedPeriods(text, now) {
			if p.from >= p.to {
				t.Errorf("an empty period: %+v", p)
			}
		}
		weights := map[string]float64{}
		for _, term := range q.terms {
			weights[term.Text] = term.Weight
		}
		m := store.Memory{Entries: []store.Entry{{Role: store.RolePrompt, Text: stored}, {Role: store.RoleReply, Text: text + stored}}}
		(&match{Memory: m}).examine(q)
		s, end := snippet(m, weights), 0
		for _, span := range s.Highlights {
			if span.Start < end || span.End <= span.Start || span.End > len(s.Text) || !utf8.ValidString(s.Text[span.Start:span.End]) {
				t.Fatalf("the highlight %+v does not fit %q", span, s.Text)
			}
			end = span.End
		}
	})
}
