package transcript

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	codexTags = []string{
		"environment_context", "user_instructions", "user_shell_command", "user_action", "turn_aborted",
		"subagent_notification", "skill", "recommended_plugins", "goal_context", "codex_internal_context",
	}
	// codexNotes begin user items that the client wrote. They get no event.
	codexNotes = []string{
		"# AGENTS.md instructions", "Warning: apply_patch was requested via", "Warning: The maximum number of unified exec",
		"Another language model started to solve this problem",
	}
	// injectedTag matches the style in which Codex names its own tags.
	injectedTag = regexp.MustCompile(`^[a-z]+(?:_[a-z]+)+$`)
	imageLabel  = regexp.MustCompile(`^(?:<image(?: [^\n]*)?>|</image>)$`)
	// requestHeading ends the context that the editor and desktop apps put first.
	requestHeading = regexp.MustCompile(`(?m)^## My request(?: for Codex)?:`)
)

// itemTexts returns a user item's text blocks, less the client's notes.
func itemTexts(item object) (said []string, media bool) {
	said, media = texts(blocks(item.get("content")))
	return slices.DeleteFunc(said, func(text string) bool { return hasAnyPrefix(strings.TrimSpace(text), codexNotes...) }), media
}

// codexTyped returns what a person typed in a message's text blocks.
func codexTyped(said []string, media bool) string {
	var kept []string
	for _, text := range said {
		text = typedText(text)
		if slices.Contains(codexTags, leadingElement(text)) || media && imageLabel.MatchString(text) {
			continue
		}
		if hasAnyPrefix(text, "# ", "<") {
			if at := requestHeading.FindStringIndex(text); at != nil {
				// With nothing typed, the attached context is the message.
				text = strings.TrimSpace(text[at[1]:])
				media = true
			}
		}
		if text != "" {
			kept = append(kept, text)
		}
	}
	return joinTyped(kept, media)
}

// codexReplay follows the copy of its parent's history with which a fork or a
// sub-agent's file may start. The copies have new times, and nothing marks the last.
type codexReplay struct {
	// Fork is set if the file may have copies, and On while they are being read.
	Fork bool `json:",omitzero"`
	On   bool `json:",omitzero"`
	// FirstOwn is the ordinal of the first record that is no copy, if stated.
	FirstOwn int64 `json:",omitzero"`
	// Dated is set once a turn's id has shown that it is older than the file.
	Dated bool `json:",omitzero"`
	// Last is the time of the latest copy.
	Last time.Time `json:",omitzero"`
}

// replayPause is longer than any gap between copies, which are written at once.
const replayPause = time.Second

// begin is called at the header of another session.
func (r *codexReplay) begin(c *conversation) {
	r.On = r.Fork
	r.Last = c.time
}

func (r *codexReplay) follow(c *conversation, thread string, rec, payload object) {
	if r.FirstOwn > 0 && rec.has("ordinal") {
		r.On = rec.get("ordinal").Int() < r.FirstOwn
		return
	}
	if !r.On {
		return
	}
	turn, born := uuidTime(payload.str("turn_id")), uuidTime(thread)
	switch {
	case turn != "" && born != "":
		r.On = turn < born
		r.Dated = true
	case payload.str("type") == "thread_settings_applied" && payload.str("thread_id") == thread:
		r.On = false
	case !r.Dated && !c.time.Before(c.Born):
		r.On = c.time.After(time.Time{}) && c.time.Sub(r.Last) < replayPause
	case c.time.IsZero():
		r.On = r.Dated
	}
	r.Last = c.time
}

// uuidTime returns the sortable time in a version 7 UUID, or "" for other ids.
func uuidTime(uuid string) string {
	if len(uuid) != 36 || uuid[14] != '7' {
		return ""
	}
	return uuid[:13]
}
