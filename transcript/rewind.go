package transcript

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// A turn is a recent exchange that a rewind could undo.
type turn struct {
	Key string `json:"k"`
	// Before has the records that came just before its prompt. A later record
	// that names one of them as its parent has gone back to there.
	Before shortDigests `json:"b,omitempty"`
}

// maxTurns is how far back a rewind is noticed.
const maxTurns = 14

// rewindTurns undoes the last few exchanges.
func (c *conversation) rewindTurns(count int) {
	kept := len(c.Turns) - min(max(count, 0), len(c.Turns))
	for _, undone := range c.Turns[kept:] {
		c.add(Entry{Kind: Rewind, Key: "rewind:" + undone.Key, Exchange: undone.Key})
	}
	c.Turns = c.Turns[:kept]
}

// rewindTo undoes an exchange and all after it.
func (c *conversation) rewindTo(key string) {
	if at := slices.IndexFunc(c.Turns, func(t turn) bool { return t.Key == key }); at >= 0 {
		c.rewindTurns(len(c.Turns) - at)
	}
}

// A chain follows a format in which each record names its parent. A rewind leaves
// the undone records in the file, and goes on from an earlier one.
type chain struct {
	// Last is the id of the latest record, and Recent has those up to it.
	Last   string       `json:",omitzero"`
	Recent shortDigests `json:",omitempty"`
	// Branch is the parent of a record that did not follow the one before it,
	// until it is known whether a prompt comes of that.
	Branch string `json:",omitzero"`
	// Linked is set once a record has named the one before it. Some writers name none.
	Linked bool `json:",omitzero"`
}

// noParent stands for the parent of a conversation's first record.
const noParent = "-"

// follow notes a record before it is parsed. A branch that the model has
// answered with no prompt undoes nothing.
func (ch *chain) follow(parent gjson.Result, byModel bool) {
	name := cmp.Or(id(parent.Str), noParent)
	ch.Linked = ch.Linked || name == ch.Last
	if name == noParent && parent.Exists() && len(ch.Recent) > 0 && !byModel {
		// Nothing comes before a first record, so what the file has there was written out of order.
		ch.Recent = nil
		ch.Recent.add(noParent)
	}
	switch {
	case byModel:
		ch.Branch = ""
	case ch.Last == "" && parent.Exists():
		ch.Recent.add(name)
	case name != ch.Last && parent.Exists() && ch.Linked:
		ch.Branch = name
	}
}

// passed notes a record after it is parsed.
func (ch *chain) passed(id string) {
	if ch.Branch == noParent { // the context was cleared, which undoes nothing
		ch.Branch = ""
	}
	ch.Last = id
	ch.Recent.add(id)
}

// open begins an exchange by calling open, and first undoes those that it replaces.
func (ch *chain) open(c *conversation, open func()) {
	if ch.Branch != "" {
		if at := slices.IndexFunc(c.Turns, func(t turn) bool { return t.Before.has(ch.Branch) }); at >= 0 {
			c.rewindTurns(len(c.Turns) - at)
		}
		ch.Recent.add(ch.Branch)
	}
	open()
	c.Turns[len(c.Turns)-1].Before = ch.Recent
	ch.Recent, ch.Branch = nil, ""
}
