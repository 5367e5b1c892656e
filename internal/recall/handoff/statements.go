package handoff

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

var (
	// An order, as opposed to a report such as "it never starts" or "I don't see it".
	constraining = pattern.Lazy(`(?i)(?:^|\b(?:and|but|please|also|so),? |[,;] )(?:do not|don't|dont|(?:never|always) (?:\w*[^\Wsd]|\w+ss)|avoid|keep|only (?:use|touch|change))\b|` +
		`\b(?:(?:we|you|it) (?:must|mustn't|should never|should always|shouldn't ever)|must (?:not|never|stay|remain)|without (?:changing|touching|breaking|adding|introducing))\b|不要|必须`)
	opinion = pattern.Lazy(`(?i)\b(?:don'?t|do not) (?:think|know|see|understand|get|have|like|worry)\b|\bkeep (?:going|getting|seeing|in mind)\b|` +
		`\bmust (?:be|have)\b|\b(?:i think|maybe|would|could|can we|should we)\b`)
	forTheMoment = pattern.Lazy(`(?i)\b(?:yet|now|just|anything|first|can you)\b`)
	// procedural matches a question and an answer that only steer the conversation.
	procedural = pattern.Lazy(`(?i)\b(?:like (?:me )?to (?:do|proceed)|are we done|ready (?:to|for)|what(?:'s)? next)\b.* → |→ you decide`)

	decided      = pattern.Lazy(`(?i)\b(?:(?:we|i)(?:'ve| have)? (?:decided|chose|chosen|went with|settled on|agreed (?:to|on|that))|^decision: )|决定`)
	choosing     = pattern.Lazy(`(?i)\b(?:from now on|(?:we'll|we will|let's|lets) (?:use|go with|keep|stick with))\b`)
	hypothetical = pattern.Lazy(`(?i)\b(?:if|whether|unless|maybe|once|when|before|until|(?:can|could|should) we)\b`)
	// pointing matches a sentence that means nothing without the one before.
	pointing = pattern.Lazy(`(?i)\b(?:with|use|keep|do) (?:it|that|this|them|those|option \w+|\d|[a-c])\W*$`)

	// Bullets, headings, table rules, emphasis and the targets of links.
	markup = pattern.Lazy(`^(?:[-*] |[#>]+ *)|^[|:\- ]+$|\*\*|\[([^\]]*)\]\([^)]*\)`)
	cheer  = pattern.Lazy(`(?i)^(?:perfect|excellent|great|done|good (?:point|catch)|you're (?:absolutely )?right)[!.](?: +|$)`)
)

func isConstraint(sentence string) bool {
	return constraining().MatchString(sentence) && !opinion().MatchString(sentence)
}

func isAgentsDecision(sentence string) bool {
	return decided().MatchString(sentence) && !hypothetical().MatchString(sentence)
}

func isPersonsDecision(sentence string) bool {
	return isAgentsDecision(sentence) || choosing().MatchString(sentence) && !hypothetical().MatchString(sentence)
}

// ownWords is a prompt up to where pasted text is likely to begin.
func ownWords(prompt string) string {
	const longest = 1200
	own := 0
	for line := range strings.Lines(prompt) {
		if own > 0 && (prose.IsLogLine(line) || line[0] == '#' || line[0] == '|') || own+len(line) > longest {
			break
		}
		own += len(line)
		// A long text after a colon is someone else's.
		if strings.HasSuffix(strings.TrimSpace(line), ":") && len(prompt)-own > longest/2 {
			break
		}
	}
	return prompt[:own]
}

// appendSentences adds the statements of text that are wanted and new.
func appendSentences(found []string, text string, wanted func(string) bool) []string {
	const shortest, longest = 15, 260
	for _, s := range proseSentences(prose.BothEnds(text, 3000)) {
		whole := len(s) >= shortest && len(s) <= longest && !strings.HasSuffix(s, "?") && !strings.HasSuffix(s, ":")
		if whole && wanted(s) && !pointing().MatchString(s) && !slices.Contains(found, plain.Line(s)) {
			found = append(found, plain.Line(s))
		}
	}
	return found
}

// proseSentences leaves out code and pasted logs.
func proseSentences(text string) (found []string) {
	fenced := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") {
			fenced = !fenced
		} else if trimmed != "" && !fenced && !prose.IsLogLine(line) {
			found = append(found, prose.Sentences(markup().ReplaceAllString(trimmed, "$1"))...)
		}
	}
	return slices.DeleteFunc(found, func(s string) bool { return s == "" || cheer().ReplaceAllString(s, "") == "" })
}
