package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"aforesaid/internal/text/clienttext"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/remote"
)

// beforeFirstPrompt is the Exchange of entries that come before any prompt.
const beforeFirstPrompt = "start"

// thread is the saved state that every format needs. Its JSON names are stored in cursors.
type thread struct {
	Session  string    `json:",omitzero"`
	SubAgent bool      `json:",omitzero"`
	Born     time.Time `json:",omitzero"`
	FirstDir string    `json:",omitzero"`
	Dir      string    `json:",omitzero"`
	Branch   string    `json:",omitzero"`
	Remote   string    `json:",omitzero"`

	Current exchange `json:",omitzero"`
	// Clock is the latest time of a prompt that has no id, and Ties counts those
	// that were no later. They keep such prompts' keys apart.
	Clock time.Time `json:",omitzero"`
	Ties  int       `json:",omitzero"`
	// OwnCalls are the latest calls whose output is our own stored text.
	OwnCalls recent `json:",omitempty"`

	// Turns are the latest exchanges that have not been undone.
	Turns []turn `json:",omitempty"`
	Jobs  []job  `json:",omitempty"`
	// Titles has the latest, which clients write again and again.
	Titles recent `json:",omitempty"`
	// Scripted is set while prompts come from a script, and Ignored once the file
	// has turned out to be no conversation of the person's.
	Scripted bool `json:",omitzero"`
	Ignored  bool `json:",omitzero"`

	// Spoken is set once the main agent has replied or called a tool.
	Spoken bool `json:",omitzero"`
	// MaybeMissed is set by a record of unknown shape that may be a prompt, and
	// Missed by one that surely is.
	MaybeMissed bool `json:"Odd,omitzero"`
	Missed      bool `json:"Drift,omitzero"`
}

// exchange is the state of the exchange that new entries join.
type exchange struct {
	Key string `json:",omitzero"`
	// Steps numbers the entries that have no id.
	Steps int `json:",omitzero"`
	// Saves counts our save requests. Saving is set while the last one is
	// being dealt with, and Answered once the agent has begun on it.
	Saves    int  `json:",omitzero"`
	Saving   bool `json:",omitzero"`
	Answered bool `json:",omitzero"`
}

func (t *thread) unrecognised() bool {
	return !t.SubAgent && !t.Ignored && (t.Missed || t.MaybeMissed && t.Spoken && t.Current.Key == "")
}

// A conversation collects the entries of one chunk on behalf of a parser.
type conversation struct {
	*thread
	path    string
	reread  func(span) object
	entries []Entry

	// again is how much of the file an earlier release has read.
	again int64

	// These describe the record being parsed. delegate names the sub-agent that wrote it, if one did.
	at       span
	time     time.Time
	copied   bool
	imported bool
	delegate string
}

func (c *conversation) batch(agent string, next Cursor) Batch {
	return Batch{
		Agent: agent, Session: c.Session, SubAgent: c.SubAgent, Dir: c.FirstDir, Remote: c.Remote, Born: c.Born,
		Entries: c.entries, Next: next, Unrecognised: c.unrecognised(),
	}
}

// stem is the file's name without its extensions.
func (c *conversation) stem() string {
	name := withoutZstdExt(filepath.Base(c.path))
	return copyValid(strings.TrimSuffix(name, filepath.Ext(name)))
}

var genericName = regexp.MustCompile(`(?i)^(?:\d{0,4}|(?:session|transcript|conversation|chat|thread|history|message|event|rollout|log|output|export)s?` +
	`|main|current|latest|default|index|data|out|test|agent|claude|codex|gemini|qwen|copilot|cursor|pi)$`)

// sessionNamed makes an id from the name of a file or folder, for a session whose
// records give none. A name that unrelated files share is qualified by the path.
func (c *conversation) sessionNamed(name string) string {
	if !genericName.MatchString(name) {
		return name
	}
	dir := filepath.Dir(c.path)
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return fmt.Sprintf("%s-%016x", name, digest(dir, c.stem()))
}

// maxPath bounds the directories and branches that are saved in a cursor.
const maxPath = 4096

func (c *conversation) setDir(dir string) {
	if dir == "" || dir == c.Dir || len(dir) > maxPath {
		return
	}
	c.Dir = copyValid(dir)
	if c.FirstDir == "" {
		c.FirstDir = c.Dir
		c.Ignored = c.Ignored || clienttext.IsObserverDir(dir)
	}
}

