package cli

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Prose is hard to read in longer lines than maxMeasure, and is not worth
// wrapping into shorter ones than minMeasure.
const minMeasure, maxMeasure = 10, 110

// glyph is a character that is safe to print, with its style.
type glyph struct {
	r     rune
	style style
}

// snippet prints stored text as one paragraph. The highlights are offsets into
// the raw text, so they are applied while it is made plain.
func (s *screen) snippet(indent, raw string, highlights []rpc.Span) {
	var line []glyph
	gap := false
	for offset, r := range plain.Runes(raw) {
		if unicode.IsSpace(r) {
			gap = len(line) > 0
			continue
		}
		if gap {
			line, gap = append(line, glyph{r: ' '}), false
		}
		for len(highlights) > 0 && highlights[0].End <= offset {
			highlights = highlights[1:]
		}
		g := glyph{r: r}
		if len(highlights) > 0 && highlights[0].Start <= offset {
			g.style = marked
		}
		line = append(line, g)
	}
	s.wrap(indent, line)
}

// block prints stored text with its own line breaks and indentation.
func (s *screen) block(indent string, st style, raw string) {
	text := strings.Trim(plain.Text(raw), "\n")
	if s.width > 0 {
		text = strings.ReplaceAll(text, "\t", "    ")
	}
	var line []glyph
	for source := range strings.Lines(text) {
		line = line[:0]
		for _, r := range strings.TrimSuffix(source, "\n") {
			line = append(line, glyph{r, st})
		}
		s.wrap(indent, line)
	}
}

// wrap prints one line, folded on a terminal only: a pipe gets it whole, so
// that grep finds any phrase in it.
func (s *screen) wrap(indent string, line []glyph) {
	if len(line) == 0 {
		fmt.Fprintln(s, strings.TrimRight(indent, " "))
	}
	room := min(s.width, maxMeasure) - columns(indent)
	for len(line) > 0 {
		end := len(line)
		if room >= minMeasure {
			end = breakAt(line, room)
		}
		fmt.Fprintln(s, indent+s.render(line[:end]))
		for line = line[end:]; len(line) > 0 && line[0].r == ' '; {
			line = line[1:]
		}
	}
}

// breakAt returns how many glyphs to put in room columns. It breaks at a space
// or before a wide character, as scripts with those have no spaces.
func breakAt(line []glyph, room int) int {
	used, best := 0, 0
	for i, g := range line {
		n := runeColumns(g.r)
		if i > 0 && line[i-1].r != ' ' && (g.r == ' ' || n == 2) {
			best = i
		}
		if used += n; used > room {
			if best == 0 {
				return i
			}
			return best
		}
	}
	return len(line)
}

func (s *screen) render(line []glyph) string {
	var out, run strings.Builder
	for i, g := range line {
		run.WriteRune(g.r)
		if i+1 == len(line) || line[i+1].style != g.style {
			out.WriteString(s.paint(g.style, run.String()))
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

// clip shortens text to room columns, the closing ellipsis included.
func clip(text string, room int) string {
	if columns(text) <= room {
		return text
	}
	for i, r := range text {
		if room <= 0 {
			break
		}
		if room -= runeColumns(r); room < 1 {
			return text[:i] + "…"
		}
	}
	return ""
}

// clipStart is clip for paths, whose ends say the most.
func clipStart(text string, room int) string {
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
