package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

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
// name.
func (u *user) homeFor(name string) string {
	switch name = filepath.ToSlash(name); {
	case strings.HasPrefix(name, "codex"):
		return filepath.Join(u.UserHome, ".codex", "sessions", "2026", "01", "01", filepath.Base(name))
	case strings.HasPrefix(name, "claude"):
		own := regexp.MustCompile(`([^/]+/subagents/)?[^/]+$`).FindString(name)
		return filepath.Join(u.UserHome, ".claude", "projects", "-project", own)
	case strings.HasPrefix(name, "gemini"):
		own := regexp.MustCompile(`([0-9a-f-]{36}/)?[^/]+$`).FindString(name)
		return filepath.Join(u.UserHome, ".gemini", "tmp", "project", "chats", own)
	case strings.HasPrefix(name, "qwen"):
		return filepath.Join(u.UserHome, ".qwen", "projects", "-project", "chats", filepath.Base(name))
	case strings.HasPrefix(name, "copilot"):
		return filepath.Join(u.UserHome, ".copilot", "session-state", filepath.Base(filepath.Dir(name)), filepath.Base(name))
	case strings.HasPrefix(name, "cursor"):
		return filepath.Join(u.UserHome, ".cursor", "projects", "project", "agent-transcripts", filepath.Base(name))
	case strings.HasPrefix(name, "pi"):
		return filepath.Join(u.UserHome, ".pi", "agent", "sessions", "--project--", filepath.Base(name))
	}
	u.t.Fatalf("no agent keeps %s", name)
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
		u.must(world.WriteFile(u.homeFor(f.File), u.read(filepath.Join(root, f.File))))
	}
	u.must(u.Start())
	if status := u.sync(); len(status.Warnings) > 0 || status.Sessions == 0 {
		t.Errorf("status: %+v", status)
	}
	for _, f := range files {
		if f.Humans == nil {
			continue
		}
		if f.Session == "" { // Cursor's sessions are named by their files
			f.Session = strings.TrimSuffix(filepath.Base(f.File), ".jsonl")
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
		if f.Humans == nil {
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

func TestCompressingAStoredSessionAddsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	paths, err := filepath.Glob("../transcript/testdata/codex/0.177.3/sessions/*/*/*/*.jsonl")
	u.must(err)
	for _, path := range paths {
		u.must(world.WriteFile(u.homeFor("codex/"+filepath.Base(path)), u.read(path)))
	}
	u.must(u.Start())
	want := u.sync()

	fresh := newUser(t)
	encoder, err := zstd.NewWriter(nil)
	u.must(err)
	for _, path := range paths {
		name, packed := "codex/"+filepath.Base(path), encoder.EncodeAll(u.read(path), nil)
		u.must(world.WriteFile(u.homeFor(name)+".zst", packed))
		u.must(os.Remove(u.homeFor(name)))
		u.must(world.WriteFile(fresh.homeFor(name)+".zst", packed))
	}
	u.must(fresh.Start())
	for name, who := range map[string]*user{"compressed later": u, "only ever compressed": fresh} {
		got := who.sync()
		if got.Exchanges == 0 || got.Sessions != want.Sessions || got.Exchanges != want.Exchanges || got.Observations != want.Observations || len(got.Warnings) > 0 {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
}
