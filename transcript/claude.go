package transcript

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/text/clienttext"

	"github.com/tidwall/gjson"
)

// Workflows keep a journal among their sub-agents' files.
func isOtherClaudeFile(path string) bool {
	return strings.HasSuffix(path, "/journal.jsonl") && strings.Contains(path, "/subagents/")
}

// claudeBookkeeping lists types of record that hold no conversation.
var claudeBookkeeping = []string{
	"summary", "file-history-snapshot", "progress", "last-prompt", "permission-mode", "mode", "ai-title", "custom-title",
	"agent-name", "pr-link", "bridge-session", "worktree-state", "frame-link", "atis-latch", "cost-state",
}

func isClaudeBookkeeping(kind string) bool {
	return slices.Contains(claudeBookkeeping, kind) || strings.HasPrefix(kind, "api-request")
}

func isClaudeRecord(rec object) bool {
	switch kind := claudeKind(rec); kind {
	case "user", "assistant":
		// Qwen Code has the same envelope, around message.parts.
		return claudeContent(rec).Exists()
	case "queue-operation":
		return true
	case "attachment":
		return rec.has("attachment")
	case "system":
		return rec.has("isSidechain") && !rec.has("systemPayload") || rec.str("subtype") == "compact_boundary"
	default:
		return isClaudeBookkeeping(kind) && (rec.has("sessionId") || rec.has("leafUuid") || rec.has("snapshot") || rec.has("summary"))
	}
}

// claudeKind is the record's type. Only a record with none goes by its role,
// because copies of API requests have roles too.
func claudeKind(rec object) string {
	if rec.has("type") {
		return rec.str("type")
	}
	return rec.object("message").word("role")
}

func claudeContent(rec object) gjson.Result {
	if message := rec.get("message"); !message.IsObject() {
		return message
	}
	return rec.object("message").get("content")
}

// claude parses Claude Code's transcripts.
type claude struct {
	FirstSession string `json:",omitzero"`
	// Settled is set once Born is final, and Inherited while the file has held
	// only records that name another session.
	Settled   bool `json:",omitzero"`
	Inherited bool `json:",omitzero"`
	// Begun is set by the first user or assistant record.
	Begun bool `json:",omitzero"`

	// Command is a slash command that has not started a model turn so far.
	Command span        `json:",omitzero"`
	Queue   claudeQueue `json:",omitzero"`
	// Title is the latest record that names the session.
	Title  span        `json:",omitzero"`
	Chains []sidechain `json:",omitempty"`

	// The client sometimes writes earlier records again. Seen has the uuids of
	// recent records, and Opened those of all prompts. A prompt is a repeat if
	// Opened has it and its time is before Newest. While records are repeated,
	// Resume holds the exchange that was open.
	Opened bloomFilter `json:",omitempty"`
	Seen   recent      `json:",omitempty"`
	Newest time.Time   `json:",omitzero"`
	Chain  chain       `json:",omitzero"`
	Resume exchange    `json:",omitzero"`
}

func (p *claude) parse(c *conversation, rec object) {
	kind := claudeKind(rec)
	c.time = rec.time("timestamp")
	c.copied = rec.has("forkedFrom")
	p.identify(c, rec, kind)
	p.setBorn(c, rec, kind)
	if c.SubAgent || rec.flag("isSidechain") {
		p.sidechain(c, rec, kind)
		return
	}

	uuid := id(rec.str("uuid"))
	if uuid != "" && p.Seen.has(uuid) {
		return
	}
	c.setDir(rec.str("cwd"))
	if rec.has("gitBranch") {
		c.setBranch(rec.str("gitBranch"))
	}
	p.Queue.noteVersion(rec.str("version"))
	if p.Resume.Key != "" && c.time.After(p.Newest) {
		c.Current, p.Resume = p.Resume, exchange{}
	}

	if uuid != "" {
		p.Chain.follow(rec.get("parentUuid"), kind == "assistant" || kind == "system" && rec.str("subtype") == "compact_boundary")
	}
	if rec.has("entrypoint") {
		c.Scripted = rec.str("entrypoint") == "sdk-cli"
	}

	entriesBefore, exchangeBefore, commandBefore := len(c.entries), c.Current, p.Command
	switch kind {
	case "user":
		p.user(c, rec)
	case "assistant":
		p.assistant(c, rec, uuid)
	case "attachment":
		p.attachment(c, rec)
	case "system":
		p.system(c, rec, uuid)
	case "queue-operation":
		p.queueOperation(c, rec)
	case "custom-title", "ai-title":
		p.Title = c.at
		p.title(c)
	case "pr-link":
		if address := rec.str("prUrl"); address != "" && c.Current.Key != "" && !c.Titles.repeats(address) {
			c.add(Entry{Kind: PullRequest, Key: "pull:" + id(address), Text: address})
		}
	default:
		if !isClaudeBookkeeping(kind) && (suggestsPrompt(kind) || suggestsPrompt(rec.str("role")) || suggestsPrompt(rec.object("message").str("role"))) {
			c.MaybeMissed = true
		}
	}
	if uuid == "" {
		return
	}
	p.Chain.passed(uuid)
	if len(c.entries) > entriesBefore || c.Current != exchangeBefore || p.Command != commandBefore {
		p.Seen.add(uuid)
		if c.time.After(p.Newest) {
			p.Newest = c.time
		}
	}
}

