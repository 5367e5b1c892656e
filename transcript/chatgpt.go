package transcript

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// readChatGPT reads one conversation of ChatGPT's export.
func readChatGPT(c *conversation, chat object) {
	c.Born = chat.time("create_time")
	var messages []*webMessage
	for _, f := range chat.object("mapping") {
		node := asObject(gjson.Parse(f.raw))
		m := &webMessage{id: id(f.name), parent: id(node.str("parent"))}
		m.readChatGPT(c, node.object("message"))
		messages = append(messages, m)
	}
	readBranches(c, messages, id(chat.str("current_node")), chat.str("title"))
}

func (m *webMessage) readChatGPT(c *conversation, message object) {
	m.time = message.time("create_time")
	content, about := message.object("content"), message.object("metadata")
	// Hidden are the custom instructions, and what ChatGPT remembers of other chats.
	if about.flag("is_visually_hidden_from_conversation") || about.flag("is_user_system_message") {
		return
	}
	said, media := []string{content.str("text")}, len(blocks(about.get("attachments"))) > 0
	for _, part := range blocks(content.get("parts")) {
		said, media = append(said, part.str("text")), media || part.has("asset_pointer")
	}
	text := strings.TrimSpace(strings.Join(said, "\n"))
	kind := content.word("content_type")
	switch role, tool := message.object("author").word("role"), message.str("recipient"); {
	case role == "user":
		m.prompt = typedPrompt([]string{text}, media)
	case role == "assistant" && tool != "" && tool != "all":
		if tool == "bio" { // what ChatGPT notes about the person
			return
		}
		args, isObject := parseObject(text)
		if !isObject {
			args = object{{"input", quoted(text)}}
		}
		m.steps = func() { c.call(m.id, Entry{Tool: tool, Text: summarise(args)}) }
		// A canvas is a part of the answer.
		if tool == "canmore.create_textdoc" && args.has("content") {
			m.reply, m.steps = args.str("content"), nil
		}
	case role == "assistant" && slices.Contains([]string{"", "text", "multimodal_text", "code"}, kind):
		m.reply = withoutCitations(text)
	case role == "tool":
		isError := kind == "system_error" || strings.HasPrefix(about.object("aggregate_result").str("status"), "failed")
		m.steps = func() { c.result(m.parent, withoutCitations(cmp.Or(text, content.str("result"))), failedIf(isError)) }
	case role != "assistant" && role != "system":
		c.Missed = c.Missed || text != ""
	}
}

// chatGPTMark matches what the page shows as a source, a picture or a linked name.
var chatGPTMark = regexp.MustCompile(` ?(?:\x{e200}[^\x{e200}\x{e201}]*\x{e201}|【[^【】†]*†[^【】]*】)|[\x{e203}-\x{e206}]`)

func withoutCitations(text string) string {
	if !containsAny(text, "\xee\x88", "†") { // the first starts each of those private characters
		return text
	}
	return chatGPTMark.ReplaceAllStringFunc(text, func(mark string) string {
		if space, entity, found := strings.Cut(mark, "\ue200entity\ue202"); found {
			return space + gjson.Get(entity, "1").Str
		}
		return ""
	})
}
