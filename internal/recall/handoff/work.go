package handoff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

// work is what a run of exchanges amounts to, found by rule and with no model.
type work struct {
	goal        string
	requests    []string // the latest, oldest first
	constraints []string
	decisions   []string
	files       []string // most recently changed first
	failing     []string
	passed      []string
	done        string // what it said after its last edit
	state       string
	next        []string
	plan        []string // the agent's own to-do list
	summary     string   // the agent's own, from its last save
}

// summarise reads exchanges in order. reply, if not empty, is the last one's
// final answer, which may not have reached its transcript yet.
func summarise(exchanges []store.Memory, reply string) (w work) {
	var asked []string
	var firstPrompt, lastAnswer, afterEdits string
	var runs []run
	var todo plan
	var planned, edits int
	for at, m := range exchanges {
		var answer string
		before := edits
		for _, entry := range m.Entries {
			switch {
			case entry.Role == store.RolePrompt:
				firstPrompt = cmp.Or(firstPrompt, entry.Text)
				if hasSubject(entry.Text) {
					asked = appendRequest(asked, entry.Text)
				}
				opening := ownWords(entry.Text)
				w.constraints = appendSentences(w.constraints, opening, constraining().MatchString)
				w.decisions = appendSentences(w.decisions, opening, deciding().MatchString)
			case entry.Role == store.RoleReply:
				answer = entry.Text
			case entry.Action == store.ActionEdit && entry.Outcome != store.OutcomeFailed:
				edits++
				for _, file := range entry.Files() {
					w.files = moveToFront(w.files, relative(m.Dir, file))
				}
			case entry.Action == store.ActionRun && entry.Outcome != "":
				runs = append(runs, run{entry, edits})
			case todo.follow(entry):
				planned = at
			}
		}
		w.decisions = appendSentences(w.decisions, answer, deciding().MatchString)
		lastAnswer = cmp.Or(answer, lastAnswer)
		if edits > before {
			afterEdits = answer
		}
	}
	w.readRequests(asked)
	w.goal = cmp.Or(w.goal, brief(firstPrompt, 420)) // "fix the bug" is better than nothing
	w.failing, w.passed = outcomes(runs, edits)
	w.readEnding(cmp.Or(reply, lastAnswer))
	if afterEdits != lastAnswer { // a session may end in small talk
		w.done = indented(answerLines(prose.BothEnds(afterEdits, 6000)), 500)
	}
	if reply == "" && len(exchanges) > 0 {
		if broken := interruption(exchanges[len(exchanges)-1]); broken != "" {
			w.next = slices.Insert(w.next, 0, broken)
		}
	}
	if planned >= len(exchanges)-3 { // agents leave an old list unticked
		w.plan = todo.remaining()
	}
	w.constraints, w.decisions = last(w.unsaid(w.constraints), 4), last(w.unsaid(w.decisions), 4)
	return w
}

// appendRequest keeps a repeated request once: as the goal, or else as the latest.
func appendRequest(asked []string, prompt string) []string {
	switch at := slices.Index(asked, prompt); {
	case at == 0:
		return asked
	case at > 0:
		asked = slices.Delete(asked, at, at+1)
	}
	return append(asked, prompt)
}

// readRequests takes the goal and the latest requests. A brief opening
// question only leads up to the goal.
func (w *work) readRequests(asked []string) {
	if len(asked) == 0 {
		return
	}
	w.goal, asked = brief(asked[0], 420), asked[1:]
	if len(w.goal) < 60 && strings.HasSuffix(w.goal, "?") && len(asked) > 0 {
		w.goal, asked = w.goal+" Then: "+brief(asked[0], 360), asked[1:]
	}
	for at, prompt := range last(asked, 3) {
		width := 260
		if at == min(len(asked), 3)-1 { // the one to carry on with
			width = 420
		}
		w.requests = append(w.requests, brief(prompt, width))
	}
}

