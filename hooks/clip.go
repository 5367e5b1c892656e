package hooks

import (
	"bufio"
	"bytes"
	"errors"

	"aforesaid/internal/text/plain"
)

// Of a longer string in a payload only the two ends are read. Both are far longer
// than what is kept of a tool's output, so no credential is cut in the part that is kept.
const (
	clipHead = 320 << 10
	clipTail = 64 << 10
	clipMark = "\n[…]\n"
)

// A clipper passes JSON through without the middles of its longest strings. The
// decoder would take longer over a large tool result than a hook may run.
type clipper struct {
	source   *bufio.Reader
	ready    []byte
	inString bool
}

func (c *clipper) Read(p []byte) (n int, err error) {
	if len(c.ready) == 0 {
		if c.inString {
			c.ready, err = c.restOfString()
			c.inString = false
		} else {
			c.ready, err = c.upToString()
		}
	}
	n = copy(p, c.ready)
	c.ready = c.ready[n:]
	return n, err
}

// upToString waits for no more than one byte, since stdin may stay open.
func (c *clipper) upToString() ([]byte, error) {
	if _, err := c.source.Peek(1); err != nil {
		return nil, err
	}
	data, _ := c.source.Peek(c.source.Buffered())
	if i := bytes.IndexByte(data, '"'); i >= 0 {
		data, c.inString = data[:i+1], true
	}
	_, err := c.source.Discard(len(data))
	return data, err
}

// restOfString reads through the closing quote.
func (c *clipper) restOfString() ([]byte, error) {
	var text []byte
	clipped, backslashes := false, 0
	for closed := false; !closed; {
		piece, err := c.source.ReadSlice('"')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		body := bytes.TrimSuffix(piece, []byte{'"'})
		run := len(body) - len(bytes.TrimRight(body, `\`))
		if run < len(body) {
			backslashes = 0
		}
		backslashes += run
		if err == nil {
			closed = backslashes%2 == 0
			backslashes = 0
		}
		text = append(text, piece...)
		if len(text) > clipHead+8*clipTail {
			text = append(text[:clipHead], text[len(text)-clipTail:]...)
			clipped = true
		}
	}
	if !clipped {
		return text, nil
	}
	head, tail := clipHead-1, len(text)-clipTail+longestEscape
	for head > 0 && !betweenEscapes(text, head) {
		head--
	}
	for tail < len(text)-1 && !betweenEscapes(text, tail) {
		tail++
	}
	return bytes.Join([][]byte{text[:head], text[tail:]}, []byte(`\n[…]\n`)), nil
}

const longestEscape = len(`\u0000`)

// betweenEscapes reports whether text can surely be cut before i.
func betweenEscapes(text []byte, i int) bool {
	return text[i] == '\\' && text[i-1] != '\\' || bytes.IndexByte(text[max(0, i-longestEscape):i], '\\') < 0
}

// clip does the same for text that was put together from many strings.
func clip(text string) string {
	if len(text) <= clipHead+8*clipTail {
		return text
	}
	return plain.Head(text, clipHead) + clipMark + text[len(text)-clipTail:]
}
