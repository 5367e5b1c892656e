package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPrivacyListsCanOnlyGrow(t *testing.T) {
	home := newHome(t)
	write(t, home, "exclude = ['~\\a\\*', '~/b/']\nredact_patterns = ['ACME-\\d+']\nsave_mode = 1")
	t.Setenv("AFORESAID_REDACT_PATTERNS", "[a-c]x")
	got, _ := Load(home)
	got, err := got.With(map[string]string{"exclude": "[]", "redact_patterns": "[]"})
	user := filepath.ToSlash(string(home))
	if err == nil || got.PrivacyUnknown || !slices.Equal(got.Exclude, []string{user + "/a/*", user + "/b"}) ||
		!slices.Equal(got.RedactPatterns, []string{`ACME-\d+`, "[a-c]x"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if sent := Overrides([]string{"AFORESAID_EXCLUDE=[]", "AFORESAID_REDACT_PATTERNS=x"}); len(sent) > 0 {
		t.Errorf("a hook would send %v", sent)
	}
}

func TestMistakesInPrivacyLeaveItUnknown(t *testing.T) {
	home := newHome(t)
	for line, fix := range map[string]string{
		`exclude = "~/a"`:              "a list",
		`exclude = ["a"]`:              "absolute",
		`exclude = ["~/[a"]`:           "close it",
		`exclude = ["~/a"`:             "key = value",
		`exlude = ["~/a"]`:             "did you mean exclude?",
		`excluded_dirs = ["~/a"]`:      "unknown key",
		`privacy.exclude = ["~/a"]`:    "no sections",
		`redact_patterns = ['a(?=b)']`: `pattern "a(?=b)"`,
		`redact_patterns = ["\bkey"]`:  "single quotes",
		`redact_patterns = ['a*']`:     "empty text",
	} {
		write(t, home, "save_interval = 2\n"+line)
		got, err := Load(home)
		if text := fmt.Sprint(err); !got.PrivacyUnknown || !strings.Contains(text, "line 2") || !strings.Contains(text, fix) {
			t.Errorf("%s: %v, %v", line, got.PrivacyUnknown, err)
		}
	}
}

func TestABrokenFileKeepsItsPrivacyOnlyIfThatWasNotEdited(t *testing.T) {
	home := newHome(t)
	source := NewSource(home)
	for _, step := range []struct {
		content  string
		excluded int
		unknown  bool
	}{
		{"", 0, false},
		{"exclude = [~/a]", 0, true},
		{"exclude = [\n'~/a',\n]", 1, false},
		{"exclude = [\n'~/a',\n]\nsave_mode = quiet", 1, false},
		{"exclude = [\n'~/a'\n'~/b'\n]", 1, true},
		{"exclude = ['b']", 1, true},
		{"", 0, false},
		{wide("save_mode = 'off'"), 0, false},
		{wide("exclude = ['~/a']"), 0, true},
	} {
		write(t, home, step.content)
		if got, _ := source.Current(); len(got.Exclude) != step.excluded || got.PrivacyUnknown != step.unknown {
			t.Errorf("%q: got %+v", step.content, got)
		}
	}
}