// ownWords is a prompt up to where pasted text is likely to begin.
func ownWords(prompt string) string {
	prompt = prompt[:min(len(prompt), 1200)]
	own := 0
	for line := range strings.Lines(prompt) {
		if own > 0 && prose.IsLogLine(line) {
			break
		}
		own += len(line)
	}
	return prompt[:own]
}

var (
	constraining = pattern.Lazy(`(?i)(?:^|\b(?:and|but|please|we|you|it|also),? )(?:do not|don't|(?:never|always) (?:\w*[^\Ws]|\w+ss)|avoid|keep|only (?:use|touch|change))\b|` +
		`\b(?:must|mustn't|constraints?|make sure|without (?:changing|touching|breaking|adding|introducing))\b|不要|必须`)
	opinion  = pattern.Lazy(`(?i)\b(?:don't|do not) (?:think|know|see|understand|get|have|like)\b|\bkeep (?:going|getting|seeing)\b`)
	deciding = pattern.Lazy(`(?i)\b(?:decided|decision|(?:we|i) chose|went with|settled on|agreed|from now on|(?:we'll|we will|let's) (?:use|go with|keep|stick with)|` +
		`switched (?:\S+ ){0,3}to|root cause(?: is| was|: \w+))\b|决定`)
	// Bullets, headings, table rules, emphasis and the targets of links.
	markup = pattern.Lazy(`^(?:[-*] |[#>]+ *)|^[|:\- ]+$|\*\*|\[([^\]]*)\]\([^)]*\)`)
	cheer  = pattern.Lazy(`(?i)^(?:perfect|excellent|great|done|good point|you're (?:absolutely )?right)[!.](?: +|$)`)
)

// hasSubject is false for "yes", "commit and push" and their like.
func hasSubject(prompt string) bool {
	var specifics, others int
	words.Each(prompt[:min(len(prompt), 600)], func(token words.Token) {
		if prose.Commonness(token.Term) == prose.Specific {
			specifics++
		} else {
			others++
		}
	})
	return specifics > 0 && specifics+others > 1 || others >= 6
}

// brief gives the start of what a person wrote, with the error that they pasted.
func brief(prompt string, width int) string {
	if len(prompt) <= width {
		return plain.Line(prompt)
	}
	said, errorLines, _ := prose.Split(prose.BothEnds(prompt, 16<<10))
	var pasted string
	if len(errorLines) > 0 {
		pasted = " [pasted: " + prose.Passage(errorLines[0], prose.Span{}, width/3) + "]"
	}
	return prose.Passage(cmp.Or(strings.Join(said, " "), prompt), prose.Span{}, width-len(pasted)) + pasted
}

// appendSentences adds the statements of text that are wanted and new.
func appendSentences(found []string, text string, wanted func(string) bool) []string {
	for _, s := range proseSentences(prose.BothEnds(text, 3000)) {
		if len(s) >= 15 && !strings.HasSuffix(s, "?") && !strings.HasSuffix(s, ":") && wanted(s) && !opinion().MatchString(s) {
			s = prose.Passage(s, prose.Span{}, 220)
			if !slices.Contains(found, s) {
				found = append(found, s)
			}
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

// unsaid drops the sentences that the goal, a request or the state has already.
func (w *work) unsaid(found []string) []string {
	said := w.goal + "\n" + strings.Join(w.requests, "\n") + "\n" + w.state
	return slices.DeleteFunc(found, func(s string) bool { return strings.Contains(said, s) })
}

func relative(dir, file string) string {
	dir, file = strings.ReplaceAll(dir, `\`, "/"), strings.ReplaceAll(file, `\`, "/")
	if rest, ok := strings.CutPrefix(file, dir+"/"); ok && dir != "" {
		file = rest
	}
	return plain.Line(path.Clean(file))
}

func moveToFront(list []string, item string) []string {
	return slices.Insert(slices.DeleteFunc(list, func(other string) bool { return other == item }), 0, item)
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
