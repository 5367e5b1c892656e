package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/text/clienttext"
)

// A sender says who wrote a user record.
type sender int

const (
	// clientNote is the client's text that starts no turn.
	clientNote sender = iota
	person
	slashCommand
	// clientTurn is the client's text that may start a turn of its own.
	clientTurn
)

var (
	claudeWrappers = []string{"ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook", "session-start-hook"}
	claudeTags     = map[string]sender{
		"command-name": slashCommand, "command-message": slashCommand, "command-args": slashCommand,

		"local-command-stdout": clientNote, "local-command-stderr": clientNote, "local-command-caveat": clientNote,
		"user-memory-input": clientNote, "post-tool-use-hook": clientNote,

		"bash-input": clientTurn, "bash-stdout": clientTurn, "bash-stderr": clientTurn, "bash-notification": clientTurn,
		"task-notification": clientTurn, "agent-notification": clientTurn, "teammate-message": clientTurn,
		"cross-session-message": clientTurn, "scheduled-task": clientTurn, "ci-monitor-event": clientTurn, "create-pr-command": clientTurn,
	}
	claudeEnding = regexp.MustCompile(`</[a-z-]+>$`)
	pasteTag     = regexp.MustCompile(`</?pasted_content(?: id="[^"]*")?>`)
	slashWord    = regexp.MustCompile(`^/[\w:-]+(?:\s|$)`)
)

// claudeSender says who wrote the text blocks of a user record, and what was
// typed. With typed set, the record says itself that a person wrote it.
func claudeSender(said []string, media, typed bool) (sender, string) {
	var kept []string
	for _, text := range said {
		text = strings.TrimSpace(text)
		if !typed && hasAnyPrefix(text, "Stop hook feedback:", "Another Claude session sent a message:") {
			return clientTurn, ""
		}
		text = typedText(text, claudeWrappers...)
		from, marked := claudeMarkup(text, typed)
		switch {
		case text == "" || strings.HasPrefix(text, "[Request interrupted by user") || !typed && clienttext.IsNotice(text):
		case marked && (len(kept) > 0 || from == clientNote):
		case marked && from == slashCommand:
			return from, commandLine(text)
		case marked:
			return from, ""
		case text == "/compact":
			return slashCommand, text
		default:
			kept = append(kept, text)
		}
	}
	text := strings.Join(kept, "\n\n")
	if strings.Contains(text, "<pasted_content") {
		text = strings.TrimSpace(pasteTag.ReplaceAllString(text, ""))
	}
	switch {
	case text != "":
		return person, text
	case media:
		return person, mediaOnly
	}
	return clientNote, ""
}

// claudeMarkup reports whether text is the client's own markup, and of which kind.
func claudeMarkup(text string, typed bool) (sender, bool) {
	tag := leadingElement(text)
	from, marked := claudeTags[tag]
	if marked && typed {
		// Commands are typed too, but the client leaves nothing outside their tags.
		marked = (from == slashCommand || tag == "bash-input") && claudeEnding.MatchString(text)
	}
	return from, marked
}

// commandLine restores a slash command to the way it was typed.
func commandLine(tagged string) string {
	name := cmp.Or(inside(tagged, "command-name"), inside(tagged, "command-message"))
	return strings.TrimSpace("/" + strings.TrimPrefix(name, "/") + " " + inside(tagged, "command-args"))
}

// claudeQueue follows the input queue of clients before 2.1.98. There, a prompt
// typed during a turn is enqueued, then removed as the model gets it, and is
// written nowhere else.
type claudeQueue struct {
	// Old and New say which side of 2.1.98 the client is, once it is known.
	Old     bool     `json:",omitzero"`
	New     bool     `json:",omitzero"`
	Waiting []queued `json:",omitempty"`
	// Dequeued is set while the user record of a dequeued prompt is due.
	Dequeued bool `json:",omitzero"`
	// Removed is the digest of the prompt just counted at its removal.
	Removed uint64 `json:",omitzero"`
	// Guessed is the digest of one that was taken for removed although it was not first in line.
	Guessed uint64 `json:",omitzero"`

	// version was noted last. Nearly every record repeats it.
	version string
}

type queued struct {
	Record span
	Digest uint64
}

const maxQueued = 16

func (q *claudeQueue) noteVersion(version string) {
	if version == "" || version == q.version {
		return
	}
	q.version = version
	var v [3]int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &v[0], &v[1], &v[2]); err == nil {
		q.Old = slices.Compare(v[:], []int{2, 1, 98}) < 0
		q.New = !q.Old
	}
}

// delivered notes a prompt that has a record of its own, and reports whether it
// was already counted from the queue.
func (q *claudeQueue) delivered(text string) bool {
	if q.Removed == 0 && q.Guessed == 0 && len(q.Waiting) == 0 {
		q.Dequeued = false
		return false
	}
	sum := digest(text)
	counted := sum == q.Removed || sum == q.Guessed && q.Dequeued
	if !counted && !q.Dequeued {
		if i := slices.IndexFunc(q.Waiting, func(w queued) bool { return w.Digest == sum }); i >= 0 {
			q.Waiting = slices.Delete(q.Waiting, i, i+1)
		} else {
			// It went straight to the model, so the queue was lost in a restart.
			q.Waiting = nil
		}
	}
	q.Removed, q.Guessed, q.Dequeued = 0, 0, false
	return counted
}

// queuedText returns the prompt in a queue record, or "" for anything else.
func queuedText(rec object) string {
	said, media := texts(blocks(rec.get("content")))
	from, text := claudeSender(said, media, false)
	if from != person || slashWord.MatchString(text) {
		return ""
	}
	if notice, ok := parseObject(text); ok && (notice.has("task_id") || notice.has("taskId")) {
		return ""
	}
	return text
}

func (p *claude) queueOperation(c *conversation, rec object) {
	q := &p.Queue
	if rec.str("operation") == "enqueue" {
		claudeNotification(c, contentText(rec.get("content")))
	}
	if q.New {
		q.Waiting = nil
		return
	}
	switch operation := rec.str("operation"); operation {
	case "enqueue":
		q.Waiting = lastN(append(q.Waiting, queued{c.at, digest(queuedText(rec))}), maxQueued)
	case "popAll":
		q.Waiting = nil
	case "dequeue", "remove":
		i := 0
		if rec.has("content") {
			sum := digest(queuedText(rec))
			i = slices.IndexFunc(q.Waiting, func(w queued) bool { return w.Digest == sum })
		} else if operation == "remove" {
			// Notifications wait for the end of the turn, and prompts go past them.
			i = max(0, slices.IndexFunc(q.Waiting, func(w queued) bool { return w.Digest != digest("") }))
			if i > 0 {
				q.Guessed = q.Waiting[i].Digest
			}
		}
		if i < 0 || i >= len(q.Waiting) {
			return
		}
		taken := q.Waiting[i]
		q.Waiting = slices.Delete(q.Waiting, i, i+1)
		q.Dequeued = operation == "dequeue"
		if q.Dequeued || !q.Old {
			return
		}
		enqueue := c.reread(taken.Record)
		if text := queuedText(enqueue); text != "" {
			q.Removed = taken.Digest
			p.open(c, enqueue, Prompt, text)
		}
	}
}
