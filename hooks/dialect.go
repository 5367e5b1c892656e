package hooks

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"aforesaid/internal/agent"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// A dialect is how one agent names its events and wants to be answered.
type dialect struct{ agent.Agent }

// eventCalled returns the daemon's name for one of the agent's events, or "".
func (d dialect) eventCalled(hookEvent string) string {
	for _, names := range []agent.Events{d.Hooks.Events, d.Hooks.OtherEvents, agent.ClaudeEvents} {
		switch hookEvent {
		case "":
			return ""
		case names.SessionStart:
			return rpc.EventSessionStart
		case names.Prompt:
			return rpc.EventPrompt
		case names.ToolStart:
			return rpc.EventToolStart
		case names.ToolEnd, names.ToolFailure:
			return rpc.EventToolEnd
		case names.Stop, "StopFailure":
			return rpc.EventStop
		case names.PreCompact:
			return rpc.EventPreCompact
		case names.SessionEnd:
			return rpc.EventSessionEnd
		}
	}
	return ""
}

// dialectOf goes by the payload where it contradicts the flag, because Cursor
// and Copilot CLI also run the hooks in Claude Code's settings.
func dialectOf(name string, p payload) (dialect, error) {
	if name == agent.Claude {
		path := p.text("transcript_path")
		switch {
		case p.text("cursor_version") != "":
			name = agent.Cursor
		case p["timestamp"] != nil && (path == "" || filepath.Base(path) == "events.jsonl"):
			// Claude Code always names its transcript, and sends no time.
			name = agent.Copilot
		}
	}
	known := agent.Find(name)
	if known.Name == "" {
		return dialect{}, fmt.Errorf("unknown agent %.40q", name)
	}
	return dialect{known}, nil
}

// event translates a payload. It returns false if the daemon does not need the event.
func (d dialect) event(hookEvent string, p payload, env environment) (rpc.Event, bool) {
	name := d.eventCalled(hookEvent)
	if name == "" {
		return rpc.Event{}, false
	}
	event := p.event(name, d.Name, env)
	switch {
	case hookEvent == "StopFailure": // its last message is the API's error
		event.Passive = true
		event.Reply = ""
	case hookEvent == "afterAgentResponse":
		event.Passive = true
		event.Reply = plain.Head(p.text("text"), maxPromptBytes)
	case event.Tool != nil && strings.HasSuffix(hookEvent, "Failure"):
		event.Tool.Failed = true
	}
	if adjust := quirks[d.Name]; adjust != nil && !adjust(p, &event) {
		return event, false
	}
	event.Passive = event.Passive || event.SubAgent
	// Of a sub-agent only the report is kept.
	if name == rpc.EventToolStart || name == rpc.EventToolEnd {
		return event, event.Tool != nil && !event.SubAgent
	}
	// Several agents submit our save request as if the user had typed it.
	if ownoutput.IsSaveRequest(event.Prompt) {
		event.Prompt = strings.TrimSpace(ownoutput.StripSaveRequests(event.Prompt))
		return event, event.Prompt != "" || name != rpc.EventPrompt
	}
	return event, true
}

// reply returns what to print, or nil. Whatever the daemon says, only a first
// stop can be blocked: a blocked prompt is lost, and a second block is a loop.
// A script would take the summary for its answer.
func (d dialect) reply(hookEvent string, event rpc.Event, result rpc.EventResult, env environment) any {
	if event.Passive {
		return nil
	}
	switch event.Name {
	case rpc.EventSessionStart, rpc.EventPrompt, rpc.EventToolEnd, rpc.EventToolFailure:
		// Cutting would leave the history's frame open.
		if result.Context != "" && len(result.Context) <= d.Hooks.MaxBytes {
			reply := d.contextReply(hookEvent, result.Context)
			if result.Notice != "" && d.Hooks.ShowsNotice {
				reply["systemMessage"] = result.Notice
			}
			if key := d.Hooks.ProceedKey; key != "" && event.Name == rpc.EventPrompt {
				reply[key] = true
			}
			return reply
		}
	case rpc.EventStop:
		if result.SaveRequest != "" && !event.Continued && !event.Scripted {
			return d.saveReply(hookEvent, plain.Head(result.SaveRequest, d.Hooks.MaxBytes), env)
		}
	}
	return nil
}

// Agents reject a whole reply for an unknown or empty key, so each has only what it needs.

func (d dialect) contextReply(hookEvent, text string) map[string]any {
	if key := d.Hooks.ContextKey; key != "" {
		return map[string]any{key: text}
	}
	type output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return map[string]any{"hookSpecificOutput": output{hookEvent, text}}
}

func (d dialect) saveReply(hookEvent, request string, env environment) any {
	if key := d.Hooks.FollowUpKey; key != "" {
		return map[string]string{key: request}
	}
	if since := d.Hooks.StopContextSince; since != "" && isAtLeast(env.get(d.Hooks.VersionVar), since) {
		return d.contextReply(hookEvent, request)
	}
	return map[string]string{"decision": "block", "reason": request}
}

// isAtLeast compares two releases, each a product's name followed by numbers.
func isAtLeast(release, oldest string) bool {
	numbers := func(text string) (found []int) {
		for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsDigit(r) }) {
			n, _ := strconv.Atoi(digits)
			found = append(found, n)
		}
		return found
	}
	product := oldest[:strings.IndexFunc(oldest, unicode.IsDigit)]
	return strings.HasPrefix(release, product) && slices.Compare(numbers(release), numbers(oldest)) >= 0
}
