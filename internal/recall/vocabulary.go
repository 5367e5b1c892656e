package recall

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"

	"aforesaid/internal/text/words"
)

// A small history cannot tell "run" from "idempotency": each is in one
// exchange. These model-written lists say what is common in any history.
var (
	//go:embed vocabulary/routine.txt
	routineWords string
	//go:embed vocabulary/everyday.txt
	everydayWords string
	//go:embed vocabulary/tooling.txt
	toolingWords string
)

type tier int

const (
	// specific words can name a subject.
	specific tier = iota
	// everyday words are common in English or in programming.
	everyday
	// routine words make up chores and reactions, and name no subject.
	routine
)

var tiers = sync.OnceValue(func() map[string]tier {
	known := map[string]tier{}
	words.Each(everydayWords, func(token words.Token) { known[token.Term] = everyday })
	words.Each(routineWords, func(token words.Token) { known[token.Term] = routine })
	return known
})

// grammarCharacters join Chinese and Korean words, as hiragana joins Japanese ones.
const grammarCharacters = "的了是在我你他她它们这那哪吗呢吧啊怎么什请把被和与或也都就还再又很不没有个一下些给让帮先该来去着过得을를이가은는에의도해줘요"

func commonness(term string) tier {
	if known, ok := tiers()[term]; ok {
		return known
	}
	switch {
	case term[0] < 0x80 && (len(term) == 1 || len(term) == 2 && term[0] <= '9' && term[1] <= '9'):
		return routine
	case term[0] >= 0x80 && strings.ContainsFunc(term, func(r rune) bool {
		return unicode.Is(unicode.Hiragana, r) || strings.ContainsRune(grammarCharacters, r)
	}):
		return routine // a pair of characters that straddles two words
	case !strings.ContainsFunc(term, func(r rune) bool { return r < '0' || r > '9' }) && len(term) < 5:
		return everyday
	}
	return specific
}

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
		if q.tiers[at] != routine && (!isOrder || !tooling()[term.Text]) {
			return false
		}
	}
	return true
}

var politeOrder = lazyPattern(`(?i)^(?:can|could|would|will) you (?:please )?(?:re-?)?(?:run|start|stop|build|deploy|commit|push|open|fix)\b`)
