package delivery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/rpc"
)

func TestThePolicyAppliesBeforeSpooling(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for name, content := range map[string]string{
		"config.toml":            "exclude = ['~/excluded']\nredact_patterns = ['ACME-\\d+']",
		"off/.aforesaid.toml":    "enabled = false",
		"broken/.aforesaid.toml": "enabled = ",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const said = "ACME-1 <private>x</private>"
	for dir, want := range map[string]int{"open": 1, "broken": 1, "off/sub": 0, "excluded/sub": 0} {
		event := rpc.Event{ID: "0123456789abcdef", Time: time.Now(), Name: rpc.EventPrompt, Agent: "claude",
			Cwd: filepath.Join(home, dir), TranscriptPath: "/t.jsonl", Source: said, Prompt: said}
		if err := Defer(home, event, fmt.Errorf("%s: %w", said, context.DeadlineExceeded)); err != nil {
			t.Fatal(err)
		}
		spooled := 0
		err := Drain(home, func(got rpc.Event) error {
			if spooled++; got.Source != "[REDACTED] [private]" || got.Prompt != "" {
				t.Errorf("%s: spooled %+v", dir, got)
			}
			return nil
		})
		if counts := fmt.Sprint(Counts(home)); err != nil || spooled != want || strings.Contains(counts, "ACME") {
			t.Errorf("%s: spooled %d, want %d; counts %s; %v", dir, spooled, want, counts, err)
		}
	}
}

func TestAHookSpoolsWithoutWaitingForSettingsThatAreBeingSaved(t *testing.T) {
	home := t.TempDir()
	settings, soon := filepath.Join(home, "config.toml"), time.Now().Add(400*time.Millisecond)
	event := rpc.Event{ID: "0123456789abcdef", Time: time.Now(), Name: rpc.EventStop, Agent: "generic", Cwd: home, Reply: "Done."}
	if err := errors.Join(os.WriteFile(settings, nil, 0o600), os.Chtimes(settings, soon, soon), Defer(home, event, context.DeadlineExceeded)); err != nil {
		t.Fatal(err)
	}
	// One that had waited would have taken the empty file for the settings, and kept the reply.
	var spooled []rpc.Event
	err := Drain(home, func(got rpc.Event) error { spooled = append(spooled, got); return nil })
	if err != nil || len(spooled) != 1 || spooled[0].Reply != "" {
		t.Errorf("spooled %+v: %v", spooled, err)
	}
}
