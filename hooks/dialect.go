package hooks

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"aforesaid/internal/echo"
	"aforesaid/rpc"
)

// A dialect is how one agent names its events and wants to be answered.
type dialect struct {
	agent string
	// events maps hook_event_name to the daemon's event.
	events map[string]string
	// addContext and requestSave build the replies. Agents reject a whole reply
	// for an unknown or empty key, so each has only what it needs.
	addContext  func(hookEvent, text string) any
	requestSave func(reason string) any
	// maxBytes stays under the size at which the agent cuts injected text.
	maxBytes int
	// adjust allows for the agent's quirks, and returns false for noise.
	adjust func(p payload, event *rpc.Event) bool
}

// usualCap suits the agents that cut at 10,000, and those whose cap is unknown.
const usualCap = 9500

var dialects = []dialect{
	{"claude", claudeEvents, nestedContext, blockDecision, usualCap, adjustClaude},
	{"codex", claudeEvents, nestedContext, blockDecision, usualCap, adjustCodex},
	{"gemini", geminiEvents, nestedContext, blockDecision, 100_000, adjustGemini},
	{"qwen", claudeEvents, nestedContext, blockDecision, usualCap, adjustQwen},
	{"copilot", copilotEvents, flatContext("additionalContext"), blockDecision, usualCap, nil},
	{"cursor", cursorEvents, flatContext("additional_context"), followUp, usualCap, adjustCursor},
	{"pi", claudeEvents, nestedContext, blockDecision, usualCap, nil},
	{"generic", claudeEvents, nestedContext, blockDecision, usualCap, adjustClaude},
}

var (
	claudeEvents = eventNames(nil, "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse PostToolUseFailure", "Stop StopFailure", "PreCompact", "SessionEnd")
	geminiEvents = eventNames(nil, "SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "PreCompress", "SessionEnd")
	// These two also take Claude Code's names.
	copilotEvents = eventNames(claudeEvents, "sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse postToolUseFailure", "agentStop", "preCompact", "sessionEnd")
	cursorEvents  = eventNames(claudeEvents, "sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse postToolUseFailure", "stop afterAgentResponse", "preCompact", "sessionEnd")
)

// eventNames takes an agent's names for each event, in the order of a session.
func eventNames(also map[string]string, names ...string) map[string]string {
	events := map[string]string{}
	for i, event := range []string{
		rpc.EventSessionStart, rpc.EventPrompt, rpc.EventToolStart, rpc.EventToolEnd, rpc.EventStop, rpc.EventPreCompact, rpc.EventSessionEnd,
	} {
		for name := range strings.FieldsSeq(names[i]) {
			events[name] = event
		}
	}
	maps.Copy(events, also)
	return events
}

// dialectOf goes by the payload where it contradicts the flag, because Cursor
// and Copilot CLI also run the hooks in Claude Code's settings.
func dialectOf(agent string, p payload) (dialect, error) {
	if agent == "claude" {
		path := p.text("transcript_path")
		switch {
		case p.text("cursor_version") != "":
			agent = "cursor"
		case p["timestamp"] != nil && (path == "" || filepath.Base(path) == "events.jsonl"):
			// Claude Code always names its transcript, and sends no time.
			agent = "copilot"
		}
	}
	for _, d := range dialects {
		if d.agent == agent {
			return d, nil
		}
	}
	return dialect{}, fmt.Errorf("unknown agent %.40q", agent)
}

// event translates a payload. It returns false if the daemon need not hear of it.
func (d dialect) event(hookEvent string, p payload, env environment) (rpc.Event, bool) {
	name, handled := d.events[hookEvent]
	if !handled {
		return rpc.Event{}, false
	}
	event := p.event(name, d.agent, env)
	switch {
	case hookEvent == "StopFailure": // its last message is the API's error
		event.Passive, event.Reply = true, ""
	case hookEvent == "afterAgentResponse":
		event.Passive, event.Reply = true, cut(p.text("text"), maxPromptBytes)
	case event.Tool != nil && strings.HasSuffix(hookEvent, "Failure"):
		event.Tool.Failed = true
	}
	if d.adjust != nil && !d.adjust(p, &event) {
		return event, false
	}
	event.Passive = event.Passive || event.SubAgent
	// Of a sub-agent only the report is kept.
	if name == rpc.EventToolStart || name == rpc.EventToolEnd {
		return event, event.Tool != nil && !event.SubAgent
	}
	// Several agents submit our save request as if the user had typed it.
	if echo.IsSaveRequest(event.Prompt) {
		event.Prompt = strings.TrimSpace(echo.StripSaveRequests(event.Prompt))
		return event, event.Prompt != "" || name != rpc.EventPrompt
	}
	return event, true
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
		event.Prompt = cut(p.text("prompt"), maxPromptBytes)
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
		event.Prompt = cut(p.text("submitted_prompt"), maxPromptBytes)
	}
	return event.Prompt != ""
}

// The prompt hook has no documented way to add context, and a follow-up would
// restart a turn that the user has just aborted.
func adjustCursor(p payload, event *rpc.Event) bool {
	if event.Tool != nil {
		event.Tool.ID = "" // its transcripts are not known to have the same
	}
	switch event.Name {
	case rpc.EventPrompt:
		event.Passive = true
	case rpc.EventStop:
		event.Continued = event.Continued || p.flag("loop_count")
		event.Passive = event.Passive || p.text("status") == "aborted" || p.text("status") == "error"
	}
	return true
}

func nestedContext(hookEvent, text string) any {
	type output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return map[string]output{"hookSpecificOutput": {hookEvent, text}}
}

func flatContext(key string) func(hookEvent, text string) any {
	return func(_, text string) any { return map[string]string{key: text} }
}

func blockDecision(reason string) any {
	return map[string]string{"decision": "block", "reason": reason}
}

func followUp(reason string) any {
	return map[string]string{"followup_message": reason}
}

// reply returns what to print, or nil. Whatever the daemon says, only a first
// stop can be blocked: a blocked prompt is lost, and a second block is a loop.
func (d dialect) reply(hookEvent string, event rpc.Event, result rpc.EventResult) any {
	if event.Passive {
		return nil
	}
	switch event.Name {
	case rpc.EventSessionStart, rpc.EventPrompt:
		// Cutting would leave the history's frame open.
		if result.Context != "" && len(result.Context) <= d.maxBytes {
			return d.addContext(hookEvent, result.Context)
		}
	case rpc.EventStop:
		if result.SaveRequest != "" && !event.Continued {
			return d.requestSave(cut(result.SaveRequest, d.maxBytes))
		}
	}
	return nil
}
