package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/base/paths"
)

func newHome(t *testing.T) paths.Home {
	for _, name := range append(keyNames(), "home") {
		t.Setenv(envPrefix+strings.ToUpper(name), "")
	}
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	return paths.Home(dir)
}

func write(t *testing.T, home paths.Home, content string) {
	t.Helper()
	if err := os.WriteFile(home.Path(paths.Settings), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFindHome(t *testing.T) {
	user := newHome(t)
	for _, c := range []struct{ flag, variable, want string }{{"", "", ".aforesaid"}, {"", "~/v", "v"}, {"~/f", "~/v", "f"}} {
		t.Setenv("AFORESAID_HOME", c.variable)
		if got, err := paths.FindHome(c.flag); err != nil || string(got) != filepath.Join(user.String(), c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	if got, _ := paths.FindHome("~other"); !filepath.IsAbs(string(got)) || filepath.Base(string(got)) != "~other" {
		t.Errorf("got %q", got)
	}
}

func TestDefaultsThenFileThenEnvironment(t *testing.T) {
	home := newHome(t)
	want := Settings{SaveInterval: 15, SaveMode: "ask", AutoRecall: true, AutoRecallK: 3, AutoRecallScope: "project", AutoRecallBytes: 2000, ShowRecall: true, FailureRecall: true, Embedder: "none"}
	if got, err := Load(home); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("no file: %+v, %v", got, err)
	}
	write(t, home, "\ufeffsave_interval = 5\r\nsave_mode = 'Quiet'\r\ningest_dirs = ['~/caf\xe9']\r\n")
	t.Setenv("AFORESAID_SAVE_INTERVAL", "7")
	t.Setenv("AFORESAID_AUTO_RECALL", "off")
	want.SaveInterval, want.SaveMode, want.AutoRecall, want.IngestDirs = 7, "quiet", false, []string{filepath.Join(home.String(), "café")}
	if got, err := Load(home); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMistakesNameLineKeyAndFix(t *testing.T) {
	home := newHome(t)
	for _, c := range []struct {
		line, key, fix string
		parses         bool
	}{
		{`save_interval = "5"`, "save_interval", "without quotes", true},
		{`save_interval = 1.500`, "save_interval", "whole number", true},
		{`auto_recall_bytes = 499`, "auto_recall_bytes", "500 to 9000", true},
		{`save_mode = "loud"`, "save_mode", `"quiet"`, true},
		{`save-intervall = 5`, "save-intervall", "did you mean save_interval?", true},
		{`colour = 5`, "colour", "remove it", true},
		{"[hooks]\nsave_interval = 5", "hooks", "no sections", true},
		{`ingest_dirs = "~/notes"`, "ingest_dirs", "a list", true},
		{`ingest_dirs = ["notes"]`, "ingest_dirs", "absolute", true},
		{`ingest_dirs = ["C:\temp\new"]`, "ingest_dirs", "single quotes", true},
		{`ingest_dirs = ["C:\Users"]`, "ingest_dirs", "single quotes", false},
		{`save_mode = quiet`, "save_mode", `"text"`, false},
		{`save_mode: "quiet"`, "save_mode", "key = value", false},
		{`save_mode = “quiet”`, "save_mode", "straight quotes", false},
		{`auto_recall_k = 2`, "auto_recall_k", "only one", false},
	} {
		write(t, home, "auto_recall_k = 9\n# a comment\n"+c.line+"\n")
		got, err := Load(home)
		if text := fmt.Sprint(err); !strings.Contains(text, "config.toml, line 3: "+c.key+":") || !strings.Contains(text, c.fix) {
			t.Errorf("%s: %v", c.line, err)
		}
		want := Defaults()
		want.PrivacyUnknown = !c.parses
		if c.parses {
			want.AutoRecallK = 9
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", c.line, got)
		}
	}
}

func TestOverrides(t *testing.T) {
	home := newHome(t)
	overrides := Overrides([]string{"PATH=/bin", "AFORESAID_HOME=/x", "AFORESAID_SAVE_MODE=", "AFORESAID_SAVE_REASON=a=b", "AFORESAID_SAVE_INTERVAL=soon"})
	if want := map[string]string{"save_reason": "a=b", "save_interval": "soon"}; !reflect.DeepEqual(overrides, want) {
		t.Fatalf("got %v", overrides)
	}
	got, err := Defaults().With(overrides)
	if got.SaveReason != "a=b" || got.SaveInterval != 15 || !strings.Contains(fmt.Sprint(err), "AFORESAID_SAVE_INTERVAL") {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, list := range []string{`["~/a", "~/b"]`, "~/a" + string(os.PathListSeparator) + "~/b"} {
		got, err := Defaults().With(map[string]string{"ingest_dirs": list})
		if err != nil || !reflect.DeepEqual(got.IngestDirs, []string{filepath.Join(home.String(), "a"), filepath.Join(home.String(), "b")}) {
			t.Errorf("%s: got %v, %v", list, got.IngestDirs, err)
		}
	}
}

func TestSourceFollowsEdits(t *testing.T) {
	home := newHome(t)
	source := NewSource(home)
	expect := func(interval int, fails bool) {
		t.Helper()
		for range 2 {
			if got, err := source.Current(); got.SaveInterval != interval || (err != nil) != fails {
				t.Fatalf("got %d, %v; want %d", got.SaveInterval, err, interval)
			}
		}
	}
	edit := func(content string, stamp time.Time) {
		write(t, home, content)
		if err := os.Chtimes(home.Path(paths.Settings), stamp, stamp); err != nil {
			t.Fatal(err)
		}
	}
	edit("save_interval = 9", time.Now().Add(-time.Hour))
	expect(9, false)
	recent := time.Now().Add(time.Minute)
	for n := 1; n < 4; n++ {
		edit(fmt.Sprint("save_interval = ", n), recent)
		expect(n, false)
	}
	write(t, home, "save_interval = ")
	expect(3, true)
	if err := os.Remove(home.Path(paths.Settings)); err != nil {
		t.Fatal(err)
	}
	expect(15, false)
}

func TestEveryKeyIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/reference/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range keyNames() {
		if !strings.Contains(string(doc), "| `"+name+"` |") {
			t.Errorf("docs/reference/settings.md has no row for %s", name)
		}
	}
}
