package transcript

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// An object is one level of a JSON object, split in a single pass. A field that
// is absent or of another type reads as empty, so it costs only itself.
type object []field

// A field's value is decoded only when asked for: most bytes never are.
type field struct{ name, raw string }

func asObject(v gjson.Result) object {
	if !v.IsObject() {
		return nil
	}
	o := make(object, 0, 32) // on the stack, so that only what is used is allocated
	for name, rest := nextValue(v.Raw[1:]); name != ""; name, rest = nextValue(rest) {
		var raw string
		raw, rest = nextValue(rest)
		o = append(o, field{unquoted(name), raw})
	}
	return append(make(object, 0, len(o)), o...)
}

// unquoted returns a JSON string's text, or "" for any other value.
func unquoted(raw string) string {
	if len(raw) >= 2 && raw[0] == '"' && strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return gjson.Parse(raw).Str
}

// nextValue cuts the next name or value from the inside of a valid object or
// array, and gives "" at its end. Unlike gjson's iterator, it skips whole
// strings, which are most of a transcript.
func nextValue(text string) (value, rest string) {
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i+1)
			if depth == 0 {
				return text[start : i+1], text[i+1:]
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return text[start:i], text[i:]
			}
			depth--
			if depth == 0 {
				return text[start : i+1], text[i+1:]
			}
		case ',', ':', ' ', '\t', '\r', '\n':
			if i == start {
				start++
			} else if depth == 0 {
				return text[start:i], text[i:]
			}
		}
	}
	return "", ""
}

// closingQuote returns the index of the first unescaped quote at or after from.
func closingQuote(text string, from int) int {
	for {
		n := strings.IndexByte(text[from:], '"')
		if n < 0 {
			return len(text) - 1
		}
		backslashes := 0
		for backslashes < n && text[from+n-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return from + n
		}
		from += n + 1
	}
}

// parseObject reads text that should be exactly one JSON object.
func parseObject(text string) (object, bool) {
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") || !validJSON(text) {
		return nil, false
	}
	return asObject(gjson.Parse(text)), true
}

// quoted writes text as a JSON string.
func quoted(text string) string { return string(gjson.AppendJSONString(nil, text)) }

func validJSON(text string) bool {
	// gjson is the faster but recurses without limit; the standard library
	// refuses to go deeper than this.
	const maxDepth = 10000
	if len(text) > maxDepth && strings.Count(text, "[")+strings.Count(text, "{") > maxDepth {
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
}

func (o object) raw(name string) string {
	for i := range o {
		if o[i].name == name {
			return o[i].raw
		}
	}
	return ""
}

func (o object) get(name string) gjson.Result { return gjson.Parse(o.raw(name)) }

// has reports whether the field is present and not null.
func (o object) has(name string) bool      { return o.raw(name) != "" && o.raw(name) != "null" }
func (o object) str(name string) string    { return unquoted(o.raw(name)) }
func (o object) flag(name string) bool     { return o.get(name).Bool() }
func (o object) object(name string) object { return asObject(o.get(name)) }

// word reads a name such as a type or a role, whatever its case and padding.
func (o object) word(name string) string { return strings.ToLower(strings.TrimSpace(o.str(name))) }

// normalise respells a record's type and role in place, the way every agent writes them.
func (o object) normalise() object {
	for i, f := range o {
		if f.name != "type" && f.name != "role" {
			continue
		}
		if word := o.word(f.name); word != o.str(f.name) {
			o[i].raw = string(gjson.AppendJSONString(nil, word))
		}
	}
	return o
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700"}

// time reads RFC 3339, with or without a zone, or Unix seconds or milliseconds.
func (o object) time(name string) time.Time {
	v := o.get(name)
	switch {
	case v.Type == gjson.String:
		for _, layout := range timeLayouts {
			if t, err := time.Parse(layout, v.Str); err == nil && t.Year() >= 1970 && t.Year() < 2200 {
				return t.UTC()
			}
		}
	case v.Num >= 1e11 && v.Num < 7e12:
		return time.UnixMilli(int64(v.Num)).UTC()
	case v.Num >= 1e8 && v.Num < 7e9:
		return time.UnixMilli(int64(v.Num * 1000)).UTC()
	}
	return time.Time{}
}

// blocks reads content that is a string, one block or a list of either. A
// string becomes a text block.
func blocks(content gjson.Result) []object {
	var list []object
	rest := content.Raw
	if content.IsArray() {
		rest = content.Raw[1:]
	}
	for raw, rest := nextValue(rest); raw != ""; raw, rest = nextValue(rest) {
		switch raw[0] {
		case '"':
			list = append(list, object{{"text", raw}})
		case '{':
			list = append(list, asObject(gjson.Parse(raw)))
		}
	}
	return list
}

// texts returns what the text blocks say, and whether any other block is an
// image or a document.
func texts(list []object) (said []string, media bool) {
	for _, b := range list {
		switch b.word("type") {
		case "", "text", "input_text", "output_text", "inputtext":
			if text := b.str("text"); text != "" {
				said = append(said, text)
			}
		case "image", "input_image", "local_image", "document":
			media = true
		}
	}
	return said, media
}

func contentText(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	said, _ := texts(blocks(content))
	return strings.Join(said, "\n")
}
