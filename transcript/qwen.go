package transcript

import (
	"cmp"
	"path/filepath"
	"strings"
)

func isOtherQwenFile(path string) bool {
	return strings.HasSuffix(path, ".ledger.jsonl") && strings.Contains(path, "/chats/") || isOutside(path, "/.qwen/projects/", "chats", "subagents")
}

func isQwenRecord(rec object) bool {
	return rec.has("type") && (rec.object("message").has("parts") || rec.has("systemPayload"))
}

// qwen parses Qwen Code's chats: Claude Code's envelope around Gemini's parts.
type qwen struct {
	// Command is a slash command whose expansion is the next user record.
	Command span   `json:",omitzero"`
	Seen    recent `json:",omitempty"`
	Chain   chain  `json:",omitzero"`
	// Settled is set once Born is final: at the first record that is no copy.
	Settled bool `json:",omitzero"`
}

func (p *qwen) parse(c *conversation, rec object) {
	kind, uuid := rec.str("type"), id(rec.str("uuid"))
	c.time = rec.time("timestamp")
	c.copied = rec.has("forkedFrom")
	if c.Session == "" {
		c.Session = id(rec.str("sessionId"))
		c.SubAgent = rec.flag("isSidechain") || strings.HasPrefix(c.stem(), "agent-") && strings.Contains(filepath.ToSlash(c.path), "/subagents/")
	}
	if !p.Settled && !c.time.IsZero() {
		c.Born = c.time
		p.Settled = !c.copied
	}
	c.setDir(rec.str("cwd"))
	if rec.has("gitBranch") {
		c.setBranch(rec.str("gitBranch"))
	}
	parts := blocks(rec.object("message").get("parts"))
	said, media := partTexts(parts)
	if c.SubAgent || rec.flag("isSidechain") {
		agent := cmp.Or(id(rec.str("agentId")), c.stem())
		if kind == "assistant" {
			c.report(agent, strings.Join(said, ""))
		}
		c.asDelegate(agent, func() {
			partCalls(c, parts)
			qwenResults(c, rec, parts)
		})
		return
	}
	if kind != "system" && p.Seen.repeats(uuid) {
		return
	}
	p.Chain.follow(rec.get("parentUuid"), kind == "assistant")
	defer p.Chain.passed(uuid)

	switch kind {
	case "user":
		if !partResults(c, parts, "", false) {
			p.user(c, rec, said, media)
		}
	case "assistant":
		p.Command = span{}
		c.reply(uuid, uuid, strings.Join(said, ""))
		partCalls(c, parts)
	case "tool_result":
		qwenResults(c, rec, parts)
	case "system":
		switch rec.str("subtype") {
		case "chat_compression":
			c.add(Entry{Kind: Compaction, Key: c.keyOr(uuid)})
		case "custom_title":
			payload := rec.object("systemPayload")
			c.title(payload.str("customTitle"), payload.str("titleSource") != "auto")
		case "slash_command":
			if rec.object("systemPayload").flag("sentToModel") {
				p.Command = c.at
			}
		}
	default:
		c.MaybeMissed = c.MaybeMissed || suggestsPrompt(kind)
	}
}

func qwenResults(c *conversation, rec object, parts []object) {
	outcome := rec.object("toolCallResult")
	partResults(c, parts, id(outcome.str("callId")), outcome.str("status") == "error")
}

func (p *qwen) user(c *conversation, rec object, said []string, media bool) {
	command := p.Command
	p.Command = span{}
	if c.noteSaveRequest(said...) {
		return
	}
	subtype, provenance := rec.str("subtype"), rec.str("provenance")
	if subtype != "" && subtype != "mid_turn_user_message" || provenance != "" && provenance != "real_user" {
		c.endSave()
		return
	}
	c.MaybeMissed = c.MaybeMissed || len(said) == 0 && !media
	kind := Prompt
	text := typedPrompt(withoutReferences(said), media, "qwen:user-prompt-submit-context")
	typed := typedText(rec.object("systemPayload").str("displayText"))
	if command.Len > 0 {
		typed = typedText(c.reread(command).object("systemPayload").str("rawCommand"))
	}
	if command.Len > 0 || slashWord.MatchString(typed) && !strings.Contains(text, typed) {
		kind = Command
	}
	text = cmp.Or(typed, strings.TrimSpace(strings.TrimPrefix(text, "[User message received during tool execution]:")))
	if text == "" || strings.HasPrefix(text, shellNote) {
		return
	}
	uuid := id(rec.str("uuid"))
	e := Entry{Kind: kind, MessageID: uuid, Origin: cmp.Or(id(rec.object("forkedFrom").str("messageUuid")), uuid), Text: text}
	p.Chain.open(c, func() { c.openMessage(e) })
}
