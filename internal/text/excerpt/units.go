package excerpt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// A unit is the least that is quoted: a sentence, a heading, an item, a row or a short piece of code.
type unit struct {
	text string
	// opens is set if it starts a line, and follows if nothing was left out before it.
	opens, follows bool
	// introduces is set if it means nothing without the next.
	introduces bool
	// isCode is set for code, a log's line or a table's row, which are not prose.
	isCode bool
}

var (
	tableRule = pattern.Lazy(`^\|[|:\- ]+$`)
	listMark  = pattern.Lazy(`^(?:[-*+•]|\d+[.)]) +(?:\[[ x]\] +)?`)
	// Emphasis, the targets of links, rules, and directives to the agent's client.
	decoration = pattern.Lazy(`^[#>]+ *|^[|:\-─=_* ]+$|^::[\w-]+\{.*\}$|\*\*|\[([^\]]*)\]\([^)]*\)`)
)

// units splits Markdown. A long block of code is left out.
func units(text string) (all []unit) {
	const shortBlock = 160
	follows, fenced := true, false
	add := func(u unit) {
		u.follows, follows = follows, true
		all = append(all, u)
	}
	var block []string
	for line := range strings.Lines(text) {
		line = plain.Line(line)
		switch {
		case strings.HasPrefix(line, "```"):
			if code := strings.Join(block, " / "); len(code) > shortBlock {
				follows = false
			} else if code != "" {
				add(unit{text: "`" + code + "`", isCode: true})
			}
			fenced, block = !fenced, nil
		case line == "":
		case fenced:
			block = append(block, line)
		case tableRule().MatchString(line):
			if len(all) > 0 && all[len(all)-1].isCode { // the names of the columns
				follows, all = all[len(all)-1].follows, all[:len(all)-1]
			}
		case line[0] == '|':
			add(unit{text: strings.ReplaceAll(strings.Trim(decoration().ReplaceAllString(line, "$1"), "| "), " | ", " — "), opens: true, isCode: true})
		default:
			isHeading := line[0] == '#' || strings.HasPrefix(line, "**") && strings.Index(line[2:], "**") == len(line)-4
			said := strings.Trim(listMark().ReplaceAllString(decoration().ReplaceAllString(line, "$1"), ""), "| ")
			if isHeading && said != "" && !endsSentence(said) {
				said = listMark().ReplaceAllString(said, "") + ":"
			}
			for at, sentence := range prose.Sentences(said) {
				if sentence != "" {
					add(unit{text: sentence, opens: at == 0, introduces: strings.HasSuffix(sentence, ":"), isCode: prose.IsLogLine(line)})
				}
			}
		}
	}
	return all
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(".!?:;…。！？：", last)
}

// without drops the unwanted units, and whatever only introduced them, and marks the gaps.
func without(all []unit, unwanted func(unit) bool) (kept []unit) {
	nextKept := false
	for at, u := range slices.Backward(all) {
		dropped := unwanted(u) || u.introduces && (!nextKept || !all[at+1].follows)
		if dropped && nextKept {
			kept[len(kept)-1].follows = false
		} else if !dropped {
			kept = append(kept, u)
		}
		nextKept = !dropped
	}
	slices.Reverse(kept)
	return kept
}

// join puts units on one line, and marks the gaps between them.
func join(some []unit) string {
	var out strings.Builder
	for at, u := range some {
		switch {
		case at == 0:
		case !u.follows:
			out.WriteString(" … ")
		case endsSentence(some[at-1].text):
			out.WriteString(" ")
		default:
			out.WriteString("; ")
		}
		out.WriteString(u.text)
	}
	return out.String()
}
