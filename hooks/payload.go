package hooks

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const (
	maxPayloadBytes = 64 << 20
	maxPromptBytes  = 256 << 10
)

// A payload is decoded loosely: a field of the wrong type counts as absent.
type payload map[string]any

// readPayload returns as soon as the JSON is complete, since some agents leave
// stdin open.
func readPayload(stdin io.Reader) (payload, error) {
	// Windows PowerShell can pipe UTF-16.
	text := transform.NewReader(io.LimitReader(stdin, maxPayloadBytes), unicode.BOMOverride(transform.Nop))
	reader := bufio.NewReaderSize(text, 64<<10)
	if start, _ := reader.Peek(3); string(start) == "\ufeff" { // some tools add a second byte order mark
		_, _ = reader.Discard(3)
	}
	var p payload
	decoder := json.NewDecoder(&clipper{source: reader})
	decoder.UseNumber()
	err := decoder.Decode(&p)
	return p, err
}

// text returns the first of the fields that has any.
func (p payload) text(keys ...string) string {
	for _, key := range keys {
		if text, _ := p[key].(string); text != "" {
			return text
		}
	}
	return ""
}

// flag takes any spelling of true, because a missed stop_hook_active risks a loop.
func (p payload) flag(key string) bool {
	switch value := p[key].(type) {
	case bool:
		return value
	case string:
		return strings.EqualFold(value, "true") || value == "1"
	case json.Number:
		return value != "0"
	}
	return false
}

func (p payload) event(name, agent string, env environment) rpc.Event {
	event := rpc.Event{
		Name:      name,
		Agent:     agent,
		SessionID: p.text("session_id", "conversation_id", "sessionId"),
		Turn:      p.text("prompt_id", "turn_id", "generation_id"),
		SubAgent:  p.text("agent_id") != "",
		Cwd:       p.cwd(env),
		Settings:  config.Overrides(env),
	}
	if path := p.text("transcript_path", "transcriptPath"); path != "" {
		event.TranscriptPath = env.absolute(path)
	}
	switch name {
	case rpc.EventSessionStart:
		event.Source = p.text("source")
		if event.Source == "new" {
			event.Source = "startup"
		}
	case rpc.EventPrompt:
		event.Prompt = plain.Head(p.text("prompt"), maxPromptBytes)
	case rpc.EventStop:
		event.Continued = p.flag("stop_hook_active") || p.flag("stopHookActive")
		event.Reply = plain.Head(p.text("last_assistant_message", "prompt_response"), maxPromptBytes)
	case rpc.EventToolStart, rpc.EventToolEnd:
		event.Tool = p.tool()
	}
	return event
}

func (p payload) cwd(env environment) string {
	candidates := []any{p["cwd"]}
	if roots, ok := p["workspace_roots"].([]any); ok {
		candidates = append(candidates, roots...)
	}
	candidates = append(candidates, p["workspace_roots"],
		env.get("CLAUDE_PROJECT_DIR"), env.get("GEMINI_PROJECT_DIR"), env.get("DEVIN_PROJECT_DIR"))
	for _, candidate := range candidates {
		if dir, _ := candidate.(string); dir != "" {
			return env.absolute(dir)
		}
	}
	if dir, err := os.Getwd(); err == nil {
		return dir
	}
	// A deleted folder still names a project, and the shell remembers it.
	return env.absolute(env.get("PWD"))
}

// An environment is a list of KEY=value, in which the last of a key wins.
type environment []string

func (e environment) get(key string) string {
	for i := len(e) - 1; i >= 0; i-- {
		if name, value, _ := strings.Cut(e[i], "="); name == key {
			return value
		}
	}
	return ""
}

// absolute expands a leading "~" by this environment, not the process's. It
// returns "" for a path that cannot be resolved.
func (e environment) absolute(path string) string {
	variable := "HOME"
	if runtime.GOOS == "windows" {
		variable, path = "USERPROFILE", withoutSlashBeforeDrive(path)
	}
	path = paths.ExpandTo(e.get(variable), path)
	if paths.HasTilde(path) {
		return ""
	}
	path, _ = filepath.Abs(path)
	return path
}

// withoutSlashBeforeDrive turns "/c:/work", which is how Cursor names a folder on Windows, into "C:/work".
func withoutSlashBeforeDrive(path string) string {
	if len(path) < 3 || path[0] != '/' || path[2] != ':' {
		return path
	}
	return strings.ToUpper(path[1:2]) + path[2:]
}
