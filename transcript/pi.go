package transcript

import (
	"fmt"
	"regexp"
	"strings"
)

func isPiRecord(rec object) bool {
	switch rec.str("type") {
	case "session":
		return rec.has("id") && rec.has("cwd")
	case "message":
		return rec.has("timestamp") && rec.object("message").has("role")
	}
	return false
}

// pi parses pi's sessions. Opening an old one rewrites it with new record ids,
// so no key depends on them.
type pi struct {
	// Forked is set if the file begins with copies, which keep their times.
	Forked bool   `json:",omitzero"`
	Seen   recent `json:",omitempty"`
	Chain  chain  `json:",omitzero"`
}

func (p *pi) parse(c *conversation, rec object) {
	kind, key := rec.str("type"), id(rec.str("id"))
	c.time = rec.time("timestamp")
	if c.Session == "" {
		if kind == "session" {
			c.Session, c.Born = key, c.time
			p.Forked = rec.has("parentSession") || rec.has("branchedFrom")
			c.setDir(rec.str("cwd"))
		} else {
			c.Session = anyUUID.FindString(c.stem())
		}
	}
	c.copied = p.Forked && !c.time.IsZero() && c.time.Before(c.Born)
	if p.Seen.repeats(key) {
		return
	}
	if kind != "session" {
		p.Chain.follow(rec.get("parentId"), rec.object("message").word("role") == "assistant")
		defer p.Chain.passed(key)
	}

	switch kind {
	case "message":
		p.message(c, key, rec.object("message"))
	case "session_info":
		c.title(rec.str("name"), true)
	case "compaction":
		c.add(Entry{Kind: Compaction, Key: c.keyOr("")})
	case "custom_message":
		c.noteSaveRequest(contentText(rec.get("content")))
	default:
		c.MaybeMissed = c.MaybeMissed || suggestsPrompt(kind)
		c.Missed = c.Missed || rec.object("message").has("role")
	}
}

var piSkill = regexp.MustCompile(`(?s)^<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>(.*)$`)

func (p *pi) message(c *conversation, key string, message object) {
	content := blocks(message.get("content"))
	said, media := texts(content)
	switch role := message.word("role"); role {
	case "user":
		if c.noteSaveRequest(said...) {
			return
		}
		c.MaybeMissed = c.MaybeMissed || len(said) == 0 && !media
		e := Entry{Kind: Prompt, MessageID: key, Text: typedPrompt(said, media)}
		if e.Text == "" {
			return
		}
		if skill := piSkill.FindStringSubmatch(e.Text); skill != nil {
			e.Kind = Command
			e.Text = strings.TrimSpace("/skill:" + skill[1] + " " + strings.TrimSpace(skill[2]))
		}
		// Record ids are too short to be unique across sessions.
		if !c.time.IsZero() {
			e.Origin = fmt.Sprintf("pi:%016x", digest(c.time.String(), e.Text))
		}
		e.Key = c.promptKey("", c.time, e.Text)
		p.Chain.open(c, func() { c.open(e) })
	case "assistant":
		c.reply("", key, strings.Join(said, "\n\n"))
		for _, b := range content {
			if b.str("type") == "toolCall" {
				c.call(id(b.str("id")), describeCall(b.str("name"), arguments(b, "arguments")))
			}
		}
	case "toolresult":
		c.result(id(message.str("toolCallId")), strings.Join(said, "\n"), failedIf(message.flag("isError")))
	default:
		c.MaybeMissed = c.MaybeMissed || role == "" || suggestsPrompt(role)
	}
}
