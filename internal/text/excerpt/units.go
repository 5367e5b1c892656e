package excerpt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// A unit is the least that is quoted: a sentence, a heading, a table's row or a block of code.
type unit struct {
	text string
	place
	// needs is the unit without which it would mislead, such as its heading, or -1.
	needs int
	// introduces is set if it means nothing by itself.
	introduces bool
	// isCode is set for code or a log's line, which are not prose.
	isCode bool
	// afterGap is set if something of substance was left out before it.
	afterGap bool
	// bullet is the mark, with its indent, of the list's item that it opens.
	bullet string
}

// A place numbers a line, the outermost item and the paragraph, list or table that
// it is in, and the last heading before it.
type place struct{ line, item, block, section int }

var (
	listMark = pattern.Lazy(`^(?:[-*+•]|(\d+)[.)]) +(?:\[[ x]\] +)?`)
	// Emphasis, the targets of links, rules, and directives to the agent's client.
	// Inline code is matched too, only to be kept as it is.
	decoration = pattern.Lazy("(`[^`]*`)|" + `^[#>]+ *|^[|:\-─━=_* ]+$|^::[\w-]+\{.*\}$|\*\*|\[([^\]]*)\]\([^)]*\)`)
	pointsBack = pattern.Lazy(`^(?:It|This|That|These|Those|They|So|But|And|Then|Also|However|Instead|Both|Neither)\b`)
)

// The depth of a line says what it stands under: the last line of a lesser depth.
// A heading's depth is its number of '#'.
const (
	boldDepth = iota + 7
	paragraphDepth
	// itemDepth is that of a list's item with no indent.
	itemDepth
	codeDepth = 1000
)

// An outline splits Markdown into units, and notes what each stands under.
type outline struct {
	units []unit
	place
	// above has the units that the next line may stand under, outermost first.
	above     []holder
	lastDepth int
	// columns has the headings of the table that is being read.
	columns []string
}

type holder struct{ depth, unit int }

func units(text string) []unit {
	var o outline
	var code []string
	fenced := false
	for raw := range strings.Lines(text) {
		switch line := plain.Line(raw); {
		case strings.HasPrefix(line, "```"):
			if len(code) > 0 {
				o.add(codeDepth, "", true, strings.Join(code, newLine))
			}
			fenced, code = !fenced, nil
		case line == "":
		case fenced:
			code = append(code, "`"+line+"`")
		default:
			o.addLine(line, strings.IndexByte(raw, line[0]))
		}
	}
	return o.units
}

func (o *outline) addLine(line string, indent int) {
	said := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(decoration().ReplaceAllString(line, "$1$2"), "|"), "|"))
	mark := listMark().FindStringSubmatch(said)
	if mark != nil {
		said = said[len(mark[0]):]
	}
	hashes := len(line) - len(strings.TrimLeft(line, "#"))
	isBold := strings.HasPrefix(line, "**") && strings.Index(line[2:], "**") == len(line)-4 && (strings.HasSuffix(said, ":") || !endsSentence(said))
	heading := strings.TrimSuffix(said, ":") + ":"
	if line[0] != '|' {
		o.columns = nil
	}
	switch {
	case said == "":
	case hashes > 0 && strings.HasPrefix(line[hashes:], " "):
		o.add(min(hashes, boldDepth), "", false, heading)
	case isBold:
		o.add(boldDepth, "", false, heading)
	case line[0] == '|' && o.columns == nil:
		o.columns = strings.Split(said, "|")
	case line[0] == '|':
		o.add(itemDepth, "- ", false, labelled(o.columns, strings.Split(said, "|")))
	case mark != nil:
		bullet := "- "
		if mark[1] != "" { // a later prompt may name it by its number
			bullet = mark[1] + ". "
		}
		o.add(itemDepth+indent, strings.Repeat(" ", min(indent, 6))+bullet, false, sentencesOfItem(said)...)
	case indent > 1 && o.lastDepth >= itemDepth: // an item goes on
		o.add(itemDepth+indent, "  ", prose.IsLogLine(line), sentences(said)...)
	default:
		o.add(paragraphDepth, "", prose.IsLogLine(line), sentences(said)...)
	}
}

