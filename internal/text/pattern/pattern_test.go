package pattern

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNoMatchIsRuledOut(t *testing.T) {
	vocabulary := strings.Fields(`we We'll use USE using the queue uses now, not moved from off to instead of ſwitch switched did you
		2026-03-14 in March 3 days ago last week Error: failed timed out WARN 改用 为什么 \xff K İ go with don't swap for`)
	const anyStart = 2 // the pattern that has no word, and may begin with any byte
	random := rand.New(rand.NewPCG(1, 2))
	for name, source := range []string{
		`(?i)\b(?:we|let's|team)(?:'ll|'re| will| are| should| now)? (?:use|using|go(?:ing)? with|keep)\b|^(?:(?:actually|ok|so|please|just),? )?use\b|` +
			`\b(?:decid\w+|decision|cho(?:se|ose|sen)|picked|settled on|agreed|went with|from now on|i(?:'d)? recommend)\b|^the (?:\S+ ){1,3}(?:uses|runs on)\b|决定|选择|採用`,
		`(?i)\b(?:(?:did|have|had|was|were|has) (?:i|we|you|my|our)\b|` +
			`(?:what|when|why|how|where|which|who)\b[^.?]{0,40}\b(?:did|was|were|has|have)\b|remind|remember|last time|earlier|previously|` +
			`(?:i|we|you) (?:\w+ed|chose|said|set|made|had|built|wrote)\b)|怎么|为什么|什么|如何|之前|上次`,
		`^\s*(?:\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL)\b|\[?\d{2,4}[-:/]\d\d|\S+:\d+|` +
			`(?:error|fatal|panic|warning)\S*:|\S*(?:Error|Exception)\S*:|Caused by:|Traceback|npm ERR|[$>] )`,
		`(?i)error|exception|panic|fatal|fail|cannot|can't|denied|refused|not found|undefined|timed? ?out|invalid|unable|exceeded|violat`,
		`\b(20\d\d)-(0[1-9]|1[0-2])(?:-([0-3]\d))?(?:$|[\s,.?!)])`,
		`(?i)\b(?:(yesterday)|last (week|month)|(\d{1,2}|a|two|three|four|five|six) (day|week|month)s? ago)\b`,
		`(?i)(?:^|\b(?:and|but|please|we|you|it|also),? )(?:do not|don't|(?:never|always) (?:\w*[^\Ws]|\w+ss)|avoid|keep|only (?:use|touch|change))\b|` +
			`\b(?:must|mustn't|constraints?|make sure|without (?:changing|touching|breaking|adding|introducing))\b|不要|必须`,
		`(?i)\b(?:(?:switch|mov)\w* (?:\S+ ){0,4}(?:from|off)|instead of|swap (?:\S+ )?for)\b|改用`,
		`^(?:(?:=+ )?(?:\d+ \w+, )*[1-9]\d* days|(?i:ſwitch|use)\b|改用|(?:we )*now)`,
		`(?i)^İ |^[^a-z] go|days`,
	} {
		lazy := Lazy(source)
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
			case matches && !p.MayMatch(text):
				t.Fatalf("pattern %d matches %q, which was ruled out", name, text)
			case matches:
				matched++
			case !p.MayMatch(text):
				ruledOut++
			}
		}
		if matched == 0 || ruledOut == 0 && name != anyStart {
			t.Errorf("pattern %d: %d matched and %d were ruled out", name, matched, ruledOut)
		}
	}
}
