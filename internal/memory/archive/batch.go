package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// A Batch is what one machine sends at a time. It is written as an archive in
// which a sender comes first, and a stamp before each record that has content.
type Batch struct {
	Sender Sender
	Items  []Item
	// Projects and sessions are written only if an item names them.
	projects map[string]*Project
	sessions map[[2]string]*Session
}

// NewBatch returns a batch with no items.
func NewBatch() *Batch {
	return &Batch{projects: map[string]*Project{}, sessions: map[[2]string]*Session{}}
}

// Sender says who wrote a batch.
type Sender struct {
	// Segment is the name of its file, so that no other file can be put in that one's place.
	Segment     string `json:"segment"`
	MachineName string `json:"machine_name"`
	// Machines has the ids of all the machines that the sender knows to be its person's.
	Machines []string `json:"machines"`
	// Person and Project are names, and are set if the batch is for a team.
	Person  string `json:"person,omitempty"`
	Project string `json:"project,omitempty"`
	Time    int64  `json:"time"`
}

// An Item is a record with its stamp, or a stamp that has an action.
type Item struct {
	Stamp
	Record Record
	bytes  int
}

// Stamp says which version of what an item is.
type Stamp struct {
	// Key is a memory's id, or one of the prefixes below and an id or a hash.
	Key string `json:"key"`
	// Seq orders the items that one machine sends under one key. Sum is of the content.
	Seq int64  `json:"seq,omitempty"`
	Sum string `json:"sum,omitempty"`
	// Source is the memory that the text is taken from, if that is not Key.
	Source string `json:"source,omitempty"`
	Action string `json:"action,omitempty"`
	Lineage
}

// Lineage orders the versions of one thing without a clock.
type Lineage struct {
	// Machine is the one that captured it.
	Machine     string `json:"machine,omitempty"`
	MachineName string `json:"machine_name,omitempty"`
	// Revision rises with each version from that machine, or with each change of a mute.
	Revision int64 `json:"revision,omitempty"`
	// Order is an exchange's place among those of that machine.
	Order int64 `json:"order,omitempty"`
	// Edits counts the edits of a note by machine. Edited only says which of two rival versions is current.
	Edits  map[string]int64 `json:"edits,omitempty"`
	Edited int64            `json:"edited,omitempty"`
}

const (
	// actionRemove is for a memory that its machine has replaced or moved.
	actionRemove = "remove"
	// actionWithdraw is for one that was sent to a team, and then forgotten.
	actionWithdraw = "withdraw"
	actionMute     = "mute"
	actionUnmute   = "unmute"
)

const (
	mutePrefix      = "mute:"
	withdrawnPrefix = "withdrawn:"
	tombstonePrefix = "tombstone:"
	purgePrefix     = "purge:"
)

func (*Sender) facts() facts { return facts{kind: "sender"} }
func (*Stamp) facts() facts  { return facts{kind: "stamp"} }

func (s *Sender) check() error { return need("segment", s.Segment) }

func (s *Stamp) check() error {
	return errors.Join(need("key", s.Key), oneOf("action", s.Action, "", actionRemove, actionWithdraw, actionMute, actionUnmute))
}

// memoryID returns the id of the memory that a record has the text of, or "".
func memoryID(record Record) string {
	switch r := record.(type) {
	case *Memory:
		return r.ID
	case *Handoff:
		return r.ID
	case *Note:
		return r.ID
	case *Document:
		return r.Sections[0].ID
	}
	return ""
}

// newItem sums up a record, and what else tells its versions apart.
func newItem(stamp Stamp, record Record, more ...any) Item {
	const sumBytes, stampBytes = 9, 150
	text, _ := json.Marshal(append(more, record, stamp.Action)) // records have only plain fields
	sum := sha256.Sum256(text)
	stamp.Sum = base64.RawURLEncoding.EncodeToString(sum[:sumBytes])
	return Item{stamp, record, len(text) + stampBytes}
}

// Withdrawal returns the item that takes back from a team what was sent under key.
func Withdrawal(key string) Item {
	return newItem(Stamp{Key: withdrawnPrefix + key, Action: actionWithdraw}, nil)
}

// Holding describes the item without its text.
func (item Item) Holding() store.Holding {
	h := store.Holding{Key: item.Key, Seq: item.Seq, Sum: item.Sum, Bytes: item.bytes}
	if memoryID(item.Record) != "" {
		h.Source = cmp.Or(item.Source, item.Key)
	}
	return h
}

// Repositories lists the git remotes of the projects that b's items name.
func (b *Batch) Repositories() (remotes []string) {
	for _, p := range b.projects {
		remotes = append(remotes, registry.Repositories(p.Keys)...)
	}
	return remotes
}

// Include lets b have the items of another batch, without adding any.
func (b *Batch) Include(other *Batch) {
	for _, p := range other.projects {
		b.describe(p)
	}
	for _, s := range other.sessions {
		b.describe(s)
	}
}

// describe keeps a project or a session, and reports whether record is one.
func (b *Batch) describe(record Record) bool {
	switch r := record.(type) {
	case *Project:
		b.projects[r.ID] = r
	case *Session:
		key := [2]string{r.Agent, r.ID}
		if known := b.sessions[key]; known == nil || r.Updated >= known.Updated {
			b.sessions[key] = r
		}
	default:
		return false
	}
	return true
}

// each gives put the records of the items, each after the project and the session that it names.
func (b *Batch) each(stamps bool, put func(Record) error) (err error) {
	described := map[Record]bool{}
	once := func(r Record) {
		if !described[r] && err == nil {
			described[r], err = true, put(r)
		}
	}
	for _, item := range b.Items {
		if item.Record != nil {
			if p := b.projects[item.Record.facts().project]; p != nil {
				once(p)
			}
		}
		if m, ok := item.Record.(*Memory); ok {
			session := b.sessions[[2]string{m.Agent, m.Session}]
			once(b.projects[session.Project])
			once(session)
		}
		if stamps && err == nil {
			err = put(&item.Stamp)
		}
		if item.Record != nil && err == nil {
			err = put(item.Record)
		}
	}
	return err
}

// Write writes b.
func (b *Batch) Write(to io.Writer) error {
	_, err := Write(to, "", func(put func(Record) error) error { return cmp.Or(put(&b.Sender), b.each(true, put)) })
	return err
}

// ReadBatch reads and checks a whole batch.
func ReadBatch(from io.Reader) (*Batch, error) {
	b := NewBatch()
	// waiting is the item whose record comes next, if any.
	var waiting *Item
	_, err := Read(from, func(record Record, size int) error {
		if err := checkReferences(record, b.projects, b.sessions); err != nil || b.describe(record) {
			return err
		}
		switch r := record.(type) {
		case *Sender:
			b.Sender = *r
			return nil
		case *Stamp:
			if waiting != nil {
				return Invalid("a stamp has no record")
			}
			if b.Items = append(b.Items, Item{Stamp: *r, bytes: size}); r.Action == "" {
				waiting = &b.Items[len(b.Items)-1]
			}
			return nil
		}
		if id := memoryID(record); waiting == nil || id != "" && id != waiting.Key {
			return Invalid("a %s has no stamp", record.facts().kind)
		}
		waiting.Record, waiting.bytes = record, waiting.bytes+size
		waiting = nil
		return nil
	})
	if err == nil && (waiting != nil || b.Sender.Segment == "") {
		err = Invalid("it is an archive, but not a segment")
	}
	return b, err
}
