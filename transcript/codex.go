package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"aforesaid/internal/text/clienttext"
)

func isCodexRecord(rec object) bool {
	switch rec.str("type") {
	case "session_meta", "turn_context", "response_item", "event_msg", "compacted", "world_state":
		return rec.has("payload")
	case "message":
		return rec.has("role") && containsAny(rec.get("content").Raw, `"input_text"`, `"output_text"`)
	case "":
		return rec.has("record_type") || rec.has("id") && rec.has("timestamp") && (rec.get("instructions").Exists() || rec.has("git") || len(rec) == 2)
	}
	return false
}

// codex parses Codex's rollouts. Most things in them are written twice, as an
// item sent to or from the model and as an event for the user interface, and
// migration rewrites the events under new ids. So no key depends on an event's id.
type codex struct {
	// Thread is the file's own id, which for a sub-agent is not the session's.
	Thread string `json:",omitzero"`
	// Salt sets a rewound session's second file apart from its first.
	Salt string `json:",omitzero"`
	// Turn is the current turn's id, and InTurn counts its prompts.
	Turn   string `json:",omitzero"`
	InTurn int    `json:",omitzero"`
	// Review is set between a /review and the message it sends.
	Review bool        `json:",omitzero"`
	Replay codexReplay `json:",omitzero"`

	// Events is set once a prompt has come as an event.
	Events bool `json:",omitzero"`
	// Unanswered is set until the model acts on the last prompt, and Idle once its turn is over.
	Unanswered bool `json:"Fresh,omitzero"`
	Idle       bool `json:",omitzero"`
	// Unconfirmed is the latest user item that no event has confirmed, and
	// UnconfirmedCount counts such items. UnknownEvent is set by an unknown
	// record that may have been the confirmation.
	Unconfirmed      span `json:"Orphan,omitzero"`
	UnconfirmedCount int  `json:"Orphans,omitzero"`
	UnknownEvent     bool `json:"Strange,omitzero"`

	Messages []codexMessage `json:"Twins,omitempty"`
	Tools    codexTools     `json:",omitzero"`

	// inRewind is set while the file is read only to find what a rewind undid.
	inRewind bool
}

// A form is one of the ways in which a message is written.
type form int

const (
	asItem form = 1 << iota
	asEvent
	asCompletedItem
)

// A codexMessage is a recent message, with the forms in which it has been seen.
type codexMessage struct {
	Digest uint64
	Forms  form
	// Step numbers a reply within its exchange.
	Step int `json:",omitzero"`
}

const maxCodexMessages = 6

// pair finds the earlier form of a message, and if there is none remembers this
// one. The same text in the same form again is another message.
func (p *codex) pair(f form, parts ...string) (t *codexMessage, seen bool) {
	sum := digest(parts...)
	for i := range p.Messages {
		if t := &p.Messages[i]; t.Digest == sum && t.Forms&f == 0 {
			t.Forms |= f
			return t, true
		}
	}
	p.Messages = lastN(append(p.Messages, codexMessage{Digest: sum, Forms: f}), maxCodexMessages)
	return &p.Messages[len(p.Messages)-1], false
}

func (p *codex) parse(c *conversation, rec object) {
	kind, payload := rec.str("type"), rec.object("payload")
	c.time = rec.time("timestamp")
	switch {
	case kind == "session_meta":
		p.meta(c, payload)
		return
	case kind == "" && rec.has("id") && p.Thread == "":
		p.meta(c, rec)
		return
	case p.Thread == "":
		p.meta(c, nil)
	}
	p.Replay.follow(c, p.Thread, rec, payload)
	c.copied = p.Replay.On
	c.imported = isImportedTurn(p.Turn)
	if c.SubAgent {
		c.delegate = p.Thread
	}

	switch kind {
	case "turn_context":
		c.setDir(payload.str("cwd"))
		p.setTurn(payload)
	case "response_item":
		p.item(c, payload, false)
	case "event_msg":
		p.event(c, payload)
	case "compacted":
		p.compaction(c, asItem)
	default:
		if rec.has("payload") {
			p.unknown(c, kind, payload)
		} else {
			p.item(c, rec, true)
		}
	}
}

