package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// openCode parses the messages of OpenCode 1 and 2, and of Kilo. Keys are the
// same in both versions, so that an upgrade adds nothing.
type openCode struct {
	// subAgent is the session's own id, if it is a sub-agent's.
	subAgent string
	// afterShell is set if the next message is a command that the person ran with "!".
	afterShell bool
}

const openCodeShellNote = "The following tool was executed by the user"

func (p *openCode) parse(c *conversation, m openCodeRow, data object, parts []object) {
	c.time = time.UnixMilli(m.created).UTC()
	c.copied = c.time.Before(c.Born) // a fork's copies keep their times
	afterShell := p.afterShell
	p.afterShell = data.str("text") == openCodeShellNote
	switch kind := cmp.Or(m.kind, data.word("role")); {
	case kind == "assistant":
		if !afterShell && !data.flag("summary") {
			p.assistant(c, m.key, data, parts)
		}
	case c.SubAgent:
	case kind == "user" && m.in.version == 1:
		p.userParts(c, m.key, parts)
	case kind == "user":
		c.Missed = c.Missed || !data.has("text")
		openCodePrompt(c, m.key, []string{data.str("text")}, len(data.get("files").Array()) > 0)
	case kind == "compaction" && data.str("status") == "completed":
		c.add(Entry{Kind: Compaction, Key: "compaction:" + m.key})
	default:
		c.Missed = c.Missed || m.in.version == 1 || suggestsPrompt(kind)
	}
}

func (p *openCode) userParts(c *conversation, key string, parts []object) {
	var said []string
	media := false
	for _, part := range parts {
		switch part.str("type") {
		case "text":
			if !part.flag("synthetic") && !part.flag("ignored") {
				said = append(said, part.str("text"))
			} else if part.str("text") == openCodeShellNote {
				p.afterShell = true
			}
		case "file":
			media = true
		case "compaction":
			c.add(Entry{Kind: Compaction, Key: "compaction:" + key})
		case "subtask":
			text := "/" + cmp.Or(part.str("command"), part.str("agent")) + " " + part.str("description")
			c.openMessage(Entry{Kind: Command, MessageID: key, Text: strings.TrimSpace(text)})
			return
		}
	}
	openCodePrompt(c, key, said, media)
}

var (
	// openCodeAttached is what version 2 adds to a prompt for its files, itself or in the upgrade.
	openCodeAttached = regexp.MustCompile(`(?s)\n\n(?:<file name="[^\n]*">\n.*</file>|\[Attachment unavailable after migration: .*\])\s*$`)
	// openCodeQuoted is a prompt that "opencode run" was given as an argument.
	openCodeQuoted = regexp.MustCompile(`(?s)^"((?:[^"\\]|\\.)+)"$`)
)

func openCodePrompt(c *conversation, key string, said []string, media bool) {
	if c.noteSaveRequest(said...) {
		return
	}
	for i, text := range said {
		said[i] = strings.TrimSpace(openCodeAttached.ReplaceAllString(text, ""))
		if quoted := openCodeQuoted.FindStringSubmatch(said[i]); quoted != nil {
			said[i] = strings.ReplaceAll(quoted[1], `\"`, `"`)
		}
	}
	if text := typedPrompt(said, media); text != "" {
		// A fork gives its copies new ids.
		c.openMessage(Entry{Kind: Prompt, MessageID: key, Text: text, Origin: fmt.Sprintf("opencode:%016x", digest(c.time.String(), text))})
	}
}

func (p *openCode) assistant(c *conversation, key string, data object, parts []object) {
	created, texts := c.time, 0
	for _, part := range parts {
		switch part.str("type") {
		case "text":
			texts++
			// A row is made before its text, which a pause may have begun between.
			c.time = cmp.Or(part.object("time").time("end"), data.object("time").time("streamed"), created)
			switch {
			case part.flag("synthetic"):
			case c.SubAgent:
				c.report(p.subAgent, part.str("text"))
			default:
				c.reply(fmt.Sprintf("%s/%d", key, texts), key, part.str("text"))
			}
		case "tool":
			c.time = created
			c.asDelegate(p.subAgent, func() { openCodeCall(c, key, part) })
		}
	}
}

// randomID matches a call's id that is unique. Some models number their calls from zero in each message.
var randomID = regexp.MustCompile(`[[:alnum:]]{16}`)

func openCodeCall(c *conversation, message string, part object) {
	state := part.object("state")
	status, metadata := state.str("status"), state.object("metadata")
	if !slices.Contains([]string{"running", "completed", "error"}, status) { // its arguments are still arriving
		return
	}
	callID := id(cmp.Or(part.str("callID"), part.str("id")))
	if !randomID.MatchString(callID) {
		callID = message + "/" + callID
	}
	times := append(state.object("time"), part.object("time")...)
	c.time = cmp.Or(times.time("start"), times.time("created"), c.time)
	c.call(callID, describeCall(cmp.Or(part.str("tool"), part.str("name")), arguments(state, "input")))

	c.time = cmp.Or(times.time("end"), times.time("completed"), c.time)
	failure := cmp.Or(state.str("error"), state.object("error").str("message"))
	output := cmp.Or(failure, state.str("output"), contentText(state.get("content")))
	switch {
	case status == "running", metadata.str("status") == "running", metadata.flag("interrupted"), failure == "Tool execution aborted",
		metadata.raw("exit") == "null": // it timed out, or was stopped
		c.result(callID, output, unfinished)
	default:
		c.result(callID, output, failedIf(status == "error" || metadata.get("exit").Int() != 0))
	}
}
