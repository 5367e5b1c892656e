package transcript

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	Chains  []sidechain `json:",omitempty"`

	// The client sometimes writes earlier records again. Seen has the uuids of
	// recent records, and Opened those of all prompts. A prompt is a repeat if
	// Opened has it and its time is before Newest. While records are repeated,
	// Resume holds the exchange that was open.
	Opened   bloomFilter `json:",omitempty"`
	Seen     recent      `json:",omitempty"`
	Newest   time.Time   `json:",omitzero"`
	LastUUID string      `json:",omitzero"`
	Resume   exchange    `json:",omitzero"`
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
	default:
		if !isClaudeBookkeeping(kind) && (suggestsPrompt(kind) || suggestsPrompt(rec.str("role")) || suggestsPrompt(rec.object("message").str("role"))) {
			c.MaybeMissed = true
		}
	}
	if uuid == "" {
		return
	}
	p.LastUUID = uuid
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
	follows := rec.str("parentUuid") == p.LastUUID
	known := uuid != "" && p.Opened.add(uuid)
	if known && !c.time.IsZero() && c.time.Before(p.Newest) && !follows && p.Resume.Key == "" && rec.str("type") != "attachment" {
		p.Resume = c.Current
	}
	if !known || e.Key == p.Resume.Key {
		p.Resume = exchange{}
	}
	p.Command = span{}
	c.open(e)
}

func (p *claude) user(c *conversation, rec object) {
	content := blocks(claudeContent(rec))
	results := blockResults(c, content, "system-reminder")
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

// blockResults emits the results among content, and reports whether there were any.
func blockResults(c *conversation, content []object, wrappers ...string) (found bool) {
	for _, b := range content {
		if b.str("type") == "tool_result" {
			found = true
			output := contentText(b.get("content"))
			if len(wrappers) > 0 {
				output = trimElements(output, wrappers...)
			}
			c.result(id(b.str("tool_use_id")), output, b.flag("is_error"))
		}
	}
	return found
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
	for _, b := range content {
		if b.str("type") == "tool_use" {
			c.call(id(b.str("id")), describeCall(b.str("name"), arguments(b, "input")))
		}
	}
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
	return blocks(message.get("content")), true
}

func (p *claude) attachment(c *conversation, rec object) {
	a := rec.object("attachment")
	switch a.str("type") {
	case "queued_command":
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

// A sidechain is a sub-agent's run of records. Where they carry no agentId,
// parallel runs are told apart by the record that each last wrote.
type sidechain struct {
	Agent string
	// Tip is the digest of the uuid of its latest record.
	Tip uint64
	// Idle marks a run that only warms a cache, and so reports nothing.
	Idle bool `json:",omitzero"`
}

const maxSidechains = 16

func (p *claude) sidechain(c *conversation, rec object, kind string) {
	if c.SubAgent || c.Dir == "" {
		c.setDir(rec.str("cwd"))
		c.setBranch(rec.str("gitBranch"))
	}
	// In a sub-agent's file, what is not marked as its own is its parent's.
	if rec.get("isSidechain").Type == gjson.False || c.copied {
		return
	}
	agent, parent := id(rec.str("agentId")), digest(rec.str("parentUuid"))
	if agent == "" && c.SubAgent {
		agent = strings.TrimPrefix(c.stem(), "agent-")
	}
	i := slices.IndexFunc(p.Chains, func(s sidechain) bool { return s.Agent == agent || agent == "" && s.Tip == parent })
	if i < 0 && agent == "" && (kind != "user" || rec.str("parentUuid") != "") {
		i = len(p.Chains) - 1
	}
	var chain sidechain
	if i >= 0 {
		chain = p.Chains[i]
		p.Chains = slices.Delete(p.Chains, i, i+1)
	} else {
		if agent == "" {
			agent = c.keyOr(id(rec.str("uuid")))
		}
		chain = sidechain{Agent: agent, Idle: strings.HasPrefix(agent, "aprompt_suggestion") || kind == "user" && contentText(claudeContent(rec)) == "Warmup"}
	}
	if rec.has("uuid") {
		chain.Tip = digest(rec.str("uuid"))
	}
	p.Chains = lastN(append(p.Chains, chain), maxSidechains)

	if kind == "assistant" && !chain.Idle {
		content, _ := claudeReply(rec)
		said, _ := texts(content)
		c.report(chain.Agent, strings.Join(said, "\n\n"))
	}
}