// identify settles whose file this is. The file's name counts for more than the records,
// which a resumed session may have copied with their old sessionId.
func (p *claude) identify(c *conversation, rec object, kind string) {
	if p.FirstSession == "" {
		p.FirstSession = id(rec.str("sessionId"))
	}
	if !p.Begun && (kind == "user" || kind == "assistant") {
		p.Begun = true
		named := strings.HasPrefix(c.stem(), "agent-")
		filed := filepath.Base(filepath.Dir(c.path)) == "subagents"
		c.SubAgent = named && (filed || rec.flag("isSidechain")) || filed && rec.flag("isSidechain")
		if c.SubAgent {
			c.Session = p.FirstSession
			if parent := filepath.Base(filepath.Dir(filepath.Dir(c.path))); c.Session == "" && wholeUUID.MatchString(parent) {
				c.Session = parent
			}
		}
	}
	if c.Session == "" {
		if stem := c.stem(); wholeUUID.MatchString(stem) {
			c.Session = stem
		} else {
			c.Session = p.FirstSession
		}
	}
}

// setBorn works out when the file was begun.
// Copies keep their times, so a fork shows its age only in
// what it wrote itself: queue records before the copies, or the first record
// after copies that are marked. Taking the latest time up to the first message
// makes a fork with neither tie with its parent instead of preceding it.
func (p *claude) setBorn(c *conversation, rec object, kind string) {
	if c.time.IsZero() {
		return
	}
	session := rec.str("sessionId")
	foreign := session != "" && session != c.Session
	if (!p.Settled || p.Inherited && !foreign) && c.time.After(c.Born) {
		c.Born = c.time
	}
	if !p.Settled && !c.copied && (kind == "user" || kind == "assistant") {
		p.Settled = true
		p.Inherited = foreign
	} else if !foreign {
		p.Inherited = false
	}
}

// open begins an exchange with rec, which is the current record or an earlier one.
func (p *claude) open(c *conversation, rec object, kind Kind, text string) {
	uuid, at := id(rec.str("uuid")), rec.time("timestamp")
	e := Entry{Kind: kind, Key: uuid, MessageID: uuid, Origin: uuid, Time: at, Text: text, Copy: rec.has("forkedFrom")}
	if origin := rec.object("forkedFrom").str("messageUuid"); origin != "" {
		e.Origin = id(origin)
	}
	if uuid == "" {
		e.Key = c.promptKey("", at, text)
	}
	// A prompt typed mid-turn bears the time of typing, but follows on from the
	// record before it; the start of a replay does not.
	follows := rec.str("parentUuid") == p.Chain.Last
	known := uuid != "" && p.Opened.add(uuid)
	if known && !c.time.IsZero() && c.time.Before(p.Newest) && !follows && p.Resume.Key == "" && rec.str("type") != "attachment" {
		p.Resume = c.Current
	}
	if !known || e.Key == p.Resume.Key {
		p.Resume = exchange{}
	}
	p.Command = span{}
	c.Ignored = c.Ignored || strings.HasPrefix(rec.str("entrypoint"), "sdk-") && clienttext.IsObservation(text)
	if known { // a prompt that is written again starts no turn, and undoes none
		turns := c.Turns
		c.open(e)
		c.Turns = turns
	} else {
		p.Chain.open(c, func() { c.open(e) })
	}
	p.title(c)
}

