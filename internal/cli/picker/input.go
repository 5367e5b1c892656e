package picker

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"aforesaid/internal/text/plain"
)

// input is the line that is typed. The ready-made field is not used, because it
// links a clipboard package that searches PATH at the start of every command.
type input struct {
	text   []rune
	cursor int
}

func (in *input) String() string { return string(in.text) }

func (in *input) insert(text string) {
	runes := []rune(strings.NewReplacer("\n", " ", "\t", " ").Replace(plain.Text(strings.ReplaceAll(text, "\r", "\n"))))
	in.text = slices.Insert(in.text, in.cursor, runes...)
	in.cursor += len(runes)
}

// edit applies one of a shell's editing keys, and ignores any other.
func (in *input) edit(key string) {
	before, after := max(in.cursor-1, 0), min(in.cursor+1, len(in.text))
	switch key {
	case "left", "ctrl+b":
		in.cursor = before
	case "right", "ctrl+f":
		in.cursor = after
	case "alt+b", "alt+left", "ctrl+left":
		in.cursor = in.wordStart()
	case "home", "ctrl+a":
		in.cursor = 0
	case "end", "ctrl+e":
		in.cursor = len(in.text)
	case "backspace", "shift+backspace", "ctrl+h":
		in.remove(before, in.cursor)
	case "delete", "ctrl+d":
		in.remove(in.cursor, after)
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		in.remove(in.wordStart(), in.cursor)
	case "ctrl+u":
		in.remove(0, in.cursor)
	}
}

func (in *input) remove(from, to int) {
	in.text, in.cursor = slices.Delete(in.text, from, to), from
}

func (in *input) wordStart() int {
	at := in.cursor
	for at > 0 && unicode.IsSpace(in.text[at-1]) {
		at--
	}
	for at > 0 && !unicode.IsSpace(in.text[at-1]) {
		at--
	}
	return at
}

// view returns the part around the cursor that fits in width, and the cursor's column.
func (in *input) view(width int) (text string, column int) {
	from := max(in.cursor-width, 0)
	for from < in.cursor && ansi.StringWidthWc(string(in.text[from:in.cursor])) >= width {
		from++
	}
	return ansi.TruncateWc(string(in.text[from:]), width, ""), ansi.StringWidthWc(string(in.text[from:in.cursor]))
}