// meta reads a session header. Only the first names the file: others come from
// resuming it, or from the parent that a fork replays.
func (p *codex) meta(c *conversation, meta object) {
	thread := id(meta.str("id"))
	if p.Thread != "" && thread != p.Thread {
		p.Replay.begin(c)
		return
	}
	c.setDir(meta.str("cwd"))
	git := meta.object("git")
	c.setRemote(git.str("repository_url"))
	if git.has("branch") {
		c.setBranch(git.str("branch"))
	}
	if p.Thread != "" {
		p.Replay.On = false
		return
	}

	if thread == "" {
		thread = cmp.Or(anyUUID.FindString(c.stem()), c.sessionNamed(c.stem()))
	}
	p.Thread, c.Session = thread, thread
	c.Born = cmp.Or(meta.time("timestamp"), c.time)
	if named := anyUUID.FindAllString(c.stem(), 2); len(named) == 2 {
		p.Salt = named[1]
	} else if meta.has("history_base") {
		p.Salt = c.Born.Format(time.RFC3339Nano)
	}

	source := meta.object("source")
	c.SubAgent = source.has("subagent") || meta.str("thread_source") == "subagent"
	p.Replay = codexReplay{Fork: c.SubAgent || meta.has("forked_from_id"), FirstOwn: meta.get("subagent_history_start_ordinal").Int()}
	c.Scripted = meta.str("source") == "exec"
	c.Ignored = c.Ignored || strings.Contains(source.raw("subagent"), `"guardian"`) || meta.str("thread_source") == "guardian_review"
	if !c.SubAgent {
		if meta.object("history_base").has("thread_id") && !p.inRewind {
			p.rewindFiles(c, meta.object("history_base"))
		}
		return
	}
	spawn := source.object("subagent").object("thread_spawn")
	for _, parent := range []string{meta.str("session_id"), meta.str("parent_thread_id"), spawn.str("parent_thread_id"), meta.str("forked_from_id")} {
		if parent != "" && parent != thread {
			c.Session = id(parent)
			return
		}
	}
}

func (p *codex) setTurn(payload object) {
	if turn := payload.str("turn_id"); turn != "" && turn != p.Turn {
		p.Turn, p.InTurn = id(turn), 0
	}
}

// item reads what was sent to or from the model. bare is set in the old format,
// which has items only.
func (p *codex) item(c *conversation, item object, bare bool) {
	kind, role := item.word("type"), item.word("role")
	switch {
	case role == "assistant" && (kind == "message" || kind == ""):
		p.reply(c, asItem, contentText(item.get("content")))
	case c.SubAgent:
		if !c.copied {
			p.toolItem(c, kind, item)
		}
	case role == "user" && (kind == "message" || kind == ""):
		p.userItem(c, item, bare)
	case !p.toolItem(c, kind, item):
		p.unknown(c, kind, item)
	}
}

func (p *codex) event(c *conversation, event object) {
	kind, f := event.str("type"), asEvent
	if kind == "item_completed" {
		p.setTurn(event)
		event, f = event.object("item"), asCompletedItem
		kind = event.str("type")
	}
	if kind == "agent_message" || kind == "AgentMessage" {
		p.reply(c, f, contentText(event.get("message"))+contentText(event.get("content")))
		return
	}
	if c.SubAgent {
		if !c.copied {
			p.toolEvent(c, kind, event)
		}
		return
	}
	switch kind {
	case "user_message", "UserMessage":
		p.userEvent(c, f, event)
	case "HookPrompt":
		said, _ := texts(blocks(event.get("fragments")))
		p.noteSaveRequest(c, said)
	case "task_started", "turn_started":
		p.setTurn(event)
		p.Idle = !p.Unanswered
		c.endSave()
	case "task_complete", "turn_complete", "turn_aborted":
		p.Idle = true
		p.Unanswered, p.Review = false, false
		c.Current.Saving = false
	case "entered_review_mode", "EnteredReviewMode":
		p.Review = true
	case "exited_review_mode", "ExitedReviewMode":
		p.Review = false
	case "thread_rolled_back":
		c.rewindTurns(int(event.get("num_turns").Int()))
	case "thread_name_updated":
		c.title(event.str("thread_name"), false)
	case "context_compacted", "ContextCompaction":
		p.compaction(c, asEvent)
	default:
		if !p.toolEvent(c, kind, event) {
			p.unknown(c, kind, event)
		}
	}
}

// unknown looks at a record that no rule reads, in case it is a prompt.
func (p *codex) unknown(c *conversation, kind string, body object) {
	if c.SubAgent || containsAny(strings.ToLower(kind), "request", "reasoning", "item_", "error", "warning", "agent", "delta") {
		return
	}
	human := suggestsPrompt(kind) || suggestsPrompt(body.str("role")) || suggestsPrompt(body.str("type"))
	hasText := body.has("message") || body.has("text") || body.has("content")
	if human || hasText && !body.has("role") {
		c.MaybeMissed = true
		p.UnknownEvent = p.UnknownEvent || human || p.Unconfirmed.Len > 0
	}
	if human && hasText && !p.Events {
		c.Missed = true
	}
}

func (p *codex) compaction(c *conversation, f form) {
	if _, seen := p.pair(f, "compaction"); !seen && !c.SubAgent {
		c.add(Entry{Kind: Compaction, Key: c.keyOr("")})
	}
}

