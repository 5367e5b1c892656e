package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
)

func isOtherGeminiFile(path string) bool { return isOutside(path, "/.gemini/tmp/", "chats") }

// geminiDocument matches the names of older sessions, each one JSON document.
var geminiDocument = regexp.MustCompile(`^session-\d{4}-\d\d-\d\dT[\w-]+\.json$`)

func isGeminiRecord(rec object) bool {
	switch rec.str("type") {
	case "":
		return rec.has("sessionId") && (rec.has("projectHash") || rec.has("startTime") && rec.has("lastUpdated"))
	case "gemini":
		return true
	case "user":
		return rec.has("id") && rec.has("timestamp") && rec.has("content") && !rec.has("message")
	}
	return false
}

// gemini parses Gemini CLI's chats, which are logs of edits to a list of
// messages. Compression appends a summary and recent history under new ids and
// with no mark. What tells them from live messages is that the summary follows
// a new preamble or has its own tags, and that the copies come in one burst.
type gemini struct {
	// Reset is set directly after a session context in mid-conversation.
	Reset bool `json:",omitzero"`
	// Held is a record that is either a prompt or a summary: the next record will tell which.
	Held span `json:",omitzero"`
	// Burst is the time of the last copy, while more may follow.
	Burst time.Time `json:",omitzero"`

	// Seen has the recent messages, each of which is written again as it changes.
	// Open is the id of the reply that may still change.
	Seen recent `json:",omitempty"`
	Open string `json:",omitzero"`
	// Typed is the digest of the last prompt.
	Typed uint64 `json:",omitzero"`
}

const (
	// geminiThanks is the reply that the client puts after a summary.
	geminiThanks      = "Got it. Thanks for the additional context!"
	geminiInterrupted = "[The previous response was interrupted"
	// burstGap is the longest pause between two copies.
	burstGap = time.Second
)

func (p *gemini) parse(c *conversation, rec object) {
	if p.Held.Len > 0 {
		p.release(c, rec)
	}
	if rec.has("type") {
		p.message(c, rec, true)
		return
	}
	p.Burst, p.Reset = time.Time{}, false
	switch {
	case rec.has("$set"):
		p.snapshot(c, blocks(rec.object("$set").get("messages")))
		c.title(rec.object("$set").str("summary"), false)
	case rec.has("$rewindTo"):
		c.rewindTo(id(rec.str("$rewindTo")))
	case rec.has("sessionId"):
		p.header(c, rec)
	case !rec.has("$patch"):
		c.MaybeMissed = true
	}
}

func (p *gemini) header(c *conversation, rec object) {
	messages := blocks(rec.get("messages"))
	if c.Session == "" {
		c.Session, c.Born = id(rec.str("sessionId")), rec.time("startTime")
		chats := filepath.Dir(c.path)
		c.SubAgent = rec.str("kind") == "subagent"
		if c.SubAgent && filepath.Base(filepath.Dir(chats)) == "chats" {
			c.Session, chats = id(filepath.Base(chats)), filepath.Dir(chats)
		}
		if filepath.Base(chats) == "chats" {
			root, _, _ := disk.ReadSmall(filepath.Join(filepath.Dir(chats), ".project_root"), maxPath) // older clients write none
			c.setDir(strings.Trim(disk.Text(root), " \t\n\x00"))
		}
		if c.Dir == "" {
			c.setDir(cmp.Or(rec.get("directories").Get("0").Str, hashedDir(rec.str("projectHash"), messages)))
		}
	}
	for _, message := range messages {
		p.message(c, message, false)
	}
	c.title(rec.str("summary"), false)
}

// hashedDir finds, above the files that were used, the folder with this SHA-256.
func hashedDir(hash string, messages []object) string {
	for _, message := range messages {
		for _, call := range blocks(message.get("toolCalls")) {
			for _, file := range describeCall("read", call.object("args")).Files {
				for dir := range ancestors(file) {
					if sum := sha256.Sum256([]byte(dir)); hex.EncodeToString(sum[:]) == hash {
						return dir
					}
				}
			}
		}
	}
	return ""
}

// snapshot takes from a list of copies only the directory and any compression.
func (p *gemini) snapshot(c *conversation, messages []object) {
	if c.Dir == "" && len(messages) > 0 {
		said, _ := partTexts(blocks(messages[0].get("content")))
		p.context(c, said)
	}
	if i := slices.IndexFunc(messages, isGeminiThanks); i >= 0 && !c.SubAgent {
		c.time = messages[i].time("timestamp")
		p.compacted(c, messages[i])
	}
}

func (p *gemini) compacted(c *conversation, thanks object) {
	// Later snapshots repeat the message, or renew its id, within one exchange.
	if !p.Seen.repeats(id(thanks.str("id"))) {
		c.add(Entry{Kind: Compaction, Key: c.exchangeKey() + "/compaction"})
	}
}

func isGeminiThanks(rec object) bool {
	return isGeminiHistory(rec) && contentText(rec.get("content")) == geminiThanks
}

// isGeminiHistory reports whether the client wrote a reply from its own history.
func isGeminiHistory(rec object) bool {
	return rec.str("type") == "gemini" && !rec.has("model") && rec.get("content").IsArray()
}

// release reads the held record as a summary or a prompt, given the one after it.
func (p *gemini) release(c *conversation, next object) {
	held := c.reread(p.Held)
	p.Held = span{}
	c.time = held.time("timestamp")
	if isGeminiThanks(next) {
		p.Burst = c.time
	} else {
		p.prompt(c, held)
	}
}

