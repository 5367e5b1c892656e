package turn

import (
	"context"
	"strings"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/text/clienttext"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
	"aforesaid/transcript"
)

// capture does for an event all that does not need the agent to be listening.
func (h *Handler) capture(ctx context.Context, event rpc.Event, spooled bool) (*call, error) {
	ownWords := event.Name == rpc.EventPrompt && strings.TrimSpace(event.Prompt) != "" && promptIn(event).Text == ""
	if ownWords || clienttext.IsObserverDir(event.Cwd) {
		return &call{}, nil
	}
	c, err := h.resolve(ctx, event, spooled)
	if err != nil {
		return nil, err
	}
	h.rules.noteMissed(c)
	opensTurn := c.Name == rpc.EventPrompt && !c.SubAgent
	switch {
	case c.capture.State == policy.Held:
		return c, h.hold(c)
	case c.capture.State != policy.On, opensTurn && clienttext.IsObservation(c.Prompt):
		if opensTurn { // its turn may outlast the pause, and must stay out whole
			c.Prompt, c.Withheld = "", true
			h.pending.add(c.Event)
		}
		return c, nil
	case c.readErr != nil && (c.hasTranscript || c.SubAgent || ctx.Err() != nil):
		// Otherwise the file is no transcript, and the payloads are all there is.
		return c, c.readErr
	case c.SubAgent:
		return c, nil
	case opensTurn:
		// The spool leaves out the text of a prompt that a transcript is expected to have.
		if spooled || strings.TrimSpace(c.Prompt) != "" {
			h.pending.add(c.Event)
		}
		return c, nil
	case c.clearsContext():
		return c, h.noteCompaction(ctx, c)
	case c.Name == rpc.EventSessionStart, c.Name == rpc.EventToolFailure:
		return c, nil
	}
	if !spooled && !c.hasTranscript && delivery.Spool(h.Home.String()).Depth() > 0 {
		h.Drain(ctx) // the start of this turn may be there
	}
	switch c.Name {
	case rpc.EventToolStart, rpc.EventToolEnd:
		return c, h.storeToolCall(ctx, c)
	case rpc.EventStop:
		return c, h.endTurn(ctx, c)
	case rpc.EventPreCompact, rpc.EventSessionEnd:
		if err := h.endTurn(ctx, c); err != nil {
			return c, err
		}
		return c, h.writeCheckpoint(ctx, c)
	}
	return c, nil
}

func promptIn(event rpc.Event) memory.Prompt {
	return memory.Prompt{
		Event: event.ID, Turn: event.Turn, Text: strings.TrimSpace(ownoutput.StripSaveRequests(ownoutput.Strip(event.Prompt))),
		Dir: event.Cwd, Time: event.Time, Withheld: event.Withheld,
	}
}

// pendingPrompts lists the prompts that led to the event, oldest first.
func (h *Handler) pendingPrompts(c *call) (prompts []memory.Prompt) {
	for _, event := range h.pending.find(promptsUpTo(c.Event, c.Time)) {
		prompts = append(prompts, promptIn(event))
	}
	return prompts
}

func (h *Handler) storeToolCall(ctx context.Context, c *call) error {
	tool := c.Tool
	if tool == nil {
		return nil
	}
	toolCall, result := transcript.ToolUse(c.Agent, tool.ID, tool.Name, tool.Input, tool.Output, tool.Failed)
	if c.Name == rpc.EventToolStart {
		result = transcript.Entry{}
	}
	var latest memory.Prompt
	if prompts := h.pendingPrompts(c); len(prompts) > 0 {
		latest = prompts[len(prompts)-1]
	}
	return h.Writer.Observe(ctx, c.hook, latest, toolCall, result)
}

// endTurn builds the turn's exchanges from the payloads, where there is no transcript.
func (h *Handler) endTurn(ctx context.Context, c *call) error {
	prompts := h.pendingPrompts(c)
	if !c.hasTranscript {
		turn := memory.Turn{Prompts: prompts, Repeated: promptIn(c.Event), Reply: c.Reply}
		if err := h.Writer.EndTurn(ctx, c.hook, turn); err != nil {
			return err
		}
		if err := h.lookUp(ctx, c); err != nil {
			return err
		}
	}
	h.pending.remove(promptsUpTo(c.Event, c.Time))
	switch {
	case c.Scripted && len(prompts) > 0:
		return h.Writer.MarkScripted(ctx, c.hook, prompts[0].Time)
	case c.Scripted && c.Name == rpc.EventStop:
		return h.Writer.MarkScripted(ctx, c.hook, time.Time{})
	}
	return nil
}

// noteCompaction lets the session be given its memories again, its own included.
func (h *Handler) noteCompaction(ctx context.Context, c *call) error {
	agent, id := c.storedName()
	if err := h.Writer.Compact(ctx, agent, id, c.Name == rpc.EventPreCompact); err != nil {
		return err
	}
	return h.lookUp(ctx, c)
}

// hold keeps an event in the spool until the rules can be read again. A transcript
// waits by itself. What no known rule could be applied to stays off the disk.
func (h *Handler) hold(c *call) error {
	if c.spooled {
		return c.capture.Hold
	}
	if c.hasTranscript || c.SubAgent || c.Name == rpc.EventSessionStart || memory.BeganIn(c.TranscriptPath) != "" {
		return nil
	}
	h.held.add(c.Event)
	return delivery.Store(h.Home.String(), h.Settings(), c.Event)
}
