package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
)

func TestASessionSaysHowToResumeItWhileItsAgentCan(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	claude, codex, option := u.claude("a"), u.Transcript(world.Codex, "b", u.project()), u.Transcript(world.Codex, "c", u.project())
	option.ID = "--dangerously-skip-permissions"
	option.Path = filepath.Join(filepath.Dir(option.Path), option.ID+".jsonl")
	for _, tr := range []*world.Transcript{claude, codex, option} {
		u.must(tr.Append(exchanges(tr, 1, 1)))
	}
	u.sync()
	for tr, want := range map[*world.Transcript][]string{claude: {"claude", "--resume", claude.ID}, codex: {"codex", "resume", codex.ID}} {
		got := u.session(tr.ID).Resume
		if got == nil || got.Folder != u.project() || !slices.Equal(got.Argv, want) || !strings.HasSuffix(got.Line, strings.Join(want, " ")) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	u.must(os.Remove(claude.Path))
	u.sync()
	for _, id := range []string{claude.ID, option.ID} {
		if got := u.session(id); got.Resume != nil || got.Folder != u.project() {
			t.Errorf("%s: %+v", id, got)
		}
	}
}
