package jsonedit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// encoding is how a file's text is stored.
type encoding struct {
	utf16 byteOrder // nil for UTF-8 and the code pages
	marks int       // some tools add a second byte order mark
}

// Decode returns the text of a settings file in any format, and the way to
// store an edited text as the file was.
func Decode(raw []byte) (text []byte, encode func(text []byte) []byte, err error) {
	text, e, err := decode(raw)
	return text, e.encode, err
}

// decode is lossless: encode gives raw back. Bytes of a code page pass through.
func decode(raw []byte) (text []byte, e encoding, err error) {
	// JSON begins with an ASCII character, so a zero beside it means UTF-16.
	switch {
	case len(raw) < 2:
	case raw[0] == 0xff && raw[1] == 0xfe, raw[0] != 0 && raw[1] == 0:
		e.utf16 = binary.LittleEndian
	case raw[0] == 0xfe && raw[1] == 0xff, raw[0] == 0 && raw[1] != 0:
		e.utf16 = binary.BigEndian
	}
	text = bytes.Clone(raw)
	if e.utf16 != nil {
		units := make([]uint16, len(raw)/2)
		for i := range units {
			units[i] = e.utf16.Uint16(raw[2*i:])
		}
		if text = []byte(string(utf16.Decode(units))); !bytes.Equal(e.encode(text), raw) {
			return nil, e, errors.New("damaged UTF-16 text; save it as UTF-8")
		}
	}
	for ; bytes.HasPrefix(text, []byte(byteOrderMark)); e.marks++ {
		text = text[len(byteOrderMark):]
	}
	return text, e, nil
}

func (e encoding) encode(text []byte) []byte {
	text = slices.Concat(bytes.Repeat([]byte(byteOrderMark), e.marks), text)
	if e.utf16 == nil {
		return text
	}
	var raw []byte
	for _, unit := range utf16.Encode([]rune(string(text))) {
		raw = e.utf16.AppendUint16(raw, unit)
	}
	return raw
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