// title emits the latest name, which may have come before there was an exchange.
func (p *claude) title(c *conversation) {
	if p.Title.Len == 0 || c.Current.Key == "" {
		return
	}
	rec := c.reread(p.Title)
	p.Title = span{}
	c.title(rec.str("customTitle")+rec.str("aiTitle"), rec.has("customTitle"))
}

func (p *claude) user(c *conversation, rec object) {
	content := blocks(claudeContent(rec))
	results := blockResults(c, content, "system-reminder")
	if results {
		p.Chain.Branch = "" // those of parallel calls each name their own call
	}
	said, media := texts(content)
	if len(said) == 0 && (results || !media) {
		c.MaybeMissed = c.MaybeMissed || !results && (len(content) == 0 || !content[0].has("text"))
		return
	}
	if results {
		// The client's own note beside a tool search's result.
		said = slices.DeleteFunc(said, func(text string) bool { return text == "Tool loaded." })
	}
	c.noteSaveRequest(said...)
	claudeNotification(c, strings.Join(said, "\n"))
	if rec.flag("isCompactSummary") || rec.flag("isVisibleInTranscriptOnly") {
		return
	}
	from, text := claudeSender(said, media && !results, rec.str("promptSource") == "typed")
	switch {
	case from == slashCommand && !rec.flag("isMeta"):
		p.Command = c.at
	case from == clientTurn || machineSent(rec):
		p.Command = span{}
		c.endSave()
	case from == person && !rec.flag("isMeta") && !p.Queue.delivered(text):
		p.open(c, rec, Prompt, text)
	}
}

// machineSent reports whether a record names a sender other than the person.
func machineSent(rec object) bool {
	origin := rec.object("origin").str("kind")
	return origin != "" && origin != "human" || rec.str("promptSource") == "system"
}

func (p *claude) assistant(c *conversation, rec object, uuid string) {
	content, ok := claudeReply(rec)
	if !ok {
		return
	}
	p.Queue.Removed = 0
	if p.Command.Len > 0 {
		command := c.reread(p.Command)
		said, _ := texts(blocks(claudeContent(command)))
		_, text := claudeSender(said, false, false)
		p.open(c, command, Command, text)
	}
	said, _ := texts(content)
	c.reply(uuid, uuid, strings.Join(said, "\n\n"))
	blockCalls(c, content)
}

// claudeReply returns an assistant record's blocks, unless the client made the
// record up, as it does for API errors.
func claudeReply(rec object) ([]object, bool) {
	message := rec.object("message")
	if message == nil {
		return blocks(rec.get("message")), true
	}
	if rec.flag("isApiErrorMessage") || message.str("model") == "<synthetic>" {
		return nil, false
	}
	content := blocks(message.get("content"))
	if !message.has("model") && len(content) == 1 && clienttext.IsMadeUpReply(content[0].str("text")) {
		return nil, false
	}
	return content, true
}

func (p *claude) attachment(c *conversation, rec object) {
	a := rec.object("attachment")
	switch a.str("type") {
	case "queued_command":
		claudeNotification(c, contentText(a.get("prompt")))
		if mode := a.str("commandMode"); mode != "prompt" && mode != "" || a.flag("isMeta") || rec.flag("isMeta") || machineSent(a) {
			return
		}
		said, media := texts(blocks(a.get("prompt")))
		if from, text := claudeSender(said, media, false); from == person && !p.Queue.delivered(text) {
			p.open(c, rec, Prompt, text)
		}
	case "hook_additional_context":
		said, _ := texts(blocks(a.get("content")))
		c.noteSaveRequest(said...)
	}
}

func (p *claude) system(c *conversation, rec object, uuid string) {
	switch rec.str("subtype") {
	case "compact_boundary":
		c.add(Entry{Kind: Compaction, Key: c.keyOr(uuid)})
	case "stop_hook_summary", "turn_duration":
		c.endSave()
	}
}
