// Package jsonedit changes other people's settings files. An edit is a splice
// into the text, so every byte that it does not concern stays as it was.
package jsonedit

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"aforesaid/internal/base/disk"
)

// maxDepth keeps the parser's recursion far from the stack's limit.
const maxDepth = 10_000

// Doc is a JSON object, with comments, being edited.
type Doc struct {
	name   string
	text   []byte
	encode func(text []byte) []byte
	// view is text as the parser needs it, with every offset unchanged.
	view []byte
	root hujson.Value
}

// Parse reads a document; name is used in errors. One that is empty, or holds
// only comments, gains an empty object.
func Parse(name string, raw []byte) (*Doc, error) {
	d := &Doc{name: name}
	var err error
	if d.text, d.encode, err = disk.TextToEdit(raw); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if view := parserView(d.text); hujson.Extra(view).IsValid() {
		if len(d.text) > 0 && view[len(d.text)-1] != '\n' {
			d.text = append(d.text, d.newline()...)
		}
		d.text = append(d.text, "{}"+d.newline()...)
	}
	if err := d.load(d.text); err != nil {
		return nil, err
	}
	if root := d.Root(); root.Kind() != Object {
		return nil, root.Errorf("expected an object, found %s", root.Kind())
	}
	return d, nil
}

// parserView hides what the parser would refuse in a comment: bytes of a code
// page, a line that ends in CR alone, and a last line with no end.
func parserView(text []byte) []byte {
	view := append(bytes.Clone(text), '\n')
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			view[i] = '?'
		case r == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")):
			view[i] = '\n'
		}
		i += size
	}
	return view
}

var parserError = regexp.MustCompile(`(?s)^hujson: line (\d+), column (\d+): (.*)`)

// load makes text the document, unless it is invalid.
func (d *Doc) load(text []byte) error {
	view := parserView(text)
	count := func(bracket byte) int { return bytes.Count(view, []byte{bracket}) }
	if count('[')+count('{')-count(']')-count('}') > maxDepth {
		return fmt.Errorf("%s: not valid JSON: brackets are left open", d.name)
	}
	root, err := hujson.Parse(view)
	if err != nil {
		parts := parserError.FindStringSubmatch(err.Error())
		if parts == nil {
			return fmt.Errorf("%s: not valid JSON: %w", d.name, err)
		}
		line, _ := strconv.Atoi(parts[1])
		// The parser quotes a bad literal whole, and settings hold keys.
		cause, _, _ := strings.Cut(parts[3], ": ")
		if strings.HasSuffix(parts[3], "unexpected EOF") {
			cause = "the file ends too early"
		}
		return fmt.Errorf("%s:%d: not valid JSON: %s", d.name, min(line, lineAt(view, len(bytes.TrimRight(view, space)))), cause)
	}
	for value := range root.All() {
		// The agents reject these, so hooks added to such a file would never run.
		if items := items(value); len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
			return fmt.Errorf("%s:%d: not valid JSON: a comma follows the last item", d.name, lineAt(view, items[len(items)-1].value.EndOffset))
		}
	}
	d.text, d.view, d.root = text, view, root
	return nil
}

// Bytes returns the document in the encoding that it came in.
func (d *Doc) Bytes() []byte { return d.encode(d.text) }

// Root returns the outer object.
func (d *Doc) Root() Node { return Node{doc: d} }

func lineAt(view []byte, offset int) int { return 1 + bytes.Count(view[:offset], []byte("\n")) }

// Kind is a type of JSON value, worded for an error message.
type Kind string

// The kinds of value.
const (
	Absent Kind = "nothing"
	Null   Kind = "null"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "a list"
	Object Kind = "an object"
)

// Node is a place in a document, which may hold nothing. It is looked up at
// each use, so it stays valid after edits elsewhere.
type Node struct {
	doc  *Doc
	path []any // keys and indexes
}

// Key returns an object's member: the last of that name, as in JavaScript.
func (n Node) Key(name string) Node { return n.child(name) }

// Index returns a list's element.
func (n Node) Index(i int) Node { return n.child(i) }

func (n Node) child(step any) Node { return Node{n.doc, append(slices.Clone(n.path), step)} }

func (n Node) parent() Node { return Node{n.doc, n.path[:len(n.path)-1]} }

// item is an element of a list, or a member of an object.
type item struct {
	// first is the member's name, or the element.
	first, value *hujson.Value
}

func items(container *hujson.Value) (all []item) {
	if container == nil {
		return nil
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			all = append(all, item{&c.Members[i].Name, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, item{&c.Elements[i], &c.Elements[i]})
		}
	}
	return all
}

// position returns the index of the item that step names, or -1.
func position(all []item, step any) int {
	for i, it := range slices.Backward(all) {
		if isMember := it.first != it.value; isMember && step == literal(it.first) || !isMember && step == i {
			return i
		}
	}
	return -1
}

func literal(value *hujson.Value) string {
	text, _ := value.Value.(hujson.Literal)
	return text.String()
}

func (n Node) value() *hujson.Value {
	value := &n.doc.root
	for _, step := range n.path {
		all := items(value)
		i := position(all, step)
		if i < 0 {
			return nil
		}
		value = all[i].value
	}
	return value
}

// Kind says what is there.
func (n Node) Kind() Kind {
	value := n.value()
	if value == nil {
		return Absent
	}
	switch value.Value.Kind() {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case '0':
		return Number
	case 'n':
		return Null
	}
	return Bool
}

// Text returns a string's content or another scalar's spelling, and otherwise "".
func (n Node) Text() string {
	if value := n.value(); value != nil {
		return literal(value)
	}
	return ""
}

// Len counts the items of a list or an object.
func (n Node) Len() int { return len(items(n.value())) }

// Keys lists an object's member names in order, with any repeats.
func (n Node) Keys() (names []string) {
	for _, it := range items(n.value()) {
		if it.first != it.value {
			names = append(names, literal(it.first))
		}
	}
	return names
}

// HasComments reports whether there is a comment anywhere inside the value, or
// for the root, anywhere in the file.
func (n Node) HasComments() bool {
	value := n.value()
	if value == nil {
		return false
	}
	inner := *value
	if len(n.path) > 0 {
		inner.BeforeExtra, inner.AfterExtra = nil, nil
	}
	return !inner.IsStandard()
}

// Expect fails unless the node is absent, or is of the kind and named only once.
func (n Node) Expect(kind Kind) error {
	found := n.Kind()
	if found == Absent || len(n.path) == 0 {
		return nil
	}
	name, _ := n.path[len(n.path)-1].(string)
	if found != kind {
		return n.Errorf("%q should be %s, but is %s", name, kind, found)
	}
	if keys := n.parent().Keys(); slices.Contains(keys[slices.Index(keys, name)+1:], name) {
		return n.Errorf("%q appears twice", name)
	}
	return nil
}

// Errorf returns an error that names the file and the node's line.
func (n Node) Errorf(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if value := n.value(); value != nil {
		return fmt.Errorf("%s:%d: %s", n.doc.name, lineAt(n.doc.view, value.StartOffset), message)
	}
	return errors.New(n.doc.name + ": " + message)
}
