package vault

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"aforesaid/internal/text/plain"
)

func FuzzNote(f *testing.F) {
	f.Add([]byte("---\nid: A1\nkind: Decision\ncreated: 2026-01-02 03:04\nsupersedes: [[a/B.md#c|d]]\ntags: [a, &x b, *x]\n...\n\n  text\n---\n"), "a: b")
	f.Add([]byte("\ufeff---\r\nsubject:\u00a0\"x\\e\"\r\n\t- y\r\n---"), "---\nid: forged\n---")
	f.Fuzz(func(t *testing.T, raw []byte, value string) {
		n, err := Parse(raw)
		if err != nil && plain.Line(err.Error()) != err.Error() {
			t.Errorf("the refusal quotes the file: %q", err)
		}
		if !utf8.ValidString(n.Text + n.ID + n.Subject + strings.Join(n.Labels, "")) {
			t.Errorf("not UTF-8: %+v", n)
		}
		// No value and no text can forge or hide another property.
		value = strings.TrimSpace(strings.ToValidUTF8(value, ""))
		written := Note{ID: "a1", Kind: Diary, Subject: value, Dir: value, Text: plain.Text(value) + "."}
		file, err := written.Render()
		if err != nil {
			t.Fatal(err)
		}
		read, err := Parse(file)
		read.Created, written.Text = written.Created, trimBlankLines(written.Text)
		if err != nil || !reflect.DeepEqual(read, written) {
			t.Errorf("%q reads as %+v: %v", file, read, err)
		}
	})
}
