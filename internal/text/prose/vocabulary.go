package prose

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
)

// A Tier says how common a word is.
type Tier int

const (
	// Specific words can name a subject.
	Specific Tier = iota
	// Everyday words are common in English or in programming.
	Everyday
	// Routine words make up chores and reactions, and name no subject.
	Routine
)

var tiers = sync.OnceValue(func() map[string]Tier {
	known := map[string]Tier{}
	words.Each(everydayWords, func(token words.Token) { known[token.Term] = Everyday })
	words.Each(routineWords, func(token words.Token) { known[token.Term] = Routine })
	return known
})

// grammarCharacters join Chinese and Korean words, as hiragana joins Japanese ones.
const grammarCharacters = "的了是在我你他她它们这那哪吗呢吧啊怎么什请把被和与或也都就还再又很不没有个一下些给让帮先该来去着过得을를이가은는에의도해줘요"

// Commonness returns the tier of a term of package words.
func Commonness(term string) Tier {
	if known, ok := tiers()[term]; ok {
		return known
	}
	switch {
	case term[0] < 0x80 && (len(term) == 1 || len(term) == 2 && term[0] <= '9' && term[1] <= '9'):
		return Routine
	case term[0] >= 0x80 && strings.ContainsFunc(term, func(r rune) bool {
		return unicode.Is(unicode.Hiragana, r) || strings.ContainsRune(grammarCharacters, r)
	}):
		return Routine // a pair of characters that straddles two words
	case !strings.ContainsFunc(term, func(r rune) bool { return r < '0' || r > '9' }) && len(term) < 5:
		return Everyday
	}
	return Specific
}
