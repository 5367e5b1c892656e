package handoff

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

var (
	// openLabel matches what heads a list of open ends, and pointingAhead a sentence that is one.
	openLabel = pattern.Lazy(`(?i)^(?:next(?: steps?| up)?|to-?do|still (?:open|to do)|left to do|remaining(?: work| steps| tasks| items| issues)?|` +
		`open (?:risks|questions|issues|items|ends)(?: \w+){0,3})(?::|$)`)
	pointingAhead = pattern.Lazy(`(?i)^next(?:,| (?:i|we|you)\b)|\b(?:next steps? (?:is|are|would)|remains? to|still (?:needs?|fails?|failing|open|to|missing)|not yet|` +
		`(?:haven't|didn't|did not|have not) (?:run|test|yet|commit|push)|if you want, i|want me to|shall i|should i|would you like|you(?:'ll| will) need to)\b`)
	pointingBack = pattern.Lazy(`(?i)\b(?:it|them|this|that|these|those)\b`)
	// settled matches a sentence that only mentions an open end, as something past or absent.
	settled = pattern.Lazy(`(?i)\b(?:but now|was|were|previously|no longer|nothing|none)\b`)
	// Headings' marks, emphasis, the targets of links, table rules, and directives to the agent's client.
	decoration = pattern.Lazy(`^[#>]+ *|^[|:\- ]+$|^::[\w-]+\{.*\}$|\*\*|\[([^\]]*)\]\([^)]*\)`)
)

const (
	stateBytes = 1100
	overtaken  = "\n  (That was before the last request.)"
)

// answerLines keeps an answer's lists and tables apart, and its short blocks of
// code: those are commit hashes, commands and results.
func answerLines(answer string) (lines []string) {
	const shortBlock = 160
	var block []string
	fenced := false
	for line := range strings.Lines(answer) {
		line = plain.Line(line)
		switch {
		case strings.HasPrefix(line, "```"):
			if code := strings.Join(block, " / "); fenced && code != "" && len(code) <= shortBlock {
				lines = append(lines, "`"+code+"`")
			} else if fenced && code != "" {
				lines = append(lines, "[code]")
			}
			fenced, block = !fenced, nil
		case fenced && line != "":
			block = append(block, line)
		default:
			line = strings.Trim(decoration().ReplaceAllString(line, "$1"), "| ")
			if line != "" {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) > 0 {
		lines[0] = cmp.Or(cheer().ReplaceAllString(lines[0], ""), lines[0])
	}
	return lines
}

// readEnding takes the state and the open ends from the last answer.
func (w *work) readEnding(answer string) {
	answer = prose.BothEnds(answer, 6000)
	said := proseSentences(answer)
	for at, s := range said {
		asks := at == len(said)-1 && strings.HasSuffix(s, "?")
		label := openLabel().FindString(s)
		if !asks && (label == "" && !pointingAhead().MatchString(s) || settled().MatchString(s)) || len(w.next) >= 3 {
			continue
		}
		if label == s || strings.HasSuffix(s, ":") {
			if at == len(said)-1 { // it heads nothing
				continue
			}
			s = strings.Join(said[at:min(at+4, len(said))], " ")
		}
		if at > 0 && (len(s) < 20 && asks || len(s) < 40 && pointingBack().MatchString(s)) {
			s = prose.Passage(said[at-1], prose.Span{}, 240) + " " + s
		}
		if !strings.Contains(strings.Join(w.next, " "), s) {
			w.next = append(w.next, prose.Passage(s, prose.Span{}, 300))
		}
	}
	// An agent's last answer leads with its result.
	var lines []string
	for _, line := range answerLines(answer) {
		if rest := slices.DeleteFunc(prose.Sentences(line), func(s string) bool { return slices.Contains(w.next, s) }); len(rest) > 0 {
			lines = append(lines, strings.Join(rest, " "))
		}
	}
	w.state = indented(lines, stateBytes)
}

// indented joins as many lines as fit.
func indented(lines []string, width int) string {
	text := strings.Join(lines, "\n  ")
	if len(text) <= width {
		return text
	}
	if end := strings.LastIndex(text[:width], "\n"); end > width*2/3 {
		return text[:end] + " …"
	}
	return plain.Cut(text, width)
}

// readInterruption says where the last turn broke off, and takes the state from the answer before.
func (w *work) readInterruption(exchanges []store.Memory) {
	for _, m := range slices.Backward(exchanges) {
		if answer := m.Answer(); answer != "" {
			w.state = indented(answerLines(prose.BothEnds(answer, 6000)), stateBytes) + overtaken
			break
		}
	}
	m := exchanges[len(exchanges)-1]
	if len(m.Entries) == 0 {
		return
	}
	switch end := m.Entries[len(m.Entries)-1]; {
	case end.Action == store.ActionPlan && end.Role == store.RoleReply:
		w.next = []string{"It ended with a plan: " + Subject(end, 260)}
	case end.Role == store.RoleTool:
		input := end.Input
		if files := end.Files(); len(files) == 1 && end.Action != store.ActionRun {
			input = relative(m.Dir, files[0])
		} else if end.Action != store.ActionRun {
			first, _, _ := strings.Cut(input, "\n")
			_, value, _ := strings.Cut(first, ": ")
			input = wordsOfJSON(cmp.Or(value, first))
		}
		step := cmp.Or(end.Action, plain.Line(end.Tool)) + " " + quoted(input)
		if end.Outcome == store.OutcomeRefused {
			step += ", which was refused"
		}
		w.next = []string{"The last turn has no final answer. Its last step: " + step}
	case end.Role == store.RolePrompt:
		w.next = []string{"Said last, with no answer: " + Subject(end, 260)}
	}
}
