package recall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aforesaid/internal/plain"
	"aforesaid/internal/store"
	"aforesaid/internal/words"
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
	state       string
	next        []string
}

// summarise reads exchanges in order. reply, if not empty, is the last one's
// final answer, which may not have reached its transcript yet.
func summarise(exchanges []store.Memory, reply string) (w work) {
	var asked []string
	var lastAsked, lastReply string
	var runs []store.Entry
	for _, m := range exchanges {
		var answer string
		for _, entry := range m.Entries {
			switch {
			case entry.Role == store.RolePrompt:
				lastAsked = entry.Text
				if hasSubject(entry.Text) {
					asked = append(asked, entry.Text)
				}
				opening := entry.Text[:min(len(entry.Text), 1200)] // what follows is usually pasted
				w.constraints = appendSentences(w.constraints, opening, func(s string) bool { return constraining().MatchString(s) })
				w.decisions = appendSentences(w.decisions, opening, func(s string) bool { return deciding().MatchString(s) })
			case entry.Role == store.RoleReply:
				answer = entry.Text
			case entry.Action == store.ActionEdit && entry.Outcome != store.OutcomeFailed:
				for _, file := range entry.Files() {
					w.files = moveToFront(w.files, relative(m.Dir, file))
				}
			case entry.Action == store.ActionRun && entry.Outcome != "":
				runs = append(runs, entry)
			}
		}
		w.decisions = appendSentences(w.decisions, answer, func(s string) bool { return deciding().MatchString(s) })
		if answer != "" {
			lastReply, lastAsked = answer, ""
		}
	}
	if reply != "" {
		lastReply, lastAsked = reply, ""
	}
	if len(asked) > 0 {
		w.goal, asked = brief(asked[0], 420), asked[1:]
	}
	for _, prompt := range last(asked, 3) {
		w.requests = append(w.requests, brief(prompt, 260))
	}
	w.failing, w.passed = outcomes(runs)
	w.readEnding(lastReply, lastAsked)
	w.constraints, w.decisions = last(w.unsaid(w.constraints), 4), last(w.unsaid(w.decisions), 4)
	return w
}

var (
	constraining = lazyPattern(`(?i)(?:^|\b(?:and|but|please|we|you|it|also),? )(?:do not|don't|never|always|avoid|keep|only (?:use|touch|change))\b|` +
		`\b(?:must|mustn't|constraints?|make sure|without (?:changing|touching|breaking|adding|introducing))\b|不要|必须`)
	opinion  = lazyPattern(`(?i)\b(?:don't|do not) (?:think|know|see|understand|get|have|like)\b|\bkeep (?:going|getting|seeing)\b`)
	deciding = lazyPattern(`(?i)\b(?:decided|decision|(?:we|i) chose|went with|settled on|agreed|from now on|(?:we'll|we will|let's) (?:use|go with|keep|stick with)|` +
		`switched (?:\S+ ){0,3}to|root cause)\b|决定`)
	pointingAhead = lazyPattern(`(?i)^(?:next|todo|still|remaining|left to do|open (?:risks|questions|issues|items|ends))(?:[\s:,]|$)|\b(?:next steps?|next,|remaining|remains? to|still (?:needs?|fails?|failing|open|to|missing)|` +
		`not yet|to-?do|follow-up|(?:haven't|didn't|did not|have not) (?:run|test|yet|commit|push)|if you want, i|want me to|shall i|should i|would you like|you(?:'ll| will) need to)\b`)
	// Bullets, headings, table rules, emphasis and the targets of links.
	markup = lazyPattern(`^(?:[-*] |[#>]+ *)|^[|:\- ]+$|\*\*|\[([^\]]*)\]\([^)]*\)`)
	cheer  = lazyPattern(`(?i)^(?:perfect|excellent|great|done|good point|you're (?:absolutely )?right)[!.]$`)
)

// hasSubject is false for "yes", "commit and push" and their like.
func hasSubject(prompt string) bool {
	var specifics, others int
	words.Each(prompt[:min(len(prompt), 600)], func(token words.Token) {
		if commonness(token.Term) == specific {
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
	q := parseQuery(prompt)
	var pasted string
	if at := slices.IndexFunc(q.parts, func(p part) bool { return p.isError }); at >= 0 {
		pasted = " [pasted: " + passage(q.parts[at].text, Span{}, width/3) + "]"
	}
	return passage(cmp.Or(q.prose, prompt), Span{}, width-len(pasted)) + pasted
}

// appendSentences adds the statements of text that are wanted and new.
func appendSentences(found []string, text string, wanted func(string) bool) []string {
	for _, s := range proseSentences(bothEnds(text, 3000)) {
		if len(s) >= 15 && !strings.HasSuffix(s, "?") && !strings.HasSuffix(s, ":") && wanted(s) && !opinion().MatchString(s) {
			if s = passage(s, Span{}, 220); !slices.Contains(found, s) {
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
		} else if trimmed != "" && !fenced && !logPrefix().MatchString(line) {
			found = append(found, sentences(markup().ReplaceAllString(trimmed, "$1"))...)
		}
	}
	return slices.DeleteFunc(found, func(s string) bool { return s == "" || cheer().MatchString(s) })
}

// unsaid drops the sentences that the goal, a request or the state has already.
func (w *work) unsaid(found []string) []string {
	said := w.goal + "\n" + strings.Join(w.requests, "\n") + "\n" + w.state
	return slices.DeleteFunc(found, func(s string) bool { return strings.Contains(said, s) })
}

// readEnding takes the state and the open ends from the last reply.
func (w *work) readEnding(reply, unanswered string) {
	const width = 700
	said := proseSentences(bothEnds(reply, 6000))
	for at, s := range said {
		asks := at == len(said)-1 && strings.HasSuffix(s, "?")
		if !asks && !pointingAhead().MatchString(s) || len(w.next) >= 3 {
			continue
		}
		if strings.HasSuffix(s, ":") || len(s) < 20 {
			s = strings.Join(said[at:min(at+4, len(said))], " ")
		}
		if !strings.Contains(strings.Join(w.next, " "), s) {
			w.next = append(w.next, passage(s, Span{}, 300))
		}
	}
	// An agent's last answer leads with its result.
	if w.state = passage(strings.Join(said, " "), Span{}, width); len(reply) <= width/2 {
		w.state = plain.Line(reply)
	}
	if w.state == strings.Join(w.next, " ") {
		w.state = ""
	}
	if unanswered != "" {
		w.next = append(w.next, "Asked last, with no final answer: "+brief(unanswered, 260))
	}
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
