package transcript

import (
	"cmp"
	"fmt"
	"strings"
)

// readClaudeWeb reads one conversation of Claude.ai's export.
func readClaudeWeb(c *conversation, chat object) {
	c.Born = chat.time("created_at")
	var messages []*webMessage
	var last, lastPrompt string
	for n, message := range blocks(chat.get("chat_messages")) {
		name := cmp.Or(message.str("uuid"), fmt.Sprint(c.Session, "/", n))
		m := &webMessage{id: id(name), parent: id(message.str("parent_message_uuid")), time: message.time("created_at")}
		content := blocks(message.get("content"))
		said, _ := texts(content)
		if len(content) == 0 { // beside blocks, this field also has thoughts and placeholders
			said = []string{message.str("text")}
		}
		// Older exports name no parents, and list an answer that was made again after the first.
		switch message.word("sender") {
		case "human":
			m.parent, lastPrompt = cmp.Or(m.parent, last), m.id
			m.prompt = typedPrompt(said, len(blocks(message.get("attachments")))+len(blocks(message.get("files"))) > 0)
		case "assistant":
			m.parent = cmp.Or(m.parent, lastPrompt)
			m.reply, m.steps = claudeWebReply(content, said), func() { claudeWebCalls(c, m.id, content) }
		default:
			c.Missed = true
		}
		messages, last = append(messages, m), m.id
	}
	readBranches(c, messages, id(chat.str("current_leaf_message_uuid")), chat.str("name"))
}

// artifactOf returns the text of the artifact that a block writes whole. It is a part of the answer.
func artifactOf(block object) string {
	if block.word("type") != "tool_use" || block.str("name") != "artifacts" {
		return ""
	}
	return block.object("input").str("content")
}

func claudeWebReply(content []object, said []string) string {
	for _, block := range content {
		if artifact := artifactOf(block); artifact != "" {
			said = append(said, artifact)
		}
	}
	return strings.Join(said, "\n\n")
}

// claudeWebCalls emits a message's calls. They ran in Claude's sandbox or through a
// connector, so none counts as a command or an edit in a project.
func claudeWebCalls(c *conversation, messageID string, content []object) {
	latest := "" // older exports give a call no id
	for n, block := range content {
		switch kind := block.word("type"); {
		case artifactOf(block) != "":
			latest = ""
		case kind == "tool_use":
			latest = cmp.Or(id(block.str("id")), nthCall(messageID, n))
			c.call(latest, Entry{Tool: block.str("name"), Text: summarise(block.object("input"))})
		case kind == "tool_result":
			c.result(cmp.Or(id(block.str("tool_use_id")), latest), contentText(block.get("content")), failedIf(block.flag("is_error")))
		}
	}
}
