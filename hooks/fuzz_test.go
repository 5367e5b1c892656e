package hooks

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"aforesaid/internal/agent"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

func FuzzPayload(f *testing.F) {
	recorded, _ := filepath.Glob("../transcript/testdata/*/*/hook-payloads/session.ndjson")
	for i, path := range recorded {
		lines, _ := os.ReadFile(path)
		for line := range bytes.Lines(lines) {
			f.Add(uint8(i), line)
		}
	}
	for i, seed := range []string{
		`{"hook_event_name":"Stop","stop_hook_active":"TRUE","transcript_path":"~/a.jsonl","cwd":"."}`,
		"\xff\xfe{\x00}\x00",
		`{"hook_event_name":"BeforeAgent","prompt":"` + ownoutput.SavePrefix + ` x\nand more"}`,
		`{"hook_event_name":"UserPromptSubmit","prompt":"a","agent_id":"b","workspace_roots":[1,"/w"]}`,
		`{"hook_event_name":"stop","cursor_version":"1","loop_count":1,"status":"completed"}`,
	} {
		f.Add(uint8(i), []byte(seed))
	}
	home := f.TempDir()
	eager := rpc.EventResult{Context: "context", SaveRequest: "save"}
	f.Fuzz(func(t *testing.T, which uint8, input []byte) {
		c, err := readCall(Options{
			Args:  []string{"--agent", agent.All[int(which)%len(agent.All)].Name},
			Stdin: bytes.NewReader(input), Environ: []string{"HOME=" + home, "USERPROFILE=" + home},
		})
		if err != nil || c.home != filepath.Join(home, ".aforesaid") {
			t.Fatalf("a payload chose the home %q: %v", c.home, err)
		}
		var plain payload
		decoder := json.NewDecoder(bytes.NewReader(input))
		if decoder.UseNumber(); json.Valid(input) && len(input) < clipHead && decoder.Decode(&plain) == nil {
			if read, err := readPayload(iotest.HalfReader(bytes.NewReader(input))); err != nil || !reflect.DeepEqual(read, plain) {
				t.Errorf("read as %v (%v), and by the standard library as %v", read, err, plain)
			}
		}
		if !c.wanted {
			return
		}
		event := c.event
		for _, path := range []string{event.Cwd, event.TranscriptPath} {
			if path != "" && !filepath.IsAbs(path) {
				t.Errorf("%q is not absolute", path)
			}
		}
		if len(event.Prompt) > maxPromptBytes || !utf8.ValidString(event.Prompt) {
			t.Errorf("the prompt is %q", event.Prompt)
		}
		// Whatever the daemon says, only a first stop is ever blocked.
		output, err := encode(c.dialect.reply(c.hookEvent, event, eager, c.env))
		if err != nil || len(output) > 0 && !json.Valid(output) {
			t.Fatalf("printed %q: %v", output, err)
		}
		var strict map[string]any
		again := json.Unmarshal(input, &strict) == nil && strict["stop_hook_active"] == true
		if bytes.Contains(output, []byte(`"save"`)) && (event.Name != rpc.EventStop || again) {
			t.Errorf("%s is blocked: %s", c.hookEvent, output)
		}
	})
}
