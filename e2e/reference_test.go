package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) read(path string) []byte {
	u.t.Helper()
	data, err := os.ReadFile(path)
	u.must(err)
	return data
}

// homeFor returns where an agent would keep a transcript that is filed under
// name, or nothing if the agent is neither Claude Code nor Codex.
func (u *user) homeFor(name string) string {
	switch name = filepath.ToSlash(name); {
	case strings.HasPrefix(name, "codex"):
		return filepath.Join(u.UserHome, ".codex", "sessions", "2026", "01", "01", filepath.Base(name))
	case strings.HasPrefix(name, "claude"):
		own := regexp.MustCompile(`([^/]+/subagents/)?[^/]+$`).FindString(name)
		return filepath.Join(u.UserHome, ".claude", "projects", "-project", own)
	}
	return ""
}

func TestPublicTranscriptsAreCountedAndFound(t *testing.T) {
	t.Parallel()
	root := testenv.Reference(t, "transcripts", "public")
	u := newUser(t)
	var files []struct {
		File    string `json:"file"`
		Session string `json:"session_id"`
		Humans  *int   `json:"human_messages"`
		Query   string `json:"needle_query"`
		Needle  string `json:"needle_text"`
	}
	u.must(json.Unmarshal(u.read(filepath.Join(root, "manifest.json")), &files))
	for _, f := range files {
		if path := u.homeFor(f.File); path != "" {
			u.must(world.WriteFile(path, u.read(filepath.Join(root, f.File))))
		}
	}
	u.must(u.Start())
	if status := u.sync(); len(status.Warnings) > 0 || status.Sessions == 0 {
		t.Errorf("status: %+v", status)
	}
	for _, f := range files {
		if u.homeFor(f.File) == "" || f.Humans == nil {
			continue
		}
		if got := u.session(f.Session).HumanMessages; got != *f.Humans {
			t.Errorf("%s: %d human messages, want %d", f.File, got, *f.Humans)
		}
		found := *f.Humans == 0
		for _, hit := range call(u, rpc.MemorySearch, rpc.SearchParams{Query: f.Query}).Hits {
			found = found || hit.SessionID == f.Session && strings.Contains(call(u, rpc.MemoryGet, rpc.GetParams{ID: hit.ID}).Text, f.Needle)
		}
		if !found {
			t.Errorf("%s: %q does not find %q", f.File, f.Query, f.Needle)
		}
	}
}

// The expected counts are for each file alone, so each gets its own home.
func TestRecordedTranscriptsAreCounted(t *testing.T) {
	t.Parallel()
	root := testenv.Reference(t, "transcripts", "recorded")
	var expected struct {
		Transcripts []struct {
			File   string `json:"file"`
			Client string `json:"client"`
			Humans *int   `json:"human_messages"`
		} `json:"transcripts"`
	}
	u := newUser(t)
	u.must(json.Unmarshal(u.read(filepath.Join(root, "expected.json")), &expected))
	if len(expected.Transcripts) == 0 {
		t.Fatal("no transcripts are listed")
	}
	for _, f := range expected.Transcripts {
		if u.homeFor(f.File) == "" || f.Humans == nil {
			continue
		}
		t.Run(f.File, func(t *testing.T) {
			u := newUser(t)
			u.must(world.WriteFile(u.homeFor(f.File), u.read(filepath.Join(root, f.File))))
			u.must(u.Start())
			status, got := u.sync(), 0
			for _, session := range u.sessions() {
				got += session.HumanMessages
			}
			if got != *f.Humans || status.SkippedLines > 0 || len(status.Warnings) > 0 {
				t.Errorf("%d human messages, want %d; %+v", got, *f.Humans, status)
			}
		})
	}
}
