package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/plain"
)

func FuzzSettings(f *testing.F) {
	f.Add([]byte("save_interval = 3\nsave_mode = 'quiet'\ningest_dirs = ['~/a']\nexclude = ['/a/**']\nredact_patterns = ['A-\\d+']"), "7")
	f.Add([]byte("[recall]\nauto_recall_k = 1.5\n[[a.b]]\n\"c\\u001b\" = {d = 1979-05-27}"), `["a"]`)
	f.Add([]byte("\xff\xfea\x00=\x001\x00"), "TRUE")
	f.Fuzz(func(t *testing.T, raw []byte, override string) {
		read := func(raw []byte) (Settings, error) {
			s := &Source{path: "config.toml", fromFile: Defaults()}
			err := s.parse(raw)
			return s.fromFile, err
		}
		settings, err := read(raw)
		if err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				if !strings.HasPrefix(line, "config.toml") || plain.Text(line) != line {
					t.Errorf("a mistake must name its file, in text that is safe to print: %q", line)
				}
			}
		}
		if text := disk.Text(raw); !utf8.ValidString(text) || strings.Contains(text, "\r") {
			t.Errorf("decoded to %q", text)
		} else if !strings.Contains(text, "\x00") {
			if windows, _ := read([]byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))); !reflect.DeepEqual(windows, settings) {
				t.Errorf("with a BOM and CRLF: %+v; without: %+v", windows, settings)
			}
		}
		overrides := map[string]string{}
		for _, name := range keyNames() {
			overrides[name] = override
		}
		overridden, _ := settings.With(overrides)
		if !slices.Equal(overridden.Exclude, settings.Exclude) || !slices.Equal(overridden.RedactPatterns, settings.RedactPatterns) {
			t.Error("a hook's environment changed the privacy settings")
		}
		for _, s := range []Settings{settings, overridden} {
			if s.SaveInterval < 1 || s.AutoRecallK < 1 || !slices.Contains([]string{"ask", "quiet", "off"}, s.SaveMode) {
				t.Errorf("unusable settings: %+v", s)
			}
			for _, pattern := range s.RedactPatterns {
				regexp.MustCompile(pattern)
			}
		}
	})
}
