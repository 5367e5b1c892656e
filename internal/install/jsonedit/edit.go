package jsonedit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"aforesaid/internal/text/plain"
)

const space = " \t\r\n"

// Set stores a value, as encoding/json would write it. A new member goes last
// in its object, which is itself added if need be.
func (n Node) Set(value any) error {
	if old := n.value(); old != nil {
		text, err := n.doc.marshal(value, n.doc.indentAt(old.StartOffset), n.doc.multiline())
		if err != nil {
			return err
		}
		return n.doc.apply(splice{old.StartOffset, old.EndOffset, text})
	}
	name, isMember := n.path[len(n.path)-1].(string)
	if !isMember {
		return n.Errorf("no such element")
	}
	if n.parent().Kind() == Absent {
		return n.parent().Set(map[string]any{name: value})
	}
	label, err := n.doc.marshal(name, "", false)
	if err != nil {
		return err
	}
	return n.parent().add(Object, label, value)
}

// Append adds an element to the end of a list, which is itself added if need be.
func (n Node) Append(value any) error {
	if n.Kind() == Absent {
		return n.Set([]any{value})
	}
	return n.add(Array, "", value)
}

// add lays a new last item out like the one before it.
func (n Node) add(kind Kind, label string, value any) error {
	if n.Kind() != kind {
		return n.Errorf("expected %s, found %s", kind, n.Kind())
	}
	d, container := n.doc, n.value()
	all := items(container)
	closer := container.EndOffset - 1
	outer := d.indentAt(container.StartOffset)
	indent, ownLine := outer+d.indentUnit(), d.multiline()
	if len(all) > 0 {
		last := all[len(all)-1].first
		indent, ownLine = d.indentAt(last.StartOffset), bytes.Contains(last.BeforeExtra, []byte("\n"))
	}
	text, err := d.marshal(value, indent, ownLine)
	if err != nil {
		return err
	}
	gap := ""
	if ownLine || bytes.Contains(d.text, []byte(`": `)) {
		gap = " "
	}
	if label != "" {
		text = label + ":" + gap + text
	}
	// Comments after the last item stay beside it.
	end := d.endOfLine(d.skipSpaceBefore(closer), closer)
	switch {
	case len(all) == 0 && !ownLine:
		return d.apply(splice{closer, closer, text})
	case len(all) == 0:
		return d.apply(splice{end, closer, d.newline() + indent + text + d.newline() + outer})
	}
	comma := all[len(all)-1].value.EndOffset
	if !ownLine {
		return d.apply(splice{comma, comma, "," + gap + text})
	}
	return d.apply(splice{comma, comma, ","}, splice{end, end, d.newline() + indent + text})
}

// Remove deletes an item with its comma. Comments around it stay.
func (n Node) Remove() error {
	if len(n.path) == 0 || n.value() == nil {
		return nil
	}
	d, container := n.doc, n.parent().value()
	all := items(container)
	i := position(all, n.path[len(n.path)-1])
	it := all[i]
	commaAfter := func(it item) splice {
		at := it.value.EndOffset + len(it.value.AfterExtra)
		return splice{at, at + 1, ""}
	}
	cut := splice{it.first.StartOffset, it.value.EndOffset, ""}
	next := cut.end
	if i < len(all)-1 && commaAfter(it).start == next {
		next++
	}
	// The line break before the item may be what ends a comment.
	rest := bytes.TrimLeft(d.view[next:], " \t\r")
	if rest[0] == '\n' || hujson.Extra(bytes.TrimRight(it.first.BeforeExtra, space)).IsValid() {
		cut.start = d.endOfLine(d.skipSpaceBefore(cut.start), cut.start)
	}
	switch {
	case i < len(all)-1:
		return d.apply(cut, commaAfter(it))
	case i > 0:
		return d.apply(commaAfter(all[i-1]), cut)
	case len(bytes.Trim(slices.Concat(d.view[container.StartOffset+1:cut.start], d.view[cut.end:container.EndOffset-1]), space)) == 0:
		cut.start, cut.end = container.StartOffset+1, container.EndOffset-1
	}
	return d.apply(cut)
}

// A splice puts text in the place of a range of bytes.
type splice struct {
	start, end int
	text       string
}

// apply takes splices in order. If the result does not parse, nothing changes.
func (d *Doc) apply(splices ...splice) error {
	var text []byte
	done := 0
	for _, s := range splices {
		text = append(append(text, d.text[done:s.start]...), s.text...)
		done = s.end
	}
	return d.load(append(text, d.text[done:]...))
}

func (d *Doc) skipSpaceBefore(offset int) int { return len(bytes.TrimRight(d.view[:offset], space)) }

// endOfLine moves from past trailing blanks, if a line ends before limit.
func (d *Doc) endOfLine(from, limit int) int {
	return from + max(0, bytes.IndexAny(d.view[from:limit], "\r\n"))
}

// marshal returns value as JSON, in the document's layout.
func (d *Doc) marshal(value any, indent string, multiline bool) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if multiline {
		encoder.SetIndent(indent, d.indentUnit())
	}
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	text := strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\n", d.newline())
	if utf8.Valid(d.text) {
		return text, nil
	}
	return plain.ASCIIJSON(text), nil
}

func (d *Doc) newline() string {
	switch i := bytes.IndexAny(d.text, "\r\n"); {
	case i < 0 || d.text[i] == '\n':
		return "\n"
	case bytes.HasPrefix(d.text[i:], []byte("\r\n")):
		return "\r\n"
	}
	return "\r"
}

// multiline is false for a document that is written on one line.
func (d *Doc) multiline() bool {
	return len(items(&d.root)) == 0 || bytes.Contains(d.view[d.root.StartOffset:d.root.EndOffset], []byte("\n"))
}

func (d *Doc) indentAt(offset int) string {
	line := d.view[bytes.LastIndexByte(d.view[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (d *Doc) indentUnit() string {
	for _, it := range items(&d.root) {
		if unit := strings.TrimPrefix(d.indentAt(it.first.StartOffset), d.indentAt(d.root.StartOffset)); unit != "" {
			return unit
		}
	}
	return "  "
}
