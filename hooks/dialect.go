package hooks

import "aforesaid/rpc"

// A dialect is how one agent names its events and wants to be answered.
type dialect struct {
	agent string
	// events maps hook_event_name to the daemon's event.
	events map[string]string
	// addContext and requestSave build the replies. Agents reject a whole reply
	// for an unknown or empty key, so each has only what it needs.
	addContext  func(hookEvent, text string) any
	requestSave func(reason string) any
}

var dialects = []dialect{
	{agent: "claude", events: claudeEvents, addContext: nestedContext, requestSave: blockDecision},
	{agent: "codex", events: claudeEvents, addContext: nestedContext, requestSave: blockDecision},
	{agent: "generic", events: claudeEvents, addContext: nestedContext, requestSave: blockDecision},
}

var claudeEvents = map[string]string{
	"SessionStart":     rpc.EventSessionStart,
	"UserPromptSubmit": rpc.EventPrompt,
	"Stop":             rpc.EventStop,
	"PreCompact":       rpc.EventPreCompact,
	"SessionEnd":       rpc.EventSessionEnd,
}

func nestedContext(hookEvent, text string) any {
	type output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return map[string]output{"hookSpecificOutput": {hookEvent, text}}
}

func blockDecision(reason string) any {
	return map[string]string{"decision": "block", "reason": reason}
}

// maxInjectedBytes stays under the size at which agents cut injected text.
const maxInjectedBytes = 9500

// reply returns what to print, or nil. Whatever the daemon says, only a first
// stop can be blocked: a blocked prompt is lost, and a second block is a loop.
func (d dialect) reply(hookEvent string, event rpc.Event, result rpc.EventResult) any {
	switch event.Name {
	case rpc.EventSessionStart, rpc.EventPrompt:
		// Cutting would leave the history's frame open.
		if result.Context != "" && len(result.Context) <= maxInjectedBytes {
			return d.addContext(hookEvent, result.Context)
		}
	case rpc.EventStop:
		if result.SaveRequest != "" && !event.Continued {
			return d.requestSave(cut(result.SaveRequest, maxInjectedBytes))
		}
	}
	return nil
}
