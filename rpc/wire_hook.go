package rpc

import "time"

// The events that an Event can name. Every agent's dialect maps onto these.
const (
	EventSessionStart = "session_start"
	EventPrompt       = "prompt"
	EventToolStart    = "tool_start"
	EventToolEnd      = "tool_end"
	EventStop         = "stop"
	EventPreCompact   = "pre_compact"
	EventSessionEnd   = "session_end"
	// EventToolFailure only asks for a known fix. Unlike EventToolEnd, it is not stored.
	EventToolFailure = "tool_failure"
	// EventProbe only tests the path. The daemon does nothing with it.
	EventProbe = "probe"
)

// Event is a hook payload with its agent's dialect removed.
type Event struct {
	// ID and Time are given by the sender, and stay the same if the event is replayed.
	ID   string    `json:"id,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Deadline is when the sender stops listening. No save is used up after it.
	Deadline  time.Time `json:"deadline,omitzero"`
	Name      string    `json:"event"`
	Agent     string    `json:"agent"`
	SessionID string    `json:"session_id,omitempty"`
	// TranscriptPath and Cwd are absolute.
	TranscriptPath string `json:"transcript_path,omitempty"`
	Cwd            string `json:"cwd,omitempty"`
	// Source says why a session starts: "startup", "resume", "compact"...
	Source string `json:"source,omitempty"`
	// Turn is the agent's id of the turn, where it has one.
	Turn string `json:"turn,omitempty"`
	// Prompt is what was submitted. Some agents repeat it at the stop.
	Prompt string `json:"prompt,omitempty"`
	// Withheld marks a prompt that was submitted while capture was off.
	Withheld bool `json:"withheld,omitempty"`
	// Tool is the call that starts, ends or fails.
	Tool *ToolUse `json:"tool,omitempty"`
	// Reply is the turn's final answer, at a stop.
	Reply string `json:"reply,omitempty"`
	// Continued is set if the agent says that this stop follows a blocked one.
	Continued bool `json:"continued,omitempty"`
	// Passive marks an event that must get no answer, such as a sub-agent's.
	Passive bool `json:"passive,omitempty"`
	// SubAgent marks an event that is no part of the main conversation.
	SubAgent bool `json:"sub_agent,omitempty"`
	// Scripted is set if a script runs the agent, as with "claude -p".
	Scripted bool `json:"scripted,omitempty"`
	// Settings override config.toml for this call, by lower-case key.
	Settings map[string]string `json:"settings,omitempty"`
}

// ToolUse is a tool call as a hook reports it.
type ToolUse struct {
	// ID is the one that the agent's transcript gives the call, if the hook has it.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Input is the arguments, as JSON text.
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// EventResult is what the agent should be told. That is usually nothing.
type EventResult struct {
	// Context is framed history to add to the conversation.
	Context string `json:"context,omitempty"`
	// SaveRequest asks the agent for one more turn, in which it saves.
	SaveRequest string `json:"save_request,omitempty"`
	// Notice is one line that tells the person what the agent was given.
	Notice string `json:"notice,omitempty"`
	// Mode and Fallback are as in SearchResult, for a prompt that went to an embedder.
	Mode     string `json:"mode,omitempty"`
	Fallback string `json:"fallback,omitempty"`
}
