package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// standIn serves the user's home with handle in place of the daemon.
func (u *user) standIn(handle func(rpc.Event) (rpc.EventResult, error)) (stop func()) {
	u.t.Helper()
	u.must(os.MkdirAll(u.Home, 0o700))
	server, err := rpc.Listen(u.Home)
	u.must(err)
	rpc.HookEvent.Handle(server, func(_ context.Context, event rpc.Event) (rpc.EventResult, error) { return handle(event) })
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- server.Serve(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); u.must(<-served); u.must(server.Close()) })
	u.t.Cleanup(stop)
	return stop
}

func (u *user) stub(payload string, args ...string) string {
	u.t.Helper()
	cmd := exec.Command(u.Hook, args...)
	cmd.Env, cmd.Dir, cmd.Stdin = u.Env, u.Dir, strings.NewReader(payload)
	output, err := cmd.CombinedOutput()
	u.must(err)
	return strings.TrimSpace(string(output))
}

func TestEachDialectHasItsEnvelopeAndIgnoresItsNoise(t *testing.T) {
	u := newUser(t)
	u.standIn(func(event rpc.Event) (rpc.EventResult, error) {
		return rpc.EventResult{Context: event.Agent + "/" + event.SessionID + "/" + event.Prompt, SaveRequest: event.Agent}, nil
	})
	review := filepath.Join(u.UserHome, "rollout-child.jsonl")
	u.must(world.WriteFile(review, []byte(`{"type":"session_meta","payload":{"source":{"subagent":"review"}}}`+"\n")))
	review = filepath.ToSlash(review)
	nested := func(event, text string) string {
		return fmt.Sprintf(`{"hookSpecificOutput":{"hookEventName":%q,"additionalContext":%q}}`, event, text)
	}
	block := func(agent string) string { return `{"decision":"block","reason":"` + agent + `"}` }
	const request = `"prompt":"` + ownoutput.SavePrefix + ` Save."`

	for _, c := range []struct{ flags, event, fields, want string }{
		{"gemini", "BeforeAgent", `"prompt":"<hook_context>old</hook_context>\n\nwhy @a\n--- Content from referenced files ---\nx"`, nested("BeforeAgent", "gemini//why @a")},
		{"gemini", "SessionStart", `"session_id":"s"`, nested("SessionStart", "gemini/s/")},
		{"gemini", "AfterAgent", request, block("gemini")},
		{"gemini", "BeforeAgent", request, ""},
		{"qwen", "UserPromptSubmit", `"prompt":"expanded","submitted_prompt":"why"`, nested("UserPromptSubmit", "qwen//why")},
		{"qwen", "UserPromptSubmit", `"prompt":""`, ""},
		{"qwen", "UserPromptSubmit", `"prompt":"fix long\ntrace","submitted_prompt":"fix [Pasted Content 1200 chars] #2"`, nested("UserPromptSubmit", "qwen//fix long\ntrace")},
		{"qwen", "UserPromptSubmit", `"prompt_id":"1","prompt":"from an editor"`, nested("UserPromptSubmit", "qwen//from an editor")},
		{"qwen", "UserPromptSubmit", `"prompt_id":"1","prompt":"<system-reminder>Plan first.</system-reminder>"`, ""},
		{"qwen", "UserPromptSubmit", `"prompt_id":"1",` + request, ""},
		{"copilot", "UserPromptSubmit", `"prompt":"why"`, `{"additionalContext":"copilot//why"}`},
		{"copilot", "UserPromptSubmit", request, ""},
		{"copilot --event userPromptSubmitted", "", `"sessionId":"s","prompt":"why"`, `{"additionalContext":"copilot/s/why"}`},
		{"copilot --event agentStop", "", `"sessionId":"s"`, block("copilot")},
		{"claude", "UserPromptSubmit", `"timestamp":"2026-01-01T00:00:00Z","prompt":"why"`, `{"additionalContext":"copilot//why"}`},
		{"claude", "UserPromptSubmit", `"prompt":"<task-notification>done"`, ""},
		{"claude", "stop", `"cursor_version":"3.1","loop_count":0`, `{"followup_message":"cursor"}`},
		{"cursor", "sessionStart", `"conversation_id":"c"`, `{"additional_context":"cursor/c/"}`},
		{"cursor", "beforeSubmitPrompt", `"prompt":"why"`, `{"additional_context":"cursor//why","continue":true}`},
		{"cursor --failures", "postToolUseFailure", `"tool_name":"Shell","error_message":"no tally"`, `{"additional_context":"cursor//"}`},
		{"cursor", "stop", `"status":"completed","loop_count":1`, ""},
		{"cursor", "stop", `"status":"aborted"`, ""},
		{"codex", "Stop", `"session_id":"parent","agent_id":"child"`, ""},
		{"codex", "UserPromptSubmit", `"session_id":"parent","prompt":"why","transcript_path":"` + review + `"`, ""},
		{"codex", "Stop", `"session_id":"parent","transcript_path":"` + review + `.other"`, block("codex")},
		{"pi", "Stop", `"session_id":"s"`, block("pi")},
	} {
		payload := fmt.Sprintf(`{"hook_event_name":%q,%s}`, c.event, c.fields)
		var got string
		for try := 0; got == "" && (try < 2 || try < 40 && c.want != ""); try++ {
			got = u.stub(payload, strings.Fields("--agent "+c.flags)...)
		}
		if got != c.want {
			t.Errorf("%s, %s:\n got %s\nwant %s", c.flags, payload, got, c.want)
		}
	}
}

