package transcript

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"aforesaid/internal/testenv"
)

func TestFixtures(t *testing.T) {
	for name, want := range map[string][3]int{
		// Prompts, commands and summaries.
		"8aac1972-b897-4821-9947-b7902cfe8d75.jsonl": {22, 2, 1},
		"42765b75": {6, 0, 0}, "3afb8339": {3, 0, 0}, "6b2da2a4": {5, 0, 0}, "982c4781": {4, 0, 1}, "72ae05f1": {1, 0, 0},
		"a5530e22": {9, 1, 1}, "04-08-23": {21, 1, 1}, "04-10-09": {3, 0, 0}, "04-13-07": {1, 0, 0}, "04-15-07": {2, 0, 0},
		"04-15-19": {1, 0, 0}, "04-21-42": {4, 0, 1}, "0.118.0": {8, 0, 1}, "migrated": {9, 0, 1},
		"session-2026-12-25T04-17": {18, 1, 1}, "qwen-code": {4, 0, 0}, "copilot-cli": {4, 0, 1}, "0.73.1": {4, 0, 0},
	} {
		got := readAll(t, fixture(t, name))
		equal(t, name, [3]int{len(got.texts(Prompt)), len(got.texts(Command)), len(got.texts(Summary))}, want)
		equal(t, name+" directory", got.last.Dir, "/home/dev/ledger")
		if agent := got.last.Agent; agent != "gemini" && agent != "pi" {
			equal(t, name+" branch", got.list[0].Branch, "main")
		}
	}
	for name, parent := range map[string]string{"agent-": "8aac1972", "04-09-38": "01a2ab62", "04-10-04": "01a2ab62", "252f7f76": "e36d65b3"} {
		got := readAll(t, fixture(t, name))
		equal(t, name, []any{got.last.SubAgent, got.last.Session[:8], len(got.list) - len(got.texts(DelegatedCall)), len(got.texts(Report))}, []any{true, parent, 1, 1})
	}
}

func TestToolKeysMatchHooks(t *testing.T) {
	keys := map[string]bool{}
	for _, path := range fixtures(t) {
		for _, e := range readAll(t, path).list {
			keys[e.Key] = true
		}
	}
	checked := 0
	for _, path := range must(filepath.Glob("testdata/*/*/hook-payloads/*")) {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			payload := gjson.Get(line, "payload")
			// Qwen Code's tool_use_id is in no transcript, and Copilot CLI gives no id.
			callID := cmp.Or(payload.Get("tool_call_id").Str, payload.Get("tool_use_id").Str)
			if payload.Get("hook_event_name").Str == "PostToolUse" && !strings.Contains(path, "copilot") && !payload.Get("agent_id").Exists() {
				checked++
				equal(t, payload.Raw, keys["tool:"+callID], true)
			}
		}
	}
	if checked == 0 {
		t.Error("no tool payloads were found")
	}
}

type labelled struct {
	File, Agent, Client string
	Session             string            `json:"session_id"`
	Count               *int              `json:"human_messages"`
	Prompts             []string          `json:"prompts"`
	Needle              string            `json:"needle_text"`
	Typed               []string          `json:"human_prompts"`
	Differently         map[string]string `json:"stored_differently"`
}

func TestReferenceTranscripts(t *testing.T) {
	dir := testenv.Reference(t, "transcripts")
	var public []labelled
	var recorded struct{ Transcripts []labelled }
	for name, into := range map[string]any{"public/manifest.json": &public, "recorded/expected.json": &recorded} {
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, name))), into); err != nil {
			t.Fatal(err)
		}
	}
	for folder, files := range map[string][]labelled{"public": public, "recorded": recorded.Transcripts} {
		for _, want := range files {
			t.Run(want.File, func(t *testing.T) { checkLabelled(t, filepath.Join(dir, folder, want.File), want) })
		}
	}
}

func checkLabelled(t *testing.T, path string, want labelled) {
	got := readAll(t, path)
	agent, _, _ := strings.Cut(want.Agent+want.Client, "-")
	equal(t, "agent", got.last.Agent, agent)
	equal(t, "unrecognised", got.last.Unrecognised, false)
	equal(t, "skipped", got.last.Skipped, 0)
	if want.Session != "" && (agent != "codex" || !got.last.SubAgent) {
		equal(t, "session", got.last.Session, want.Session)
	}
	prompts := got.texts(Prompt)
	if want.Count != nil {
		equal(t, "human messages", len(prompts), *want.Count)
	}
	for i, start := range want.Prompts {
		if i < len(prompts) && !strings.HasPrefix(prompts[i], start) {
			t.Errorf("prompt %d is %.60q, want %q", i, prompts[i], start)
		}
	}
	for _, typed := range want.Typed {
		if want.Differently[typed] == "" && !slices.Contains(prompts, typed) {
			t.Errorf("no prompt is %q", typed)
		}
	}
	if want.Needle != "" && !slices.ContainsFunc(got.list, func(r *row) bool { return strings.Contains(r.Text, want.Needle) }) {
		t.Errorf("no entry has %q", want.Needle)
	}
}
