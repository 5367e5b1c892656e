package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// ErrZeroBytes is the error for a text file that holds zero bytes.
var ErrZeroBytes = errors.New("it holds zero bytes, as UTF-16 without a byte order mark does; save it as UTF-8")

// Text decodes a file as people save it: UTF-8, Windows-1252, or UTF-16 with a
// byte order mark. Every line ends in "\n".
func Text(raw []byte) string {
	raw, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // it replaces what it cannot read
	var text strings.Builder
	text.Grow(len(raw))
	// Byte by byte, so that one stray byte does not garble the rest of a UTF-8 file.
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if size == 1 {
			r = charmap.Windows1252.DecodeByte(raw[0])
		}
		text.WriteRune(r)
		raw = raw[size:]
	}
	return lineEnds.Replace(strings.TrimLeft(text.String(), byteOrderMark))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// TextToEdit returns a file's text, and the way to store an edited text as the
// file was: encode(text) gives raw back. Line ends and the bytes of a code page
// pass through.
func TextToEdit(raw []byte) (text []byte, encode func(text []byte) []byte, err error) {
	charset := encoding.Nop
	if bytes.HasPrefix(raw, []byte("\xff\xfe")) {
		charset = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	} else if bytes.HasPrefix(raw, []byte("\xfe\xff")) {
		charset = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	// Both directions replace what they cannot convert, which the comparison below finds.
	whole, _ := charset.NewDecoder().Bytes(raw)
	text = bytes.TrimLeft(whole, byteOrderMark) // some tools add a second mark
	marks := string(whole[:len(whole)-len(text)])
	encode = func(text []byte) []byte {
		stored, _ := charset.NewEncoder().Bytes(append([]byte(marks), text...))
		return stored
	}
	if !bytes.Equal(encode(text), raw) {
		return nil, nil, errors.New("damaged UTF-16 text; save it as UTF-8")
	}
	if bytes.Contains(text, []byte{0}) {
		return nil, nil, ErrZeroBytes
	}
	return text, encode, nil
}

// ReadJSON decodes a file, which an editor may have saved in another encoding.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(Text(data)), value)
}
