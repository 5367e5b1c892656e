// Package term formats text for a person at a terminal, or plainly for a pipe.
package term

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// Style holds the parameters of a terminal's "set graphics" sequence. Only the
// basic colours are used, which follow the user's theme.
type Style string

// The styles.
const (
	Normal    Style = ""
	Bold      Style = "1"
	Dim       Style = "2"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Cyan      Style = "36"
	Highlight Style = "1;33"
)

// Screen is an output stream that knows what it can show. A write error is
// kept until Flush.
type Screen struct {
	*bufio.Writer
	// Width is zero unless the stream is a terminal.
	Width int
	color bool
	file  *os.File
}

// NewScreen respects NO_COLOR and TERM=dumb.
func NewScreen(file *os.File) *Screen {
	s := &Screen{Writer: bufio.NewWriter(file), file: file}
	fd := int(file.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" || !enableSequences(file) {
		return s
	}
	s.color = os.Getenv("NO_COLOR") == ""
	s.Width, _, _ = term.GetSize(fd)
	if s.Width <= 0 {
		s.Width = 80
	}
	return s
}

// Println is fmt.Println.
func (s *Screen) Println(args ...any) { fmt.Fprintln(s, args...) }

// Printf is fmt.Printf.
func (s *Screen) Printf(format string, args ...any) { fmt.Fprintf(s, format, args...) }

// Heading prints a line in bold.
func (s *Screen) Heading(text string) { s.Println(s.Paint(Bold, text)) }

// Fields returns a function that prints a name, padded to width, and its value.
func (s *Screen) Fields(width int) func(name, value string) {
	return func(name, value string) { s.Println(s.Paint(Dim, fmt.Sprintf("%-*s", width, name)), value) }
}

// Paint returns text in a style, if the screen shows styles.
func (s *Screen) Paint(st Style, text string) string {
	if !s.color || st == Normal || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

// Redraw replaces a terminal's current line. A pipe gets nothing.
func (s *Screen) Redraw(line string) {
	if s.Width > 0 {
		fmt.Fprint(s, "\r", line, "\x1b[K")
		_ = s.Flush() // only decoration is lost
	}
}

// Cell is a table's text, which must already be plain and on one line.
type Cell struct {
	Text  string
	Style Style
	// Right aligns the whole column to the right.
	Right bool
}

// Header returns a table's row of column names.
func Header(names ...string) (row []Cell) {
	for _, name := range names {
		row = append(row, Cell{Text: name, Style: Dim})
	}
	return row
}

// Table prints rows in aligned columns. On a terminal a row is clipped, not
// wrapped, so the column of least importance belongs last.
func (s *Screen) Table(rows [][]Cell) { s.table("", rows, s.Width) }

// List is Table for paths and commands: it is indented, and clips nothing.
func (s *Screen) List(rows [][]Cell) { s.table("  ", rows, 0) }

func (s *Screen) table(indent string, rows [][]Cell, maxColumns int) {
	const gap = "  "
	widths, alignRight := map[int]int{}, map[int]bool{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], columns(c.Text))
			alignRight[i] = alignRight[i] || c.Right
		}
	}
	for _, row := range rows {
		line := indent
		used := 0
		for i, c := range row {
			text := c.Text
			padding := strings.Repeat(" ", widths[i]-columns(text))
			if alignRight[i] {
				text, padding = padding+text, ""
			}
			if maxColumns > 0 {
				text = Clip(text, maxColumns-used)
			}
			line += s.Paint(c.Style, text) + padding + gap
			used += widths[i] + len(gap)
		}
		s.Println(strings.TrimRight(line, " "))
	}
}

// CanAsk reports whether a person is there to see a question and answer it.
func CanAsk() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}
