package clients

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

func TestPromptsGoThroughWithTheDaemonKilled(t *testing.T) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.run("sync")
			u.must(u.Kill())

			u.open(a).sendUntouched(question)
			// A call starts no daemon, so only a hook can have started this one.
			if !world.Eventually(func() bool {
				_, err := world.Call(u.World, rpc.Status, rpc.Empty{})
				return err == nil
			}) {
				t.Fatal("the hooks did not bring the daemon back")
			}
			u.checkRecord(question)
		})
	}
}

// Gemini CLI drops the prompt when a hook's command is not found.
func TestADeletedStubDoesNotBlockGemini(t *testing.T) {
	u := newUser(t)
	deleted := 0
	u.must(filepath.WalkDir(u.UserHome, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == filepath.Base(u.Hook) {
			deleted++
			return os.Remove(path)
		}
		return nil
	}))
	settings, err := os.ReadFile(filepath.Join(u.UserHome, ".gemini", "settings.json"))
	u.must(err)
	if deleted == 0 || !bytes.Contains(settings, []byte(filepath.Base(u.Hook))) || bytes.Contains(settings, []byte(u.Hook)) {
		t.Fatalf("deleted %d stubs, but not one that these settings run:\n%s", deleted, settings)
	}

	u.open(gemini).sendUntouched(question)
	u.checkRecord(question)
}

// sendUntouched checks that the model gets the prompt as typed, once, with no
// word from or about our hooks.
func (s *session) sendUntouched(prompt string) {
	t := s.user.t
	t.Helper()
	requests := s.send(prompt)
	if len(requests) != 1 {
		t.Errorf("the turn took %d requests, want 1", len(requests))
	}
	if got := requests[0].with(prompt); !slices.Equal(got, request{prompt}) {
		t.Errorf("the prompt arrived as %q", got)
	}
	for at, text := range requests[0] { // the list of skills names ours, whatever the hooks do
		requests[0][at] = strings.ReplaceAll(text, "\n- aforesaid: ", "\n")
	}
	for _, ours := range []string{filepath.Base(s.user.Hook), historyTag, ownoutput.SavePrefix, "aforesaid:", "daemon"} {
		if got := requests[0].with(ours); len(got) > 0 {
			t.Errorf("the model received %q in %q", ours, got)
		}
	}
}
