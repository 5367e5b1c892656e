package transcript

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The kinds of line in VS Code's log of edits to one JSON document.
const (
	logStart = iota
	logSet
	logPush
	logDelete
)

// replayLog returns the document that a log describes, and counts the lines that it
// could not use. A last line that is not yet whole is not among them.
func replayLog(log string) (document string, skipped int) {
	var root *jsonNode
	broken := 0
	for line := range strings.SplitSeq(strings.ReplaceAll(log, "\r", "\n"), "\n") {
		if line = strings.Trim(line, " \t\x00\ufeff"); line == "" {
			continue
		}
		skipped, broken = skipped+broken, 0
		switch edit, whole := parseObject(line); {
		case !whole:
			broken = 1
		case edit.has("kind") && edit.get("kind").Int() == logStart:
			root = &jsonNode{raw: edit.raw("v")}
		case root == nil || !root.apply(edit):
			skipped++
		}
	}
	if root == nil {
		return "", skipped
	}
	var text strings.Builder
	root.write(&text)
	return text.String(), skipped
}

// A jsonNode is a value that is split into fields or items only once an edit reaches into it.
type jsonNode struct {
	raw    string
	fields map[string]*jsonNode
	items  []*jsonNode
}

func (n *jsonNode) apply(edit object) bool {
	const maxDepth = 32
	path := edit.get("k").Array()
	if len(path) == 0 || len(path) > maxDepth {
		return false
	}
	for _, step := range path {
		if n = n.child(step); n == nil {
			return false
		}
	}
	switch edit.get("kind").Int() {
	case logSet, logDelete:
		*n = jsonNode{raw: edit.raw("v")}
	case logPush:
		n.split()
		kept := int64(len(n.items))
		if edit.has("i") {
			kept = min(max(edit.get("i").Int(), 0), kept)
		}
		*n = jsonNode{items: appendItems(n.items[:kept], edit.get("v"))}
	default:
		return false
	}
	return true
}

// child returns nil if the step leads nowhere. A missing field is added.
func (n *jsonNode) child(step gjson.Result) *jsonNode {
	n.split()
	switch i := step.Int(); {
	case step.Type == gjson.String && n.fields != nil:
		if n.fields[step.Str] == nil {
			n.fields[step.Str] = new(jsonNode)
		}
		return n.fields[step.Str]
	case step.Type == gjson.Number && i >= 0 && i < int64(len(n.items)):
		return n.items[i]
	}
	return nil
}

func (n *jsonNode) split() {
	if value := gjson.Parse(n.raw); value.IsArray() {
		*n = jsonNode{items: appendItems(nil, value)}
	} else if value.IsObject() {
		*n = jsonNode{fields: map[string]*jsonNode{}}
		for _, f := range asObject(value) {
			n.fields[f.name] = &jsonNode{raw: f.raw}
		}
	}
}

// appendItems never returns nil, which would stand for no list at all.
func appendItems(items []*jsonNode, list gjson.Result) []*jsonNode {
	items = slices.Grow(items, 1)
	if list.IsArray() {
		for raw, rest := nextValue(list.Raw[1:]); raw != ""; raw, rest = nextValue(rest) {
			items = append(items, &jsonNode{raw: raw})
		}
	}
	return items
}

func (n *jsonNode) write(text *strings.Builder) {
	comma := ""
	switch {
	case n.fields != nil:
		text.WriteString("{")
		for _, name := range slices.Sorted(maps.Keys(n.fields)) {
			text.WriteString(comma + quoted(name) + ":")
			n.fields[name].write(text)
			comma = ","
		}
		text.WriteString("}")
	case n.items != nil:
		text.WriteString("[")
		for _, item := range n.items {
			text.WriteString(comma)
			item.write(text)
			comma = ","
		}
		text.WriteString("]")
	default:
		text.WriteString(cmp.Or(n.raw, "null"))
	}
}
