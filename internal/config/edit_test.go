package config

import (
	"os"
	"strings"
	"testing"

	"aforesaid/internal/base/paths"
)

// wide spells ASCII as UTF-16, without a byte order mark.
func wide(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }

func TestEditChangesOnlyItsKeys(t *testing.T) {
	changes := map[string]string{"embedder": "local", "embedder_model": ""}
	for before, want := range map[string]string{
		"":                                       "embedder = 'local'\n",
		"# mine\r\nsave_mode = 'off'":            "# mine\r\nsave_mode = 'off'\r\nembedder = 'local'\r\n",
		"'embedder'=\"a#b\"\t# why\nx = 1\n":     "embedder = 'local'\t# why\nx = 1\n",
		"embedder=\"local\"\nembedder_model='m'": "embedder=\"local\"\n# embedder_model='m'\n",
		"x = '''\nembedder = 1\n'''\n":           "x = '''\nembedder = 1\n'''\nembedder = 'local'\n",
		// The encoding and each line's end are kept.
		"\ufeffx = 1\rembedder = 'none'\r\ny = 2\n": "\ufeffx = 1\rembedder = 'local'\r\ny = 2\n",
		"embedder = '\xe9' # caf\xe9\n":             "embedder = 'local' # caf\xe9\n",
		"\xff\xfe" + wide("x = 1\r\n"):              "\xff\xfe" + wide("x = 1\r\nembedder = 'local'\r\n"),
		// These are refused.
		wide("x = 1\n"):             "",
		"embedder = '''\nnone'''\n": "",
		"[section]\n":               "",
		"embedder = \n":             "",
	} {
		home := paths.Home(t.TempDir())
		if err := os.WriteFile(home.Path(paths.Settings), []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err, refused := Edit(home, changes), want == ""
		if refused {
			want = before
		}
		if got, _ := os.ReadFile(home.Path(paths.Settings)); string(got) != want || refused != (err != nil) {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}
