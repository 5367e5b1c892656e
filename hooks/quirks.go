package hooks

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// quirks correct an event for what is unusual in an agent's payloads. Each
// returns false if the event should be dropped.
var quirks = map[string]func(payload, *rpc.Event) bool{
	agent.Claude:  adjustClaude,
	agent.Generic: adjustClaude,
	agent.Codex:   adjustCodex,
	agent.Gemini:  adjustGemini,
	agent.Qwen:    adjustQwen,
	agent.Cursor:  adjustCursor,
}

func adjustClaude(_ payload, event *rpc.Event) bool {
	return !strings.HasPrefix(event.Prompt, "<task-notification>")
}

// A review's events have no agent_id, and only their file tells them from the
// parent's.
func adjustCodex(_ payload, event *rpc.Event) bool {
	if !event.SubAgent && !strings.Contains(filepath.Base(event.TranscriptPath), event.SessionID) {
		event.SubAgent = isCodexSubAgent(event.TranscriptPath)
	}
	return true
}

func isCodexSubAgent(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header struct {
		Payload struct {
			Source struct{ Subagent any }
		}
	}
	// The source of any other session is a string, which fails to decode.
	return json.NewDecoder(io.LimitReader(file, 1<<20)).Decode(&header) == nil && header.Payload.Source.Subagent != nil
}

func adjustGemini(p payload, event *rpc.Event) bool {
	if event.Name == rpc.EventStop {
		event.Prompt = plain.Head(p.text("prompt"), maxPromptBytes)
	}
	// Headless, the context from the session's start is put before the prompt.
	for strings.HasPrefix(event.Prompt, "<hook_context>") {
		_, rest, _ := strings.Cut(event.Prompt, "</hook_context>")
		event.Prompt = strings.TrimSpace(rest)
	}
	event.Prompt, _, _ = strings.Cut(event.Prompt, "\n--- Content from referenced files ---")
	// The automatic one comes with every model request, compressing or not.
	return event.Name != rpc.EventPreCompact || p.text("trigger") != "auto"
}

// The prompt hook also fires after tool results. Releases that number their
// prompts mark the typed ones with submitted_prompt.
func adjustQwen(p payload, event *rpc.Event) bool {
	if event.Name != rpc.EventPrompt {
		return true
	}
	if p["prompt_id"] != nil || p["submitted_prompt"] != nil {
		event.Prompt = plain.Head(p.text("submitted_prompt"), maxPromptBytes)
	}
	return event.Prompt != ""
}

// A follow-up would restart a turn that the user has just aborted.
func adjustCursor(p payload, event *rpc.Event) bool {
	if event.Tool != nil {
		event.Tool.ID = "" // its transcripts are not known to have the same
	}
	if event.Name == rpc.EventStop {
		event.Continued = event.Continued || p.flag("loop_count")
		event.Passive = event.Passive || p.text("status") == "aborted" || p.text("status") == "error"
	}
	return true
}