// setRemote takes the address of the current directory's remote, which may hold credentials.
func (c *conversation) setRemote(address string) {
	if c.Remote == "" && c.Dir == c.FirstDir {
		c.Remote = copyValid(remote.Name(address))
	}
}

func (c *conversation) setBranch(branch string) {
	if branch == "HEAD" { // what clients write outside git, or on no branch
		branch = ""
	}
	if branch != c.Branch && len(branch) <= maxPath {
		c.Branch = copyValid(branch)
	}
}

func (c *conversation) exchangeKey() string {
	return cmp.Or(c.Current.Key, beforeFirstPrompt)
}

// add fills in what e shares with its record and exchange, and emits it.
func (c *conversation) add(e Entry) {
	if c.Session == "" {
		c.Session = c.sessionNamed(c.stem())
	}
	if c.Ignored {
		return
	}
	if e.Kind != Report {
		e.Exchange = cmp.Or(e.Exchange, c.exchangeKey())
	}
	if e.Time.IsZero() {
		e.Time = c.time
	}
	e.Dir, e.Branch = c.Dir, c.Branch
	e.Copy = e.Copy || c.copied || c.imported
	e.Imported = c.imported
	e.Again = c.at.At < c.again
	e.Text, e.Tool, e.Plan, e.Diff = copyValid(e.Text), copyValid(e.Tool), copyValid(e.Plan), copyValid(e.Diff)
	for i, file := range e.Files {
		e.Files[i] = copyValid(file)
	}
	c.entries = append(c.entries, e)
}

// open emits a Prompt or Command and begins its exchange.
func (c *conversation) open(e Entry) {
	text, isPlan := clienttext.Unwrap(e.Text)
	e.Text = text
	if isPlan {
		e.Plan = text
	}
	e.Previous, e.Scripted = c.Current.Key, c.Scripted
	c.Current = exchange{Key: e.Key}
	c.Turns = lastN(append(c.Turns, turn{Key: e.Key}), maxTurns)
	c.add(e)
}

// title emits the client's name for the session. Before the first prompt there
// is no exchange to keep it with, but clients repeat it.
func (c *conversation) title(text string, chosen bool) {
	text = strings.TrimSpace(text)
	if text != "" && !c.SubAgent && c.Current.Key != "" && !c.Titles.repeats(fmt.Sprint(chosen, text)) {
		c.add(Entry{Kind: Title, Key: fmt.Sprintf("title:%016x", digest(text)), Text: text, Chosen: chosen})
	}
}

// openMessage is open for a prompt that is known by its MessageID, if it has one.
func (c *conversation) openMessage(e Entry) {
	e.Key = e.MessageID
	if e.Key == "" {
		e.Key = c.promptKey("", c.time, e.Text)
	}
	c.open(e)
}

// originOf is the Origin of a prompt whose copies keep its id, which may be unique only within its session.
func originOf(messageID, text string) string {
	if messageID == "" {
		return ""
	}
	return fmt.Sprintf("%s:%016x", messageID, digest(text))
}

// textKey starts what promptKey returns.
const textKey = "p:"

// promptKey names a prompt that has no lasting id. Its time sets it apart where
// the clock has moved on, so that the key survives the loss of earlier lines;
// otherwise a count does.
func (c *conversation) promptKey(salt string, at time.Time, text string) string {
	key := fmt.Sprintf("%s%016x", textKey, digest(salt, at.Format(time.RFC3339Nano), text))
	if at.After(c.Clock) {
		c.Clock = at
		return key
	}
	c.Ties++
	return key + "-" + strconv.Itoa(c.Ties)
}

// keyOr returns key, or if that is empty the next key within the exchange.
func (c *conversation) keyOr(key string) string {
	if key != "" {
		return key
	}
	c.Current.Steps++
	return c.exchangeKey() + "/" + strconv.Itoa(c.Current.Steps)
}