// message reads one message. Only one that has a line to itself can be held.
func (p *gemini) message(c *conversation, rec object, alone bool) {
	c.time = rec.time("timestamp")
	kind, key := rec.str("type"), id(rec.str("id"))
	reset := p.Reset
	p.Reset = false
	if isGeminiThanks(rec) && !c.SubAgent {
		p.Burst = c.time
		p.compacted(c, rec)
		return
	}
	if !p.Burst.IsZero() && c.time.Sub(p.Burst).Abs() <= burstGap && (kind == "user" && !rec.has("displayContent") || isGeminiHistory(rec)) {
		p.Burst = c.time
		return
	}
	p.Burst = time.Time{}

	switch kind {
	case "gemini":
		p.reply(c, rec, key)
	case "user":
		parts := blocks(rec.get("content"))
		said, media := partTexts(parts)
		p.Reset = p.context(c, said) && c.Spoken
		switch {
		case c.SubAgent:
		case partResults(c, parts, "", false):
		case key != "" && p.Seen.has(key):
		case len(said) == 0 && !media:
			c.MaybeMissed = true
		case p.Reset:
		case alone && c.Spoken && (reset || slices.ContainsFunc(said, looksCompressed)) && !rec.has("displayContent"):
			p.Held = c.at
		default:
			p.prompt(c, rec)
		}
	case "info", "warning", "error":
	default:
		c.Missed = c.Missed || suggestsPrompt(kind) || rec.has("model") && rec.has("content")
	}
}

var geminiWorkspace = regexp.MustCompile(`(?m)(?:Workspace Directories:\*\*\s+- |working in the directory: |working in the following directories:\s+- )(.+)$`)

// context reports whether said is the client's preamble, and notes its directory.
func (p *gemini) context(c *conversation, said []string) bool {
	if len(said) == 0 || !hasAnyPrefix(strings.TrimSpace(said[0]), "<session_context>", "This is the Gemini CLI. We are setting up the context") {
		return false
	}
	if match := geminiWorkspace.FindStringSubmatch(said[0]); match != nil && c.Dir == "" {
		c.setDir(strings.TrimSpace(match[1]))
	}
	return true
}

func (p *gemini) prompt(c *conversation, rec object) {
	key := id(rec.str("id"))
	p.Seen.add(key)
	p.Open = ""
	said, media := partTexts(blocks(rec.get("content")))
	// The displayContent of our request is the prompt before it.
	if c.noteSaveRequest(said...) {
		return
	}
	kind := Prompt
	text := typedPrompt(withoutReferences(said), media, "session_context", "loaded_context")
	shown, _ := partTexts(blocks(rec.get("displayContent")))
	typed := typedPrompt(shown, false)
	switch {
	case text == "" || isGeminiNote(text):
		return
	case typed == "" || typed == text:
	case slashWord.MatchString(typed) && !strings.HasPrefix(text, typed):
		kind, text = Command, typed
	case strings.Contains(text, typed) || strings.Contains(typed, "@"):
		text = typed
	case c.Spoken && digest(typed) == p.Typed:
		// Another hook's reason, shown as the prompt whose turn it extends.
		c.endSave()
		return
	default:
		text = typed
	}
	p.Typed = digest(text)
	c.openMessage(Entry{Kind: kind, MessageID: key, Origin: key, Text: text})
}

func looksCompressed(text string) bool {
	return containsAny(text, "<state_snapshot>", "<scratchpad>", "<overall_goal>")
}

func isGeminiNote(text string) bool {
	return hasAnyPrefix(text, shellNote, "[System: You ", "System: Please continue.", "System: Potential loop detected", "This is the Gemini CLI. We are setting up") ||
		hasAnyPrefix(text, "<state_snapshot>", "<scratchpad>") && strings.HasSuffix(text, "</state_snapshot>")
}

func (p *gemini) reply(c *conversation, rec object, key string) {
	parts, calls := blocks(rec.get("content")), blocks(rec.get("toolCalls"))
	said, _ := partTexts(parts)
	text := strings.Join(said, "")
	if c.SubAgent {
		for _, call := range calls {
			if call.str("name") == "complete_task" {
				text = cmp.Or(taskResult(call.object("args")), text)
			}
		}
		c.report(c.stem(), text)
		c.asDelegate(c.stem(), func() { geminiCalls(c, calls, true) })
		return
	}
	current := key == "" || key == p.Open || !p.Seen.has(key)
	if current {
		if key != p.Open {
			p.Seen.add(key)
		}
		p.Open = key
		if !strings.HasPrefix(text, geminiInterrupted) {
			c.reply(key, key, text)
		}
		partCalls(c, parts)
	}
	geminiCalls(c, calls, current)
}

// geminiCalls emits the results of calls, and with isNew the calls too.
func geminiCalls(c *conversation, calls []object, isNew bool) {
	for _, call := range calls {
		callID := id(call.str("id"))
		if isNew {
			c.call(callID, describeCall(call.str("name"), arguments(call, "args")))
		}
		partResults(c, blocks(call.get("result")), callID, call.str("status") == "error")
	}
}

// taskResult reads what a sub-agent hands back: text, in as many objects as its
// definition asks for.
func taskResult(args object) string {
	for range 3 {
		if len(args) != 1 {
			break
		}
		if inner := args.object(args[0].name); inner != nil {
			args = inner
		} else {
			return args.get(args[0].name).String()
		}
	}
	return summarise(args)
}
