package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/hooks"
	"aforesaid/internal/testenv/world"
)

// The payloads come first, with no file at the paths that they name, and the
// transcripts afterwards. The record must end as if there had been no hooks.
func TestRecordedPayloadsAloneAndThenTheirTranscripts(t *testing.T) {
	for _, c := range []struct {
		agent, dir    string
		humans, calls int
	}{
		{"claude", "claude-code/2.1.92", 9, 5}, {"codex", "codex/0.118.0", 8, 3},
		{"gemini", "gemini-cli", 19, 9}, {"qwen", "qwen-code", 4, 2}, {"copilot", "copilot-cli", 4, 2},
	} {
		t.Run(c.agent, func(t *testing.T) {
			root, logs := recordings(t, c.dir, ".ndjson")
			_, transcripts := recordings(t, c.dir, ".jsonl")
			u, plain := newUser(t), newUser(t)
			u.must(u.Configure("save_mode = 'off'\nauto_recall = false"))
			u.must(u.Start())
			paths := map[string]string{}
			for line := range strings.Lines(string(u.read(filepath.Join(root, logs[0])))) {
				var record struct{ Payload object }
				u.must(json.Unmarshal([]byte(line), &record))
				if path, ok := record.Payload["transcript_path"].(string); ok {
					paths[filepath.Base(path)] = filepath.Join(u.UserHome, "profile", filepath.Base(filepath.Dir(path)), filepath.Base(path))
					record.Payload["transcript_path"] = paths[filepath.Base(path)]
				}
				input, _ := json.Marshal(record.Payload)
				// An event that is too late is spooled.
				_ = hooks.Run(t.Context(), hooks.Options{Args: []string{"--agent", c.agent}, Stdin: strings.NewReader(string(input)), Stdout: new(strings.Builder), Environ: u.Env})
			}
			status, humans := u.sync(), 0
			for _, session := range u.sessions() {
				humans += session.HumanMessages
			}
			if humans != c.humans || status.Observations != c.calls {
				t.Errorf("the payloads gave %d messages and %d calls, want %d and %d", humans, status.Observations, c.humans, c.calls)
			}
			if text := u.exchangeWith("the migration check"); !strings.Contains(text, "0001.sql: No such file") {
				t.Errorf("the failed command is not in\n%s", text)
			}

			plain.must(plain.Start())
			for _, name := range transcripts {
				if path := paths[filepath.Base(name)]; path != "" {
					content := u.read(filepath.Join(root, name))
					u.must(world.WriteFile(path, content))
					plain.run(0, "ingest", plain.write(filepath.Join("profile", filepath.Base(filepath.Dir(path)), filepath.Base(path)), string(content)))
				}
			}
			if got, want := u.exchangeWith("the migration check"), plain.exchangeWith("the migration check"); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			totals := plain.sync()
			u.wantTotals(totals.Sessions, totals.Exchanges, totals.Observations)
		})
	}
}
