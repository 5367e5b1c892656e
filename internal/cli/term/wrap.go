package term

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Prose is hard to read in longer lines than maxWidth, and is not worth
// wrapping into shorter ones than minWidth.
const minWidth, maxWidth = 10, 110

// glyph is a character that is safe to print, with its style.
type glyph struct {
	r     rune
	style Style
}

// Snippet prints stored text as one paragraph. The highlights are offsets into
// the raw text, so they are applied while it is made plain.
func (s *Screen) Snippet(indent, raw string, highlights []rpc.Span) {
	var line []glyph
	gap := false
	for offset, r := range plain.Runes(raw) {
		if unicode.IsSpace(r) {
			gap = len(line) > 0
			continue
		}
		if gap {
			line = append(line, glyph{r: ' '})
			gap = false
		}
		for len(highlights) > 0 && highlights[0].End <= offset {
			highlights = highlights[1:]
		}
		g := glyph{r: r}
		if len(highlights) > 0 && highlights[0].Start <= offset {
			g.style = Highlight
		}
		line = append(line, g)
	}
	s.wrap(indent, line)
}

// Block prints stored text with its own line breaks and indentation.
func (s *Screen) Block(indent string, st Style, raw string) {
	text := strings.Trim(plain.Text(raw), "\n")
	if s.Width > 0 {
		text = strings.ReplaceAll(text, "\t", "    ")
	}
	for source := range strings.Lines(text) {
		var line []glyph
		for _, r := range strings.TrimSuffix(source, "\n") {
			line = append(line, glyph{r, st})
		}
		s.wrap(indent, line)
	}
}

// wrap prints one line, folded on a terminal only: a pipe gets it whole, so
// that grep finds any phrase in it.
func (s *Screen) wrap(indent string, line []glyph) {
	if len(line) == 0 {
		fmt.Fprintln(s, strings.TrimRight(indent, " "))
	}
	room := min(s.Width, maxWidth) - columns(indent)
	for len(line) > 0 {
		end := len(line)
		if room >= minWidth {
			end = breakAt(line, room)
		}
		fmt.Fprintln(s, indent+s.render(line[:end]))
		line = line[end:]
		for len(line) > 0 && line[0].r == ' ' {
			line = line[1:]
		}
	}
}

// Wrap makes stored text plain, and folds it into lines of at most room columns. It leaves out blank ones.
func Wrap(raw string, room int) (lines []string) {
	var text strings.Builder
	s := Screen{Writer: bufio.NewWriter(&text), Width: max(room, minWidth)}
	s.Block("", Normal, raw)
	_ = s.Flush() // a Builder does not fail
	for line := range strings.Lines(text.String()) {
		if line = strings.TrimRight(line, " \n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// breakAt returns how many glyphs to put in room columns. It breaks at a space
// or before a wide character, as scripts with those have no spaces.
func breakAt(line []glyph, room int) int {
	var used, best int
	for i, g := range line {
		n := runeColumns(g.r)
		if i > 0 && line[i-1].r != ' ' && (g.r == ' ' || n == 2) {
			best = i
		}
		used += n
		if used > room {
			return cmp.Or(best, i)
		}
	}
	return len(line)
}

func (s *Screen) render(line []glyph) string {
	var out, run strings.Builder
	for i, g := range line {
		run.WriteRune(g.r)
		if i+1 == len(line) || line[i+1].style != g.style {
			out.WriteString(s.Paint(g.style, run.String()))
			run.Reset()
		}
	}
	return out.String()
}

func runeColumns(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// columns returns the width of text on a terminal.
func columns(text string) (n int) {
	for _, r := range text {
		n += runeColumns(r)
	}
	return n
}

// Clip shortens text to room columns, the closing ellipsis included.
func Clip(text string, room int) string {
	if columns(text) <= room {
		return text
	}
	for i, r := range text {
		if room <= 0 {
			break
		}
		room -= runeColumns(r)
		if room < 1 {
			return text[:i] + "…"
		}
	}
	return ""
}

// ClipStart is Clip for paths, whose ends say the most.
func ClipStart(text string, room int) string {
	excess := columns(text) - room
	if excess <= 0 {
		return text
	}
	for i, r := range text {
		if excess < 0 {
			return "…" + text[i:]
		}
		excess -= runeColumns(r)
	}
	return ""
}