func (p *codex) noteSaveRequest(c *conversation, said []string) {
	if c.noteSaveRequest(said...) {
		p.Messages = nil
	}
}

func (p *codex) userEvent(c *conversation, f form, event object) {
	if kind := event.str("kind"); kind == "user_instructions" || kind == "environment_context" {
		return
	}
	said, media := texts(append(blocks(event.get("message")), blocks(event.get("content"))...))
	media = media || len(event.get("images").Array()) > 0 || len(event.get("local_images").Array()) > 0
	p.noteSaveRequest(c, said)
	text := codexTyped(said, media)
	if text == "" {
		c.MaybeMissed = c.MaybeMissed || len(said) == 0
		return
	}
	if p.Unanswered {
		if _, seen := p.pair(f, "prompt", text); seen {
			return
		}
	}
	e := Entry{Kind: Prompt, Text: text, Time: c.time}
	if p.Review {
		e.Kind, e.Text = Command, "/review "+text
		p.Review = false
	}
	// Migration numbers the items it makes; those are not the agent's ids.
	if item := event.str("id"); !strings.HasPrefix(item, "item-") {
		e.MessageID = id(item)
	}
	p.Events = true
	p.open(c, e)
	p.pair(f, "prompt", text)
}

func (p *codex) userItem(c *conversation, item object, bare bool) {
	said, media := itemTexts(item)
	for _, text := range said {
		if bare && leadingTag(strings.TrimSpace(text)) == "environment_context" {
			c.setDir(inside(text, "cwd"))
		}
	}
	p.noteSaveRequest(c, said)
	text := codexTyped(said, media)
	switch {
	case text == "":
	case bare:
		p.open(c, Entry{Kind: Prompt, Text: text, MessageID: id(item.str("id"))})
	case !p.Unanswered && !injectedTag.MatchString(leadingTag(text)):
		p.Unconfirmed = c.at
		p.UnconfirmedCount++
		if p.UnconfirmedCount > 3 && !p.Events && !c.copied {
			c.Missed = true
		}
	}
}

func (p *codex) open(c *conversation, e Entry) {
	e.Key = c.promptKey(p.Salt, e.Time, e.Text)
	p.InTurn++
	if c.imported { // it is as Claude Code had it
		from, text := claudeSender([]string{e.Text}, false, false)
		e.Text = cmp.Or(text, e.Text)
		if from != person {
			e.Kind = Command
		}
	}
	if uuidTime(p.Turn) != "" {
		e.Origin = fmt.Sprintf("%s/%d/%016x", p.Turn, p.InTurn, digest(e.Text))
	}
	p.clearPending()
	p.Unanswered = true
	p.UnconfirmedCount = 0
	p.Messages = nil
	c.open(e)
}

// modelTurn precedes anything the model does. If no event announced what it is
// answering, the user item is the prompt, so that a change of format loses nothing.
func (p *codex) modelTurn(c *conversation) {
	unprompted := !p.Events || p.Idle || p.UnknownEvent
	if p.Unconfirmed.Len > 0 && unprompted {
		rec := c.reread(p.Unconfirmed)
		e := Entry{Kind: Prompt, Time: rec.time("timestamp"), Text: codexTyped(itemTexts(rec.object("payload")))}
		if p.Events && !p.UnknownEvent {
			// This client does announce what is typed, so it sent this itself.
			e.Kind = Command
		}
		c.Missed = c.Missed || e.Kind == Prompt && !c.copied
		p.open(c, e)
	} else if p.UnknownEvent && p.Idle {
		c.Missed = true
	}
	p.clearPending()
}

func (p *codex) clearPending() {
	p.Unanswered, p.Idle, p.UnknownEvent = false, false, false
	p.Unconfirmed = span{}
}

func (p *codex) reply(c *conversation, f form, text string) {
	text = trimElements(text, "oai-mem-citation")
	if c.SubAgent {
		// Both forms say the same, and a report replaces the one before.
		if !c.copied {
			c.report(p.Thread, text)
		}
		return
	}
	if text == "" {
		return
	}
	p.modelTurn(c)
	// The event leaves out a plan that the item has.
	prose, _, planned := strings.Cut(text, "<proposed_plan>")
	t, seen := p.pair(f, "reply", strings.TrimSpace(prose))
	if !seen {
		c.Current.Steps++
		t.Step = c.Current.Steps
	}
	if c.imported {
		text = withoutImportedTools(text)
	}
	if !seen || planned {
		c.reply(fmt.Sprintf("%s/%d", c.exchangeKey(), t.Step), "", clienttext.ReviewInProse(text))
	}
}
