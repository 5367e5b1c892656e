package transcript

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var copilotFolder = regexp.MustCompile(`/session-state/` + uuidPattern + `/(.+)`)

// A session's folder also holds whatever files the agent made for itself.
func isOtherCopilotFile(path string) bool {
	match := copilotFolder.FindStringSubmatch(path)
	return match != nil && match[1] != "events.jsonl"
}

func isCopilotRecord(rec object) bool {
	switch rec.str("type") {
	case "session.start", "session.resume", "user.message", "assistant.message":
		return rec.has("data")
	}
	return false
}

// copilot parses Copilot CLI's event logs.
type copilot struct {
	// Seen holds recent messages, and calls, which two events announce.
	Seen recent `json:",omitempty"`
}

func (p *copilot) parse(c *conversation, rec object) {
	kind, key, data := rec.str("type"), id(rec.str("id")), rec.object("data")
	c.time = rec.time("timestamp")
	if c.Session == "" {
		c.Session, c.Born = id(data.str("sessionId")), c.time
		if c.Session == "" && c.stem() == "events" {
			c.Session = c.sessionNamed(id(filepath.Base(filepath.Dir(c.path))))
		}
	}
	if agent := cmp.Or(rec.str("agentId"), data.str("parentToolCallId")); agent != "" {
		switch kind {
		case "assistant.message":
			c.report(id(agent), contentText(data.get("content")))
		case "tool.execution_start":
			c.asDelegate(id(agent), func() { p.call(c, data.str("toolName"), data) })
		case "tool.execution_complete":
			c.asDelegate(id(agent), func() { copilotResult(c, data) })
		}
		return
	}

	switch kind {
	case "session.start", "session.resume":
		copilotContext(c, data.object("context"))
	case "session.context_changed":
		copilotContext(c, data)
	case "user.message":
		if !p.Seen.repeats(key) {
			copilotPrompt(c, key, data)
		}
	case "assistant.message":
		if p.Seen.repeats(key) {
			return
		}
		c.reply(key, cmp.Or(id(data.str("messageId")), key), contentText(data.get("content")))
		for _, request := range blocks(data.get("toolRequests")) {
			p.call(c, request.str("name"), request)
		}
	case "tool.execution_start":
		p.call(c, data.str("toolName"), data)
	case "tool.execution_complete":
		copilotResult(c, data)
	case "session.compaction_complete":
		if data.get("success").Type != gjson.False {
			c.add(Entry{Kind: Compaction, Key: c.keyOr(key)})
		}
	case "session.title_changed":
		c.title(data.str("title"), false)
	case "system.notification":
		c.endSave()
	default:
		c.MaybeMissed = c.MaybeMissed || suggestsPrompt(kind) && !strings.HasPrefix(kind, "tool.")
	}
}

func copilotContext(c *conversation, context object) {
	if context.has("cwd") {
		c.setDir(context.str("cwd"))
		c.setBranch(context.str("branch"))
		c.setRemote("https://" + context.str("repositoryHost") + "/" + context.str("repository"))
	}
}

func copilotPrompt(c *conversation, key string, data object) {
	said, media := texts(blocks(data.get("content")))
	if c.noteSaveRequest(strings.Join(said, "\n")) {
		return
	}
	// Skills, schedules and other agents all name themselves as the source.
	if source := data.str("source"); source != "" && source != "user" || data.flag("isAutopilotContinuation") {
		c.endSave()
		return
	}
	text := typedPrompt(said, media || len(blocks(data.get("attachments"))) > 0, "system_reminder", "system_notification", "skill-context")
	if text != "" {
		c.openMessage(Entry{Kind: Prompt, MessageID: key, Origin: key, Text: text})
	}
	c.MaybeMissed = c.MaybeMissed || !data.has("content")
}

func (p *copilot) call(c *conversation, tool string, request object) {
	if callID := id(request.str("toolCallId")); !p.Seen.repeats(callID) {
		c.call(callID, describeCall(tool, arguments(request, "arguments")))
	}
}

var (
	copilotExit    = regexp.MustCompile(`\n?<[^<>\n]*with exit code -?\d+>\s*$`)
	copilotBadExit = regexp.MustCompile(`with exit code -?[1-9]\d*>\s*$`)
)

// copilotOutput removes the line that gives a command's exit code, and reports whether that shows a failure.
func copilotOutput(_, output string) (text string, failed bool) {
	_, failed = cutEnding(output, copilotBadExit)
	text, _ = cutEnding(output, copilotExit)
	return text, failed
}

func copilotResult(c *conversation, data object) {
	output := cmp.Or(contentText(data.object("result").get("content")), data.object("error").str("message"), data.str("error"))
	output, failed := copilotOutput("", output)
	failed = failed || data.get("success").Type == gjson.False || data.object("shellExecution").get("exitCode").Int() != 0
	c.result(id(data.str("toolCallId")), output, failedIf(failed))
}
