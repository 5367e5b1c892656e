package hooks

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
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
	agent.Copilot: adjustVSCode,
	agent.Cursor:  adjustCursor,
}

func adjustClaude(p payload, event *rpc.Event) bool {
	return adjustVSCode(p, event) && !strings.HasPrefix(event.Prompt, "<task-notification>")
}

// VS Code runs Claude Code's and Copilot CLI's hooks, and names a second record of the
// chat. That would count beside the first, which only a remote window keeps elsewhere.
func adjustVSCode(_ payload, event *rpc.Event) bool {
	storage, name, found := strings.Cut(filepath.ToSlash(event.TranscriptPath), "/GitHub.copilot-chat/transcripts/")
	if found && disk.Exists(filepath.Join(storage, "workspace.json")) {
		event.TranscriptPath = filepath.Join(storage, "chatSessions", name)
	}
	return true
}

// A review's events have no agent_id, and only their file tells them from the
// parent's.
func adjustCodex(_ payload, event *rpc.Event) bool {
	if !event.SubAgent && !strings.Contains(filepath.Base(event.TranscriptPath), event.SessionID) {
		event.SubAgent = isCodexSubAgent(event.TranscriptPath)
	}
	return true
}

func adjustGemini(p payload, event *rpc.Event) bool {
	if event.Name == rpc.EventStop {
		event.Prompt = plain.Head(p.text("prompt"), maxPromptBytes)
	}
	// Headless, the context from the session's start is put before the prompt.
	event.Prompt = typedPart(event.Prompt, "hook_context")
	// The automatic one comes with every model request, compressing or not.
	return event.Name != rpc.EventPreCompact || p.text("trigger") != "auto"
}

// The field prompt has what the model gets, and is empty when the hook fires after
// tool results. The field submitted_prompt has what was typed, but with a placeholder
// for each large paste, and editors leave it out.
func adjustQwen(p payload, event *rpc.Event) bool {
	if event.Name != rpc.EventPrompt {
		return true
	}
	event.Prompt = typedPart(event.Prompt, "system-reminder")
	if typed := p.text("submitted_prompt"); typed != "" && (event.Prompt == "" || !strings.Contains(typed, "[Pasted Content ")) {
		event.Prompt = plain.Head(typed, maxPromptBytes)
	}
	return event.Prompt != ""
}

// typedPart removes what Gemini CLI and Qwen Code add to a prompt: elements with
// that tag before it, and the files that it names after it.
func typedPart(prompt, tag string) string {
	for strings.HasPrefix(prompt, "<"+tag+">") {
		_, rest, _ := strings.Cut(prompt, "</"+tag+">")
		prompt = strings.TrimSpace(rest)
	}
	prompt, _, _ = strings.Cut(prompt, "\n--- Content from referenced files ---")
	return prompt
}

// A follow-up would restart a turn that the user has just aborted.
func adjustCursor(p payload, event *rpc.Event) bool {
	if event.Tool != nil {
		event.Tool.ID = "" // its transcripts are not known to have the same
		// A result is an object written as a string.
		var result payload
		decoder := json.NewDecoder(strings.NewReader(p.text("tool_output")))
		if decoder.UseNumber(); decoder.Decode(&result) == nil && !event.Tool.Failed {
			output, failed := objectOutput(result)
			event.Tool.Output, event.Tool.Failed = clip(output), failed
		}
	}
	if event.Name == rpc.EventStop {
		event.Continued = event.Continued || p.flag("loop_count")
		event.Passive = event.Passive || p.text("status") == "aborted" || p.text("status") == "error"
	}
	return true
}
