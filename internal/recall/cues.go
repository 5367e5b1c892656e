package recall

import (
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

// The ways in which people say what kind of prompt they are writing. They are English and Chinese only.
var (
	pastQuestion = pattern.Lazy(`(?i)(?:^|[.,:;!?] )(?:\w+ )?(?:(?:what|when|why|how|where|which|who)\b[^.?,]{0,40}\b(?:did|was|were|has|had|have)\b.*\?|(?:what|when|why|how|where|which|who) did\b)|` +
		`^(?:did|have|had|has|was|were) |remind me|tell me again|last time|do you remember|怎么|为什么|之前|上次`)
	questionWord = pattern.Lazy(`(?i)^(?:what|which|where|when|who|whose|why|how|is|are|does|do (?:we|i))\b`)
	// pointing is a word that stands for something in the conversation.
	pointing      = pattern.Lazy(`(?i)\b(?:it|this|that|these|those|them|here|now|you|your|about)\b`)
	pastReference = pattern.Lazy(`(?i)\b(?:(?:did|have|had|was|were|has) (?:i|we|you|my|our)\b|remind|remember|earlier|previously|` +
		`(?:i|we|you) (?:\w+ed|chose|said|set|made|had|built|wrote)\b)|什么|如何`)
	workReference = pattern.Lazy(`(?i)\b(?:(?:this|the|that|current|our) (?:\w+ )?(?:branch|pr|pull request|mr|merge request)|(?:pr|review|new|the) comments?|pr #?\d+|feedback|` +
		`left off|pick up|carry on|resume|continue (?:with|the|work)|(?:last|previous|other|earlier|prior) (?:session|conversation|commits?|chat))\b`)
	trouble = pattern.Lazy(`(?i)\b(?:still|again|anymore|no longer|regress\w*|fail\w*|errors?|broken?|breaks|bug|crash\w*|wrong|not work\w*|doesn'?t|isn'?t|cannot|can'?t)\b`)

	delivering = pattern.Lazy(`(?i)\b(?:commit|push|merge|rebase)\b`)
)

// cueBytes is how far into a text cues are looked for.
const cueBytes = 500

// isDirectQuestion reports whether text asks about what was done or decided, or
// for a fact in words that need no conversation around them.
func isDirectQuestion(text string) bool {
	const longestForFact = 160
	return pastQuestion().MatchString(plain.Head(text, cueBytes)) ||
		len(text) <= longestForFact && questionWord().MatchString(text) && !pointing().MatchString(text)
}

// seeks reports whether text has a question mark or points at earlier work.
func seeks(text string) bool {
	text = plain.Head(text, cueBytes)
	return strings.ContainsAny(text, "?？") || pastReference().MatchString(text)
}