// labelled writes a table's row so that it can be read without the table.
func labelled(columns, cells []string) string {
	for at, cell := range cells {
		cells[at] = strings.TrimSpace(cell)
		if len(columns) == len(cells) && strings.TrimSpace(columns[at]) != "" {
			cells[at] = strings.TrimSpace(columns[at]) + ": " + cells[at]
		}
	}
	return strings.Join(cells, "; ")
}

// sentences splits a line, but never inside inline code.
func sentences(line string) (found []string) {
	for _, sentence := range prose.Sentences(line) {
		if last := len(found) - 1; last >= 0 && strings.Count(found[last], "`")%2 == 1 {
			found[last] += " " + sentence
		} else if sentence != "" {
			found = append(found, sentence)
		}
	}
	return found
}

// sentencesOfItem keeps an item whole, unless it is as long as a paragraph.
func sentencesOfItem(item string) []string {
	const longItem = 280
	if len(item) < longItem {
		return []string{item}
	}
	return sentences(item)
}

// add takes the sentences of one line.
func (o *outline) add(depth int, bullet string, isCode bool, sentences ...string) {
	needs := o.enter(depth)
	first := len(o.units)
	for _, sentence := range sentences {
		u := unit{sentence, o.place, needs, !isCode && strings.HasSuffix(sentence, ":"), isCode, false, bullet}
		switch at := len(o.units); {
		case at > first && pointsBack().MatchString(sentence):
			u.needs = at - 1
		case at > first && depth >= itemDepth:
			u.needs = first
		}
		o.units, bullet = append(o.units, u), ""
	}
	switch last := len(o.units) - 1; {
	case last < first || depth == codeDepth:
	case o.units[last].introduces:
		o.above = append(o.above, holder{depth, last})
	case depth >= itemDepth:
		o.above = append(o.above, holder{depth, first})
	}
}

// enter starts a line, and returns the unit that it stands under, or -1.
func (o *outline) enter(depth int) int {
	o.line++
	if depth <= itemDepth {
		o.item++
	}
	if depth <= boldDepth {
		o.section++
	}
	if depth < itemDepth || o.lastDepth == codeDepth && depth == codeDepth {
		o.block++
	}
	// "The cause is this:" may introduce a paragraph, and not only a list.
	if n := len(o.above); depth == paragraphDepth && o.lastDepth == depth && n > 0 && o.above[n-1].unit == len(o.units)-1 {
		return o.above[n-1].unit
	}
	o.lastDepth = depth
	o.above = slices.DeleteFunc(o.above, func(h holder) bool { return h.depth >= depth })
	if len(o.above) == 0 {
		return -1
	}
	return o.above[len(o.above)-1].unit
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(".!?:;…。！？：", last)
}

// without drops the unwanted units, and what introduced nothing else. What stood
// under one now stands under what that did. With marked, each leaves a gap.
func without(all []unit, marked bool, unwanted func(unit) bool) (kept []unit) {
	dropped, needed := make([]bool, len(all)), make([]bool, len(all))
	for at, u := range slices.Backward(all) {
		dropped[at] = unwanted(u) || u.introduces && !needed[at]
		if u.needs >= 0 && (!dropped[at] || needed[at]) {
			needed[u.needs] = true
		}
	}
	moved := make([]int, len(all))
	for at, u := range all {
		if u.needs >= 0 {
			u.needs = moved[u.needs]
		}
		if !dropped[at] {
			moved[at], kept = len(kept), append(kept, u)
			continue
		}
		moved[at] = u.needs
		if at+1 == len(all) {
			break
		}
		next := &all[at+1]
		next.afterGap = next.afterGap || u.afterGap || marked
		if next.line == u.line {
			next.bullet = u.bullet
		}
	}
	return kept
}
