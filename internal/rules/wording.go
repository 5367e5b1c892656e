package rules

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

// A force says how far the wording of a sentence reaches beyond the task at hand.
type force int

const (
	// none is for questions, reports and whatever holds only for the moment.
	none force = iota
	// requesting asks for a step of the work, and counts only if it is asked again and again.
	requesting
	// directing forbids something or prefers one way to another, perhaps only for now.
	directing
	// reminding takes for granted that the agent should have known.
	reminding
	// lasting says that it holds in later work too.
	lasting
)

// An instruction starts a clause. Elsewhere "never" and "don't" describe: "the job never ends".
const (
	clause  = `(?i)(?:^|[,;:(] ?| - |\b(?:and|but|so|please|also|just) )`
	subject = `(?:(?:you|we) (?:should|must|need to|have to) )`
)

var (
	lastingWords = pattern.Lazy(`(?i)\b(?:from now on|from here on|going forward|in (?:the )?future,|for future reference|next time|as a (?:general )?rule|` +
		`(?:never|not|n't|dont) .*\bever\b|never .*\bagain\b|(?:every|each|any) ?time (?:you|we)|whenever (?:you|we))`)
	alwaysOrNever = pattern.Lazy(clause + `(?:` + subject + `|we |remember to |make sure (?:to|you|we) )?(?:always|never) (\pL+)|\b` + subject + `(?:always|never) (\pL+)`)
	reminder      = pattern.Lazy(clause + `(?:(?:don'?t|do not) forget|remember(?: to| that|,|:)|stop \pL+ing|you keep \pL+ing|you forgot to|` +
		`i(?:'ve| have)? (?:already )?told you|how many times|(?:you|we)(?:'re| are) (?:not )?supposed to|i (?:don'?t like|hate|prefer) )`)
	direction = pattern.Lazy(clause + `(?:(?:don'?t|do not|avoid|prefer|only use) |(?:you|we) (?:should not|shouldn'?t|must not) |no need to |` +
		`we (?:don'?t |do not )?use |i(?:'d| would) (?:prefer|rather) |(?:use|run) .*\b(?:instead|not|rather than)\b|make sure (?:to|you) )|\bbefore (?:you )?(?:commit|push|merg)|\b(?:is|are|should|must) (?:always|never) `)
	request = pattern.Lazy(`(?i)^(?:add|write|update|run|use|keep|create|make|generate|commit|push|check|ask|put|include|format|lint|bump|squash|rebase|answer|reply)\b`)

	// practice names a part of how work is done, in any project. A rule is about that more often than about the product.
	practice = pattern.Lazy(`(?i)\b(?:commit(?:s|ting)?|push(?:ing)?|branch(?:es)?|rebase|squash|amend|merge|prs?|pull requests?|changelog|release|deploy|production|` +
		`tests?|mocks?|lint(?:er|ing)?|formatter|comments|docs|documentation|readme|markdown|emojis?|migrations?|schema|dependenc(?:y|ies)|secrets?|sudo|` +
		`breaking changes?|todos?|npm|pnpm|yarn|bun|pip|uv|poetry|docker)\b`)
	// describing reports what happens, in the passive.
	describing = pattern.Lazy(`(?i)\b(?:is|are) (?:always|never) \pL+ed\b`)
	// unsure wonders aloud, or supposes a case.
	unsure = pattern.Lazy(`(?i)\b(?:might|maybe|perhaps|probably|i (?:think|guess|wonder|feel|assume))\b|^(?:like|if|because|consider|alternatively)\b`)

	// forNow limits a sentence to its moment, or takes something back.
	forNow = pattern.Lazy(`(?i)\b(?:now|this time|yet|today|for the moment|never ?mind|(?:don'?t|do not) (?:worry|know|think|see|understand|care|mind|have|get|remember))\b`)
	// pointing needs its conversation to be understood.
	pointing = pattern.Lazy(`(?i)\b(?:this|these|those|here|above|below)\b|\b(?:do|use|change|touch|need|want|like) (?:that|it)\b|https?://|#\d|\[(?:image|pasted)`)
	// unbound has phrases that neither point at the conversation nor limit a sentence to it.
	unbound   = pattern.Lazy(`(?i)\bthis (?:repo|repository|project|codebase|machine)\b|from (?:here|now) on`)
	question  = pattern.Lazy(`(?i)^(?:why|what|where|when (?:do|did|is)|which|how (?:do|does|can|is)|is|are|does|did|should|can|could|would)\b|\?\W*$`)
	negation  = pattern.Lazy(`(?i)\b(?:never|not|no|dont|avoid|stop|without)\b|n't\b`)
	objection = pattern.Lazy(`(?i)^\W*(?:no+|nope|wait|stop|wrong|ugh)\b[,.! -]`)
	opener    = pattern.Lazy(`(?i)^(?:[-*•] |\d+[.)] |(?:no+|nope|wait|ok|okay|yes|yeah|hey|actually|oh|ugh)[,.!:]+ *|(?:ok|okay|yes|yeah|also|and|but|so|please|pls|just)\b[, ]+)+`)
)

// forceOf judges a sentence by its wording alone.
func forceOf(sentence string) force {
	// Further into a sentence, "these" refers to the sentence itself, and "always" is part of a description.
	const fewestWords, openingWords, mostBytes = 3, 10, 240
	if len(sentence) > mostBytes {
		return none
	}
	fields := strings.Fields(unbound().ReplaceAllString(sentence, ""))
	opening := strings.Join(fields[:min(len(fields), openingWords)], " ")
	switch {
	case len(fields) < fewestWords, strings.HasSuffix(sentence, ":"), strings.HasPrefix(sentence, "("),
		question().MatchString(sentence), unsure().MatchString(sentence), forNow().MatchString(strings.Join(fields, " ")),
		pointing().MatchString(opening), describing().MatchString(sentence):
		return none
	case lastingWords().MatchString(sentence), commandsAlways(opening):
		return lasting
	case reminder().MatchString(sentence):
		return reminding
	case direction().MatchString(sentence):
		return directing
	case request().MatchString(sentence):
		return requesting
	}
	return none
}

// commandsAlways tells "never push" from "and never returns" or "we never tested".
func commandsAlways(sentence string) bool {
	for _, match := range alwaysOrNever().FindAllStringSubmatch(sentence, -1) {
		verb := strings.ToLower(match[1] + match[2])
		inflected := strings.HasSuffix(verb, "s") && !strings.HasSuffix(verb, "ss") || strings.HasSuffix(verb, "ed") && !strings.HasSuffix(verb, "eed")
		if !inflected {
			return true
		}
	}
	return false
}

// tidy drops what only ties a sentence to the one before.
func tidy(sentence string) string {
	sentence = opener().ReplaceAllString(strings.ReplaceAll(plain.Line(sentence), "’", "'"), "")
	first, size := utf8.DecodeRuneInString(sentence)
	// A name such as go.mod keeps its spelling.
	if word, _, _ := strings.Cut(sentence, " "); size == 0 || strings.ContainsAny(word, "./_-") {
		return sentence
	}
	return string(unicode.ToUpper(first)) + sentence[size:]
}
