package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// cursorEditor parses the bubbles of a chat in Cursor's editor.
type cursorEditor struct {
	// subAgent is the chat's own id, if it is a sub-agent's.
	subAgent string
	// updated is the chat's time, which stands for that of a bubble with none.
	updated time.Time
}

// The types of bubble.
const byPerson, byModel = 1, 2

func (p cursorEditor) parse(c *conversation, key string, bubble object) {
	written := bubble.time("createdAt")
	c.time = cmp.Or(written, p.updated)
	c.copied = !written.IsZero() && written.Before(c.Born)
	text, name := bubble.str("text"), strings.TrimPrefix(key, bubbleKey)
	switch kind := bubble.get("type").Int(); {
	case bubble == nil:
	case kind == byModel:
		switch {
		case bubble.flag("isThought") || bubble.has("thinking") && text == bubble.object("thinking").str("text"):
		case c.SubAgent:
			c.report(p.subAgent, text)
		default:
			c.reply(key, name, text)
		}
		if tool := bubble.object("toolFormerData"); tool.str("name") != "" {
			c.asDelegate(p.subAgent, func() { cursorCall(c, name, tool) })
		}
	case kind != byPerson:
		c.Missed = c.Missed || text != ""
	case c.SubAgent || c.noteSaveRequest(text) || bubble.flag("isSimulatedMsg"):
	default:
		e := Entry{Kind: Prompt, Key: key, MessageID: name, Text: typedPrompt([]string{text}, len(bubble.get("images").Array()) > 0)}
		if !written.IsZero() { // a duplicated chat keeps the times
			e.Origin = fmt.Sprintf("cursor:%016x", digest(written.String(), e.Text))
		}
		if e.Text != "" {
			c.open(e)
		}
	}
}

func cursorCall(c *conversation, bubble string, tool object) {
	args := arguments(tool, "rawArgs")
	if len(args) == 0 || args[0].name == "input" && tool.has("params") { // which is text that was no object
		args = arguments(tool, "params")
	}
	callID, call := id(cmp.Or(tool.str("toolCallId"), bubble)), describeCall(tool.str("name"), args)
	c.call(callID, call)

	result, status, detail := arguments(tool, "result"), tool.str("status"), tool.object("additionalData").str("status")
	failure := arguments(tool, "error")
	output := cmp.Or(failure.str("clientVisibleErrorMessage"), failure.str("input"), result.str("output"))
	if output == "" && call.Action != ActionRun && call.Action != ActionEdit { // an edit's result may hold the whole file
		output = cmp.Or(result.str("contents"), result.str("input"), summarise(result))
	}
	// A command that was refused, or that failed, still has the status "completed".
	switch {
	case result.flag("rejected") || detail == "rejected" || status == "rejected" || status == "skipped":
		c.result(callID, "User rejected the call.", failed)
	case status == "error" || detail == "error" || result.get("exitCode").Int() != 0:
		c.result(callID, output, failed)
	case status != "completed" || args.flag("is_background") || args.flag("isBackground"):
		c.result(callID, output, unfinished)
	default:
		c.result(callID, output, succeeded)
	}
}
