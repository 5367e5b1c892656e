package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// style holds the parameters of a terminal's "set graphics" sequence. Only the
// basic colours are used, which follow the user's theme.
type style string

const (
	normal style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
	marked style = "1;33"
)

// screen is an output stream that knows what it can show. A write error is
// kept until Flush.
type screen struct {
	*bufio.Writer
	// width is zero unless the stream is a terminal.
	width int
	color bool
}

func newScreen(file *os.File) *screen {
	s := &screen{Writer: bufio.NewWriter(file)}
	fd := int(file.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" || !enableSequences(file) {
		return s
	}
	s.color = os.Getenv("NO_COLOR") == ""
	if s.width, _, _ = term.GetSize(fd); s.width <= 0 {
		s.width = 80
	}
	return s
}

func (s *screen) paint(st style, text string) string {
	if !s.color || st == normal || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

// redraw replaces the terminal's current line.
func (s *screen) redraw(line string) {
	fmt.Fprint(s, "\r", line, "\x1b[K")
	_ = s.Flush() // only decoration is lost
}

// cell is a table's text, which must already be plain and on one line.
type cell struct {
	text  string
	style style
	right bool
}

// table prints rows in aligned columns. On a terminal a row is clipped, not
// wrapped, so the column of least importance belongs last.
func (s *screen) table(rows [][]cell) {
	const gap = "  "
	var widths []int
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columns(c.text))
		}
	}
	for _, row := range rows {
		line, used := "", 0
		for i, c := range row {
			text := c.text
			padding := strings.Repeat(" ", widths[i]-columns(text))
			if c.right {
				text, padding = padding+text, ""
			}
			if s.width > 0 {
				text = clip(text, s.width-used)
			}
			line += s.paint(c.style, text) + padding + gap
			used += widths[i] + len(gap)
		}
		fmt.Fprintln(s, strings.TrimRight(line, " "))
	}
}
