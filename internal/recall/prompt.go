package recall

import (
	"context"
	"fmt"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/echo"
	"aforesaid/internal/plain"
	"aforesaid/internal/store"
)

// Prompt is a prompt that is about to reach an agent.
type Prompt struct {
	Text string
	// Session is zero until the session's first exchange is stored.
	Session     store.Session
	Dir         string
	ProjectOnly bool
	// Limit is in memories, Bytes is for the whole frame.
	Limit, Bytes int
}

// Context returns framed quotations for the prompt, or "" if nothing is relevant.
func (r *Reader) Context(ctx context.Context, p Prompt) (string, error) {
	q := parseQuery(echo.Strip(p.Text))
	terms := q.terms
	if len(terms) < 2 || echo.IsSaveRequest(p.Text) {
		return "", nil
	}
	return store.Read(ctx, r.db, func(v store.View) (string, error) {
		own, err := projectOf(v, p.Dir, p.Session)
		if err != nil || p.ProjectOnly && own == 0 {
			return "", err
		}
		weigh := projectWeight(own, p.ProjectOnly)
		rk, err := r.propose(v, q, index.Query{Limit: 3 * p.Limit, Weigh: func(doc index.Facts) float64 {
			if int64(doc.Session) == p.Session.Num {
				return 0
			}
			return weigh(doc)
		}}, store.WithoutOutput)
		if err != nil {
			return "", err
		}
		hits, err := rk.refine(ctx, rk.result.Hits, q.parts[0].terms)
		weights := rk.weights()
		var lines []string
		room := p.Bytes - len(echo.Frame(""))
		for _, hit := range hits {
			if len(lines) < p.Limit && relevant(hit.Memory, weights) {
				line := fmt.Sprintf("[%s] %s, %s: %s", hit.ID, hit.Time.Local().Format("2006-01-02"), hit.Agent, snippet(hit.Memory, weights).Text)
				lines = append(lines, plain.Cut(line, room/p.Limit-1))
			}
		}
		if len(lines) == 0 {
			return "", err
		}
		return echo.Frame(strings.Join(lines, "\n")), err
	})
}

// relevant asks for at least two of the prompt's terms, and two fifths of them.
func relevant(m store.Memory, weights map[string]float64) bool {
	found := map[string]bool{}
	for _, entry := range m.Entries {
		for _, token := range matches(Shown(entry), weights) {
			found[token.Term] = true
		}
	}
	return len(found) >= 2 && 5*len(found) >= 2*len(weights)
}
