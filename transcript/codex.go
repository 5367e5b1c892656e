package transcript

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/text/ownoutput"
)

func codexClaims(rec object) bool {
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

	// Events is set once a prompt has come as an event. Fresh is set while the
	// model has not answered the last prompt, and Idle once its turn is over.
	Events bool `json:",omitzero"`
	Fresh  bool `json:",omitzero"`
	Idle   bool `json:",omitzero"`
	// Orphan is a user item that no event has confirmed, and Orphans counts
	// them. Strange is set by an unknown record that may have been that event.
	Orphan  span `json:",omitzero"`
	Orphans int  `json:",omitzero"`
	Strange bool `json:",omitzero"`

	Twins []twin     `json:",omitempty"`
	Tools codexTools `json:",omitzero"`
}

// A form is one of the ways in which a message is written.
type form int

const (
	asItem form = 1 << iota
	asEvent
	asCompletedItem
)

// A twin is a recent message, with the forms in which it has been seen.
type twin struct {
	Digest uint64
	Forms  form
	Step   int `json:",omitzero"`
}

const maxTwins = 6

// pair finds the earlier form of a message, and if there is none remembers this
// one. The same text in the same form again is another message.
func (p *codex) pair(f form, parts ...string) (t *twin, seen bool) {
	sum := digest(parts...)
	for i := range p.Twins {
		if t := &p.Twins[i]; t.Digest == sum && t.Forms&f == 0 {
			t.Forms |= f
			return t, true
		}
	}
	p.Twins = lastN(append(p.Twins, twin{Digest: sum, Forms: f}), maxTwins)
	return &p.Twins[len(p.Twins)-1], false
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
	if git := meta.object("git"); git.has("branch") {
		c.setBranch(git.str("branch"))
	}
	if p.Thread != "" {
		p.Replay.On = false
		return
	}

	named := anyUUID.FindAllString(c.stem(), 2)
	if thread == "" {
		thread = append(named, c.sessionNamed(c.stem()))[0]
	}
	p.Thread, c.Session = thread, thread
	if c.Born = meta.time("timestamp"); c.Born.IsZero() {
		c.Born = c.time
	}
	if len(named) == 2 {
		p.Salt = named[1]
	} else if meta.has("history_base") {
		p.Salt = c.Born.Format(time.RFC3339Nano)
	}

	source := meta.object("source")
	c.SubAgent = source.has("subagent") || meta.str("thread_source") == "subagent"
	p.Replay = codexReplay{Fork: c.SubAgent || meta.has("forked_from_id"), FirstOwn: meta.get("subagent_history_start_ordinal").Int()}
	if !c.SubAgent {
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

// item reads what was sent to or from the model. In the old format, bare, there
// are only these.
func (p *codex) item(c *conversation, item object, bare bool) {
	switch kind, role := item.word("type"), item.word("role"); {
	case role == "assistant" && (kind == "message" || kind == ""):
		p.reply(c, asItem, contentText(item.get("content")))
	case c.SubAgent:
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
		return
	}
	switch kind {
	case "user_message", "UserMessage":
		p.userEvent(c, f, event)
	case "HookPrompt":
		if said, _ := texts(blocks(event.get("fragments"))); slices.ContainsFunc(said, ownoutput.IsSaveRequest) {
			p.beginSave(c)
		}
	case "task_started", "turn_started":
		p.setTurn(event)
		p.Idle = !p.Fresh
		c.endSave()
	case "task_complete", "turn_complete", "turn_aborted":
		p.Idle, p.Fresh, p.Review = true, false, false
		c.Current.Saving = false
	case "entered_review_mode", "EnteredReviewMode":
		p.Review = true
	case "exited_review_mode", "ExitedReviewMode":
		p.Review = false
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
	human := soundsHuman(kind) || soundsHuman(body.str("role")) || soundsHuman(body.str("type"))
	worded := body.has("message") || body.has("text") || body.has("content")
	if human || worded && !body.has("role") {
		c.Odd, p.Strange = true, p.Strange || human || p.Orphan.Len > 0
	}
	if human && worded && !p.Events {
		c.Drift = true
	}
}

func (p *codex) compaction(c *conversation, f form) {
	if _, seen := p.pair(f, "compaction"); !seen && !c.SubAgent {
		c.add(Entry{Kind: Compaction, Key: c.keyOr("")})
	}
}

func (p *codex) beginSave(c *conversation) {
	p.Twins = nil
	c.beginSave()
}

func (p *codex) userEvent(c *conversation, f form, event object) {
	if kind := event.str("kind"); kind == "user_instructions" || kind == "environment_context" {
		return
	}
	said, media := texts(append(blocks(event.get("message")), blocks(event.get("content"))...))
	media = media || len(event.get("images").Array()) > 0 || len(event.get("local_images").Array()) > 0
	text := p.typed(c, said, media)
	if text == "" {
		c.Odd = c.Odd || len(said) == 0
		return
	}
	if p.Fresh {
		if _, seen := p.pair(f, "prompt", text); seen {
			return
		}
	}
	e := Entry{Kind: Prompt, Text: text, Time: c.time}
	if p.Review {
		e.Kind, e.Text, p.Review = Command, "/review "+text, false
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
	switch text := p.typed(c, said, media); {
	case text == "":
	case bare:
		p.open(c, Entry{Kind: Prompt, Text: text, MessageID: id(item.str("id"))})
	case !p.Fresh && !injectedTag.MatchString(leadingTag(text)):
		p.Orphan = c.at
		if p.Orphans++; p.Orphans > 3 && !p.Events && !c.copied {
			c.Drift = true
		}
	}
}

// typed returns what the person typed, and acts on our save request.
func (p *codex) typed(c *conversation, said []string, media bool) string {
	if slices.ContainsFunc(said, ownoutput.IsSaveRequest) {
		p.beginSave(c)
	}
	return codexTyped(said, media)
}

func (p *codex) open(c *conversation, e Entry) {
	e.Key = c.promptKey(p.Salt, e.Time, e.Text)
	if p.InTurn++; uuidTime(p.Turn) != "" {
		e.Origin = fmt.Sprintf("%s/%d/%016x", p.Turn, p.InTurn, digest(e.Text))
	}
	p.Fresh, p.Idle, p.Strange, p.Orphan, p.Orphans, p.Twins = true, false, false, span{}, 0, nil
	c.open(e)
}

// modelTurn precedes anything the model does. If no event announced what it is
// answering, the user item stands in, so that a change of format loses nothing.
func (p *codex) modelTurn(c *conversation) {
	unprompted := !p.Events || p.Idle || p.Strange
	if p.Orphan.Len > 0 && unprompted {
		rec := c.reread(p.Orphan)
		e := Entry{Kind: Prompt, Time: rec.time("timestamp"), Text: codexTyped(itemTexts(rec.object("payload")))}
		if p.Events && !p.Strange {
			// This client does announce what is typed, so it sent this itself.
			e.Kind = Command
		}
		c.Drift = c.Drift || e.Kind == Prompt && !c.copied
		p.open(c, e)
	} else if p.Strange && p.Idle {
		c.Drift = true
	}
	p.Fresh, p.Idle, p.Strange, p.Orphan = false, false, false, span{}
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
	if !seen || planned {
		c.reply(fmt.Sprintf("%s/%d", c.exchangeKey(), t.Step), "", text)
	}
}