func TestSubAgentStopLeavesTheSaveDue(t *testing.T) {
	inTime(t, func(u *user) error {
		tr := u.Transcript(world.Codex, "parent", u.project())
		u.must(tr.Append(exchanges(tr, 1, 15)))
		u.sync()
		if u.hook("codex", tr.Payload("Stop", object{"agent_id": "child"})) != (answer{}) || !u.stop(tr, false).asksToSave() {
			return fmt.Errorf("only the parent's stop must ask")
		}
		return nil
	})
}

func TestRecordedPayloadsOfOtherAgentsReplay(t *testing.T) {
	for _, c := range []struct {
		agent, dir string
		humans     int
	}{{"gemini", "gemini-cli", 18}, {"qwen", "qwen-code", 4}, {"copilot", "copilot-cli", 4}} {
		t.Run(c.agent, func(t *testing.T) {
			root, logs := recordings(t, c.dir, ".ndjson")
			_, transcripts := recordings(t, c.dir, ".jsonl")
			inTime(t, func(u *user) error { return u.replayDialect(c.agent, root, logs[0], transcripts, c.humans) })
		})
	}
}

// replayDialect wants one save request for every second message, a recalled
// fact in the agent's own envelope, and otherwise frames or silence.
func (u *user) replayDialect(agent, root, log string, transcripts []string, humans int) error {
	u.must(u.Configure("save_interval = 2"))
	u.plant("Why does Round lose a cent on 10.5, and what does ledger.go do briefly?", "Round in ledger.go truncates cents; zqplanted.")
	var id string
	var written, savedAt, recalled int
	var file world.Transcript
	var lines []string
	for line := range strings.Lines(string(u.read(filepath.Join(root, log)))) {
		var record struct {
			Lines   any    `json:"transcript_lines"` // a number, if the file could be read
			Payload object `json:"payload"`
		}
		u.must(json.Unmarshal([]byte(line), &record))
		payload := record.Payload
		onDisk, _ := record.Lines.(float64)
		id, payload["cwd"] = fmt.Sprint(payload["session_id"]), u.project()
		if path, ok := payload["transcript_path"].(string); ok {
			path = filepath.Join(u.UserHome, strings.TrimPrefix(path, "/home/dev"))
			payload["transcript_path"] = path
			i := slices.IndexFunc(transcripts, func(name string) bool { return filepath.Base(name) == filepath.Base(path) })
			if i >= 0 && int(onDisk) > written {
				file.Path, lines = path, slices.Collect(strings.Lines(string(u.read(filepath.Join(root, transcripts[i])))))
				u.must(file.Append(lines[written:int(onDisk)]...))
				written = int(onDisk)
			}
		}
		event, result := payload["hook_event_name"], u.RunHook(agent, payload)
		var a struct {
			answer
			Flat string `json:"additionalContext"`
		}
		if result.Code != 0 || result.Stderr != "" || result.Stdout != "" && json.Unmarshal([]byte(result.Stdout), &a) != nil {
			u.t.Fatalf("%s: %s", event, result)
		}
		if result.Stdout == "" && result.Elapsed.Milliseconds() > 150 {
			u.late++
		}
		prompt, _ := payload["prompt"].(string)
		switch {
		case event == "Stop" || event == "AfterAgent":
			u.sync()
			count := u.session(id).HumanMessages
			due := payload["stop_hook_active"] == false && count-savedAt >= 2
			if a.asksToSave() != due {
				return fmt.Errorf("at message %d, last saved at %d: %s", count, savedAt, result)
			}
			if due {
				savedAt = count
			}
		case result.Stdout == "":
		case event != "SessionStart" && (prompt == "" || ownoutput.IsSaveRequest(prompt)), (a.Flat != "") != (agent == "copilot"):
			u.t.Errorf("%s: %s", line, result)
		default:
			checkFrame(u.t, a.Flat+a.Specific.Context)
			recalled++
		}
	}
	u.must(file.Append(lines[written:]...))
	status := u.sync()
	if got := u.session(id); got.Agent != agent || got.HumanMessages != humans || savedAt == 0 || recalled == 0 || len(status.Warnings) > 0 {
		return fmt.Errorf("%+v, last saved at %d, %d recalls, warnings %q", got, savedAt, recalled, status.Warnings)
	}
	return nil
}
