package recall

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheSieveRulesOutNoMatch(t *testing.T) {
	vocabulary := strings.Fields(`we We'll use USE using the queue uses now, not moved from off to instead of ſwitch switched did you
		2026-03-14 in March 3 days ago last week Error: failed timed out WARN 改用 为什么 \xff K İ go with don't swap for`)
	random := rand.New(rand.NewPCG(1, 2))
	for name, lazy := range map[string]func() pattern{
		"choosing": choosing, "changing": changing, "displacing": displacing, "past": pastReference, "error": errorMessage,
		"log": logPrefix, "iso": isoDate, "month": wordDate, "relative": relativeDate, "constraint": constraining,
	} {
		var matched, ruledOut int
		for range 5000 {
			words := make([]string, 1+random.IntN(8))
			for i, at := 0, 0; i < len(words); i, at = i+1, at+1 {
				if i == 0 || random.IntN(3) == 0 {
					at = random.IntN(len(vocabulary))
				}
				words[i] = vocabulary[at%len(vocabulary)]
			}
			p, text := lazy(), strings.Join(words, " ")
			switch matches := p.Regexp.MatchString(text); {
			case matches && !p.mayMatch(text):
				t.Fatalf("%s matches %q, which was ruled out", name, text)
			case matches:
				matched++
			case !p.mayMatch(text):
				ruledOut++
			}
		}
		if matched == 0 || ruledOut == 0 && lazy().possible != nil {
			t.Errorf("%s: %d matched and %d were ruled out", name, matched, ruledOut)
		}
	}
}
