package prose

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
)

var (
	code       = pattern.Lazy("(?s)```.*?```|`[^`\n]*`")
	listItem   = pattern.Lazy(`^(?:[-*•|]|\**\w[.)]\**) `)
	personal   = pattern.Lazy(`(?i)\b(?:you|your|i|me|we)\b`)
	asksToHear = pattern.Lazy(`(?i)\b(?:(?:let me know|tell me) (?:which|what|whether|how|when|where)|please (?:confirm|choose|pick|clarify|provide))\b`)
	// The marks of Latin, East Asian and Arabic writing, and the emphasis that may close after them.
	questionMark = pattern.Lazy(`\?[*_)]*(?:\s|$)|[？؟]`)
)

// AsksReader reports whether a message waits for its reader's answer: it has a
// question near its end, or one anywhere that speaks of "you" or "I". A list may
// follow a question, as its choices do.
func AsksReader(message string) bool {
	const closingSentences = 2
	after := 0
	for _, line := range slices.Backward(strings.Split(code().ReplaceAllString(message, "code"), "\n")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		isHeading := strings.HasPrefix(line, "#")
		for _, sentence := range slices.Backward(Sentences(line)) {
			isQuestion, closes := questionMark().MatchString(sentence), after < closingSentences && !isHeading
			if isQuestion && personal().MatchString(sentence) || closes && (isQuestion || asksToHear().MatchString(sentence)) {
				return true
			}
			if !listItem().MatchString(line) {
				after++
			}
		}
	}
	return false
}