// reply emits the main agent's text: a Summary if a save was asked for.
func (c *conversation) reply(key, messageID, text string) {
	text = strings.TrimSpace(ownoutput.Strip(text))
	if text == "" {
		return
	}
	c.Spoken, c.Current.Answered = true, true
	e := Entry{Kind: Reply, Key: c.keyOr(key), MessageID: messageID, Text: text}
	if c.Current.Saving {
		e.Kind = Summary
		e.Request = fmt.Sprintf("save:%s/%d", c.exchangeKey(), c.Current.Saves)
	}
	c.add(e)
}

func (c *conversation) report(agent, text string) {
	text = strings.TrimSpace(ownoutput.Strip(text))
	if text != "" && !clienttext.IsVerdict(text) {
		c.add(Entry{Kind: Report, Key: reportKey(agent), Text: clienttext.ReviewInProse(text)})
	}
}

func reportKey(agent string) string { return "report:" + agent }

// asDelegate has the calls and results that emit makes count as a sub-agent's.
func (c *conversation) asDelegate(agent string, emit func()) {
	c.delegate = agent
	emit()
	c.delegate = ""
}

// beginSave notes our save request. Clients record one request several times.
func (c *conversation) beginSave() {
	if !c.Current.Saving || c.Current.Answered {
		c.Current.Saves++
		c.Current.Saving = true
		c.Current.Answered = false
	}
}

// noteSaveRequest calls beginSave if one of the texts is our request, and reports whether one is.
func (c *conversation) noteSaveRequest(said ...string) bool {
	found := slices.ContainsFunc(said, ownoutput.IsSaveRequest)
	if found {
		c.beginSave()
	}
	return found
}

// endSave notes the end of a turn: whatever the agent says next is no summary.
func (c *conversation) endSave() {
	if c.Current.Answered {
		c.Current.Saving = false
	}
}

// call emits a ToolCall made by describeCall.
func (c *conversation) call(callID string, e Entry) {
	command := ""
	if e.Action == ActionRun {
		command = e.Text
	}
	if callID != "" && ownoutput.IsOwnTool(e.Tool, command) {
		c.OwnCalls.add(callID)
	}
	// A query would match itself ever after, and a note would outlive being forgotten.
	if ownoutput.IsOwnTool(e.Tool, "") {
		e.Text, e.Files = "", nil
	}
	e.Text, e.Diff = ownoutput.Strip(e.Text), ownoutput.Strip(e.Diff)
	if c.delegate != "" {
		if callID != "" && (e.Action == ActionRun || e.Action == ActionEdit) {
			e.Kind, e.Key, e.Exchange = DelegatedCall, c.callKey(callID), reportKey(c.delegate)
			c.add(e)
		}
		return
	}
	c.Spoken, c.Current.Answered = true, true
	e.Kind = ToolCall
	e.Key = c.keyOr(c.callKey(callID))
	c.add(e)
}

// callKey is "" for a call with no id.
func (c *conversation) callKey(callID string) string {
	switch {
	case callID == "":
		return ""
	case c.delegate != "":
		return "tool:" + c.delegate + "/" + callID
	}
	return "tool:" + callID
}

// A status is how a call ended, as its client tells it.
type status int

const (
	unfinished status = iota
	succeeded
	failed
)

func failedIf(isError bool) status {
	if isError {
		return failed
	}
	return succeeded
}

func (c *conversation) result(callID, output string, ended status) {
	if callID == "" {
		return
	}
	if c.OwnCalls.has(callID) {
		output = ""
	}
	e := Entry{Kind: ToolResult, Key: c.callKey(callID), Text: withoutOwnOutput(output), Failed: ended == failed, Unfinished: ended == unfinished}
	if c.delegate != "" {
		e.Kind, e.Exchange = DelegatedResult, reportKey(c.delegate)
	}
	c.add(e)
}

// copyValid makes s valid UTF-8 that does not keep its line's buffer alive.
func copyValid(s string) string {
	if utf8.ValidString(s) {
		return strings.Clone(s)
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// id makes an agent's identifier fit for keys and cursors.
func id(s string) string {
	if len(s) > 128 {
		return fmt.Sprintf("%016x", digest(s))
	}
	return copyValid(s)
}

// digest is the same for a text before and after its bad bytes were replaced.
func digest(parts ...string) uint64 {
	sum := sha256.Sum256([]byte(strings.ToValidUTF8(strings.Join(parts, "\x00"), "\uFFFD")))
	return binary.BigEndian.Uint64(sum[:])
}
