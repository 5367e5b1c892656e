package world

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Object is a JSON object.
type Object = map[string]any

// Shape is a way in which an agent writes its transcripts.
type Shape int

// The shapes that a Transcript can have.
const (
	Claude Shape = iota
	// Codex records messages as completed items, and CodexLegacy as events.
	Codex
	CodexLegacy
)

// Transcript composes a session the way its agent does. Most methods only
// return lines, so that a test can cut or reorder them before Append.
type Transcript struct {
	Shape                 Shape
	ID, Path, Cwd, Branch string
	// Remote is the address that Codex records for the repository.
	Remote string
	// Clock is the time of the latest record, and gains a second with each.
	Clock time.Time

	records int
	parent  any
	opened  bool
}

var notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)

// Transcript plans a session in the agent's default folder. All its IDs derive
// from name.
func (w *World) Transcript(shape Shape, name, cwd string) *Transcript {
	t := &Transcript{Shape: shape, ID: uuid(name), Cwd: cwd, Branch: "main", Clock: time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)}
	if shape == Claude {
		t.Path = filepath.Join(w.UserHome, ".claude", "projects", notAlphanumeric.ReplaceAllString(cwd, "-"), t.ID+".jsonl")
	} else {
		t.Path = filepath.Join(w.UserHome, ".codex", "sessions", "2025", "03", "14", "rollout-2025-03-14T09-00-00-"+t.ID+".jsonl")
	}
	return t
}

// Agent returns the name of the agent that has this shape.
func (t *Transcript) Agent() string {
	if t.Shape == Claude {
		return "claude"
	}
	return "codex"
}

// Append adds text to the file in one write.
func (t *Transcript) Append(text ...string) error {
	if err := os.MkdirAll(filepath.Dir(t.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(t.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(text, ""))
	return errors.Join(err, file.Close())
}

// Payload returns what the agent sends to a hook of this session.
func (t *Transcript) Payload(event string, fields Object) Object {
	payload := Object{"hook_event_name": event, "session_id": t.ID, "transcript_path": t.Path, "cwd": t.Cwd}
	maps.Copy(payload, fields)
	return payload
}

// Exchange returns a prompt and its reply.
func (t *Transcript) Exchange(prompt, reply string) string {
	return t.Prompt(prompt) + t.Reply(reply)
}

// Prompt returns the lines of a typed prompt.
func (t *Transcript) Prompt(text string) string {
	if t.Shape == Claude {
		return t.User(text, Object{"origin": Object{"kind": "human"}})
	}
	return t.codexMirror("user", "input_text", text) + t.codexMessage("user_message", "UserMessage", "text", text)
}

// Reply returns the lines of a reply.
func (t *Transcript) Reply(text string) string {
	if t.Shape == Claude {
		return t.assistant(Object{"type": "text", "text": text})
	}
	return t.codexMessage("agent_message", "AgentMessage", "Text", text) + t.codexMirror("assistant", "output_text", text)
}

// Command returns the lines of a shell command and its output.
func (t *Transcript) Command(command, output string) string {
	id := "call_" + t.nextID()
	switch t.Shape {
	case Claude:
		return t.assistant(Object{"type": "tool_use", "id": id, "name": "Bash", "input": Object{"command": command}}) +
			t.User([]Object{{"type": "tool_result", "tool_use_id": id, "content": output}}, nil)
	case Codex:
		return t.codexItem(Object{
			"type": "CommandExecution", "id": id, "command": []string{"/bin/bash", "-lc", command},
			"status": "completed", "stdout": output, "aggregated_output": output, "exit_code": 0,
		})
	}
	return t.codex("response_item", Object{"type": "function_call", "name": "exec_command", "call_id": id, "arguments": encode(Object{"cmd": command})}) +
		t.codex("response_item", Object{"type": "function_call_output", "call_id": id, "output": "Process exited with code 0\nOutput:\n" + output})
}

// Mark returns a function that rewinds a Claude Code session to where it is now.
func (t *Transcript) Mark() (rewind func()) {
	parent := t.parent
	return func() { t.parent = parent }
}

// Event returns the line of one of Codex's events.
func (t *Transcript) Event(payload Object) string { return t.codex("event_msg", payload) }

// Header returns the first line of a Codex file, with more fields than the usual one.
func (t *Transcript) Header(fields Object) string {
	t.opened = true
	version := map[Shape]string{Codex: "0.177.3", CodexLegacy: "0.118.0"}[t.Shape]
	git := Object{"branch": t.Branch}
	if t.Remote != "" {
		git["repository_url"] = t.Remote
	}
	header := Object{"id": t.ID, "timestamp": t.Clock, "cwd": t.Cwd, "cli_version": version, "source": "cli", "git": git}
	maps.Copy(header, fields)
	return t.codex("session_meta", header)
}

// User returns a Claude Code record in the user's role, whoever wrote it.
func (t *Transcript) User(content any, fields Object) string {
	record := Object{"message": Object{"role": "user", "content": content}}
	maps.Copy(record, fields)
	return t.Record("user", record)
}

// Record returns a line of any type, with the fields that all lines have.
func (t *Transcript) Record(kind string, fields Object) string {
	header := ""
	if t.Shape != Claude && !t.opened {
		header = t.Header(nil)
	}
	t.Clock = t.Clock.Add(time.Second)
	record := Object{"type": kind, "timestamp": t.Clock}
	if t.Shape == Claude {
		id := t.nextID()
		maps.Copy(record, Object{"uuid": id, "parentUuid": t.parent, "isSidechain": false, "sessionId": t.ID, "cwd": t.Cwd, "version": "2.1.358", "gitBranch": t.Branch})
		t.parent = id
	}
	maps.Copy(record, fields)
	return header + encode(record) + "\n"
}

func (t *Transcript) assistant(block Object) string {
	return t.Record("assistant", Object{"message": Object{"id": "msg_" + t.nextID(), "role": "assistant", "content": []Object{block}}})
}

func (t *Transcript) codex(kind string, payload Object) string {
	return t.Record(kind, Object{"payload": payload})
}

func (t *Transcript) codexItem(item Object) string {
	return t.codex("event_msg", Object{"type": "item_completed", "thread_id": t.ID, "item": item})
}

func (t *Transcript) codexMessage(event, item, block, text string) string {
	if t.Shape == CodexLegacy {
		return t.codex("event_msg", Object{"type": event, "message": text})
	}
	return t.codexItem(Object{"type": item, "id": t.nextID(), "content": []Object{{"type": block, "text": text}}})
}

func (t *Transcript) codexMirror(role, block, text string) string {
	return t.codex("response_item", Object{"type": "message", "role": role, "content": []Object{{"type": block, "text": text}}})
}

func (t *Transcript) nextID() string {
	t.records++
	return uuid(fmt.Sprint(t.ID, " ", t.records))
}

func uuid(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// encode leaves angle brackets unescaped, as the agents do.
func encode(object Object) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
