package transcript

import (
	"slices"
	"strings"
	"time"
)

// A webMessage is a message in a chat that branches wherever a prompt was edited
// or an answer was made again.
type webMessage struct {
	id, parent string
	time       time.Time
	// prompt is set if a person sent it. Otherwise it may have a reply, and calls or results for steps to emit.
	prompt, reply string
	steps         func()
}

// readBranches emits every prompt, each with the one answer that the chat went on from.
// Those that do not lead to the current message, or else to the newest, are undone.
func readBranches(c *conversation, messages []*webMessage, current, title string) {
	slices.SortStableFunc(messages, func(a, b *webMessage) int { return a.time.Compare(b.time) })
	byID, children := map[string]*webMessage{}, map[string][]*webMessage{}
	for _, m := range messages {
		if m.id != "" && byID[m.id] == nil {
			byID[m.id], children[m.parent] = m, append(children[m.parent], m)
		}
	}
	// next has the child by which each message goes on.
	next := map[string]*webMessage{}
	leadTo := func(m *webMessage) {
		for ; m != nil && next[m.parent] == nil; m = byID[m.parent] {
			next[m.parent] = m
		}
	}
	leadTo(byID[current])
	for _, m := range slices.Backward(messages) {
		leadTo(byID[m.id])
	}

	type visit struct {
		*webMessage
		undone bool
	}
	var stack []visit
	forked := false
	// The branch that goes on comes last, as it would after a rewind.
	push := func(parent string, undone bool) {
		if next[parent] != nil {
			stack = append(stack, visit{next[parent], undone})
		}
		for _, child := range slices.Backward(children[parent]) {
			if child != next[parent] {
				stack, forked = append(stack, visit{child, true}), true
			}
		}
	}
	for _, first := range messages {
		if byID[first.parent] != nil || next[first.parent] != first {
			continue
		}
		emitAnswer(c, first, next)
		for push(first.parent, false); len(stack) > 0; {
			m := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if push(m.id, m.undone); m.prompt == "" {
				continue
			}
			c.time = m.time
			c.openMessage(Entry{Kind: Prompt, MessageID: m.id, Origin: originOf(m.id, m.prompt), Text: m.prompt})
			if emitAnswer(c, next[m.id], next); m.undone {
				c.rewindTurns(1)
				continue
			}
			c.title(title, false)
			title = ""
			if forked { // an earlier export may have been on another branch
				c.add(Entry{Kind: Restore, Key: "rewind:" + m.id})
			}
		}
	}
}

// emitAnswer emits the messages from m up to the next prompt. Their text is one reply under
// the prompt's key, so that a later export's answer replaces this one.
func emitAnswer(c *conversation, m *webMessage, next map[string]*webMessage) {
	var said []string
	last := ""
	for ; m != nil && m.prompt == ""; m = next[m.id] {
		if m.time.After(c.time) {
			c.time = m.time
		}
		if m.steps != nil {
			m.steps()
		}
		if reply := strings.TrimSpace(m.reply); reply != "" {
			said, last = append(said, reply), m.id
		}
	}
	c.reply("", last, strings.Join(said, "\n\n"))
}
