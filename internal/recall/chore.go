package recall

import (
	_ "embed"
	"sync"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// toolingWords is a model-written list of the tools of daily work.
//
//go:embed tooling.txt
var toolingWords string

var tooling = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	words.Each(toolingWords, func(token words.Token) { known[token.Term] = true })
	return known
})

// isChore reports a prompt that names no subject. The tools of daily work are
// one only in a question: "run pytest" is a chore, and "why pytest?" is not.
func (q *query) isChore() bool {
	const longest = 80
	whole := q.parts[0]
	isOrder := len(whole.text) <= longest && (!whole.seeks || politeOrder().MatchString(whole.text))
	for at, term := range q.terms {
		if q.tiers[at] != prose.Routine && (!isOrder || !tooling()[term.Text]) {
			return false
		}
	}
	return true
}

var politeOrder = pattern.Lazy(`(?i)^(?:can|could|would|will) you (?:please )?(?:re-?)?(?:run|start|stop|build|deploy|commit|push|open|fix)\b`)
