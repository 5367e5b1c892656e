package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
)

type object = map[string]any

// transcript is a session's file, in its agent's own format and folder.
type transcript struct {
	agent, id, path, dir, branch string

	clock   func() time.Time
	add     func(turn)
	pending []object
}

func newTranscript(user, dir string, s session, clock func() time.Time) (*transcript, error) {
	t := &transcript{agent: s.Agent, id: uuid.NewString(), dir: dir, branch: s.Branch, clock: clock}
	switch s.Agent {
	case "claude":
		t.add = t.addClaude
		t.path = filepath.Join(user, ".claude", "projects", s.Project, t.id+".jsonl")
	case "codex":
		t.add = t.addCodex
		t.path = filepath.Join(user, ".codex", "sessions", "rollout-"+t.id+".jsonl")
		t.codex("session_meta", object{"id": t.id, "cwd": dir, "source": "cli", "git": object{"branch": s.Branch}})
	case "gemini":
		t.add = t.addGemini
		t.path = filepath.Join(user, ".gemini", "tmp", s.Project, "chats", "session-"+t.id+".jsonl")
		t.record(object{"sessionId": t.id, "projectHash": s.Project, "startTime": clock(), "directories": []string{dir}})
	default:
		return nil, fmt.Errorf("the history has an unknown agent, %q", s.Agent)
	}
	return t, os.MkdirAll(filepath.Dir(t.path), 0o700)
}

func (t *transcript) record(fields object) {
	fields["timestamp"] = t.clock()
	t.pending = append(t.pending, fields)
}

func (t *transcript) flush() error {
	file, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	for _, record := range t.pending {
		err = errors.Join(err, json.NewEncoder(file).Encode(record))
	}
	t.pending = nil
	return errors.Join(err, file.Close())
}

func (t *transcript) addClaude(turn turn) {
	message := func(role string, block object) {
		t.record(object{
			"type": role, "uuid": uuid.NewString(), "sessionId": t.id, "cwd": t.dir, "gitBranch": t.branch,
			"message": object{"id": uuid.NewString(), "role": role, "content": []object{block}},
		})
	}
	message("user", object{"type": "text", "text": turn.Prompt})
	for _, tool := range turn.Tools {
		id := uuid.NewString()
		name, input := t.call(tool, "Bash", "Edit")
		message("assistant", object{"type": "tool_use", "id": id, "name": name, "input": input})
		message("user", object{"type": "tool_result", "tool_use_id": id, "content": tool.Output, "is_error": tool.Failed})
	}
	message("assistant", object{"type": "text", "text": turn.Reply})
}

func (t *transcript) call(tool tool, run, edit string) (name string, input object) {
	if tool.Edit != "" {
		return edit, object{"file_path": filepath.Join(t.dir, tool.Edit)}
	}
	return run, object{"command": tool.Run}
}

func (t *transcript) codex(kind string, payload object) {
	t.record(object{"type": kind, "payload": payload})
}

func (t *transcript) addCodex(turn turn) {
	t.codex("event_msg", object{"type": "user_message", "message": turn.Prompt})
	for _, tool := range turn.Tools {
		event := object{"type": "exec_command_end", "call_id": uuid.NewString(), "command": []string{"bash", "-lc", tool.Run}, "stdout": tool.Output}
		if tool.Edit != "" {
			event["type"], event["changes"] = "patch_apply_end", object{filepath.Join(t.dir, tool.Edit): object{"type": "update"}}
		}
		if tool.Failed {
			event["status"] = "failed"
		}
		t.codex("event_msg", event)
	}
	t.codex("event_msg", object{"type": "agent_message", "message": turn.Reply})
}

func (t *transcript) addGemini(turn turn) {
	t.record(object{"type": "user", "id": uuid.NewString(), "content": []object{{"text": turn.Prompt}}})
	for _, tool := range turn.Tools {
		id := uuid.NewString()
		status := "success"
		if tool.Failed {
			status = "error"
		}
		name, args := t.call(tool, "run_shell_command", "replace")
		result := object{"functionResponse": object{"id": id, "name": name, "response": object{"output": tool.Output}}}
		t.record(object{"type": "gemini", "id": uuid.NewString(), "model": "demo", "content": "", "toolCalls": []object{
			{"id": id, "name": name, "args": args, "status": status, "result": []object{result}},
		}})
	}
	t.record(object{"type": "gemini", "id": uuid.NewString(), "model": "demo", "content": turn.Reply})
}
