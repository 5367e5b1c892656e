package excerpt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// A unit is the least that is quoted: a sentence, a heading, an item of a list or a short piece of code.
type unit struct {
	text string
	// opens is set if it starts a line, and follows if nothing was left out before it.
	opens, follows bool
	// introduces is set if it means nothing without the next.
	introduces bool
	// isCode is set for code or a log's line, which are not prose.
	isCode bool
	// bullet is the mark, with its indent, of the list's item that it opens.
	bullet string
}

var (
	listMark = pattern.Lazy(`^(?:[-*+•]|\d+[.)]) +(?:\[[ x]\] +)?`)
	// Emphasis, the targets of links, rules, and directives to the agent's client.
	// Inline code is matched too, only to be kept as it is.
	decoration = pattern.Lazy("(`[^`]*`)|" + `^[#>]+ *|^[|:\-─=_* ]+$|^::[\w-]+\{.*\}$|\*\*|\[([^\]]*)\]\([^)]*\)`)
)

// units splits Markdown. Tables and long blocks of code are left out, since a part of one misleads.
func units(text string) (all []unit) {
	const shortBlock = 160
	follows, fenced := true, false
	add := func(u unit) {
		u.follows, follows = follows, true
		all = append(all, u)
	}
	var block []string
	for raw := range strings.Lines(text) {
		line := plain.Line(raw)
		switch {
		case strings.HasPrefix(line, "```"):
			if code := strings.Join(block, " / "); len(code) > shortBlock {
				follows = false
			} else if code != "" {
				add(unit{text: "`" + code + "`", opens: true, isCode: true})
			}
			fenced, block = !fenced, nil
		case line == "":
		case fenced:
			block = append(block, line)
		case line[0] == '|':
			follows = false
		default:
			isHeading := line[0] == '#' || strings.HasPrefix(line, "**") && strings.Index(line[2:], "**") == len(line)-4
			said := strings.Trim(listMark().ReplaceAllString(decoration().ReplaceAllString(line, "$1$2"), ""), "| ")
			if isHeading && said != "" && !endsSentence(said) {
				said = listMark().ReplaceAllString(said, "") + ":"
			}
			var bullet string
			if listMark().MatchString(line) {
				bullet = strings.Repeat(" ", min(strings.IndexByte(raw, line[0]), 2)) + "- "
			}
			for at, sentence := range prose.Sentences(said) {
				if sentence != "" {
					add(unit{text: sentence, opens: at == 0, introduces: strings.HasSuffix(sentence, ":"), isCode: prose.IsLogLine(line), bullet: bullet})
				}
				bullet = ""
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

// newLine indents a quotation's further lines, so that none can pass for a line of our own.
const newLine = "\n    "

// join keeps the units' lines and lists, and marks the gaps between them.
func join(some []unit) string {
	var out strings.Builder
	for at, u := range some {
		if at > 0 && !u.follows {
			out.WriteString(" …")
		}
		if at > 0 && u.opens {
			out.WriteString(newLine)
		} else if at > 0 {
			out.WriteString(" ")
		}
		out.WriteString(u.bullet + u.text)
	}
	return out.String()
}

// size is no less than what join takes for u.
func (u unit) size() int { return len(" …") + len(newLine) + len(u.bullet) + len(u.text) }
