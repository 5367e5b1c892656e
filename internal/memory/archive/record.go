// Package archive is the format of export and import: JSON Lines between a
// header and a trailer. docs/reference/storage.md describes it.
//
// A new record type, memory kind or field that must not be lost raises Version,
// so that an older reader refuses the file. Every older version stays readable.
package archive

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
)

// Version is the newest version of the format.
const Version = 2

const formatName = "aforesaid-archive"

// Record is one line. Its times are Unix milliseconds.
type Record interface {
	facts() facts
	check() error
}

// facts are what reading and writing need to know of any record.
type facts struct {
	// kind is the "type" of its line, and project the id of the one that it names, if any.
	kind, project string
	// paths are the fields that come from the names of files.
	paths []*string
}

var types = map[string]func() Record{
	"tombstone": func() Record { return new(Tombstone) },
	"purge":     func() Record { return new(Purge) },
	"project":   func() Record { return new(Project) },
	"place":     func() Record { return new(Location) },
	"pause":     func() Record { return new(Pause) },
	"session":   func() Record { return new(Session) },
	"memory":    func() Record { return new(Memory) },
	"save":      func() Record { return new(Save) },
	"handoff":   func() Record { return new(Handoff) },
	"note":      func() Record { return new(Note) },
	"document":  func() Record { return new(Document) },
	"mute":      func() Record { return new(Mute) },
	"use":       func() Record { return new(Use) },
	"sender":    func() Record { return new(Sender) },
	"stamp":     func() Record { return new(Stamp) },
}

// Types lists the types of record.
func Types() []string { return slices.Sorted(maps.Keys(types)) }

// Counts has the number of records of each type.
type Counts map[string]int

type header struct {
	Format    string `json:"format"`
	Version   int    `json:"version"`
	Created   int64  `json:"created"`
	Aforesaid string `json:"aforesaid"`
	// Home is the id of the database that it came from.
	Home string `json:"home,omitempty"`
}

type trailer struct {
	Counts Counts `json:"counts"`
	SHA256 string `json:"sha256"`
}

// Tombstone is the hash of something that must not be stored again.
type Tombstone struct {
	Hash   string `json:"hash"`
	Reason string `json:"reason"`
}

// Purge is the cut-off of a purged project, under the hash of one of its keys or folders. It comes before the projects.
type Purge struct {
	Hash string `json:"hash"`
	Time int64  `json:"time"`
}

// Project comes before the records that name its ID.
type Project struct {
	ID        string   `json:"id"`
	Workspace string   `json:"workspace"`
	Name      string   `json:"name"`
	Root      string   `json:"root"`
	Keys      []string `json:"keys,omitempty"`
	PurgedAt  int64    `json:"purged_at,omitempty"`
}

// Location is the repository and the rules that a directory last had.
type Location struct {
	Dir           string   `json:"dir"`
	Root          string   `json:"root"`
	Top           string   `json:"top,omitempty"`
	Remote        string   `json:"remote,omitempty"`
	Inferred      bool     `json:"inferred,omitempty"`
	Workspace     string   `json:"workspace,omitempty"`
	Name          string   `json:"name,omitempty"`
	Strategy      string   `json:"strategy,omitempty"`
	ScopeMarker   string   `json:"scope_marker,omitempty"`
	CaptureMarker string   `json:"capture_marker,omitempty"`
	Disabled      bool     `json:"disabled,omitempty"`
	Ignore        []string `json:"ignore,omitempty"`
}

// Pause is of a project, a session, or with neither of everything.
type Pause struct {
	Project string `json:"project,omitempty"`
	Session string `json:"session,omitempty"`
	Since   int64  `json:"since"`
	Until   int64  `json:"until,omitempty"`
}

// Session comes before its memories.
type Session struct {
	Agent     string `json:"agent"`
	ID        string `json:"id"`
	Project   string `json:"project"`
	Dir       string `json:"dir"`
	Started   int64  `json:"started"`
	Updated   int64  `json:"updated"`
	Born      int64  `json:"born"`
	FileBorn  int64  `json:"file_born"`
	FirstSize int64  `json:"first_size"`
	SavedAt   int    `json:"saved_at"`
	Ended     bool   `json:"ended,omitempty"`
	// Machine names the one that it ran on, if that was another. Teammate is empty for the person's own.
	Machine  string `json:"machine,omitempty"`
	Teammate string `json:"teammate,omitempty"`
}

// Memory is a part of a session.
type Memory struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`
	Agent      string    `json:"agent"`
	Session    string    `json:"session"`
	Key        string    `json:"key"`
	Project    string    `json:"project"`
	Time       int64     `json:"time"`
	Dir        string    `json:"dir"`
	Branch     string    `json:"branch,omitempty"`
	MessageID  string    `json:"message_id,omitempty"`
	Previous   string    `json:"previous,omitempty"`
	Origin     string    `json:"origin,omitempty"`
	Human      bool      `json:"human,omitempty"`
	MarkedCopy bool      `json:"marked_copy,omitempty"`
	Sender     string    `json:"sender,omitempty"`
	Undone     bool      `json:"undone,omitempty"`
	Entries    []Entry   `json:"entries,omitempty"`
	Summaries  []Summary `json:"summaries,omitempty"`
}

// Summary is a reply to the save request made at an exchange.
type Summary struct {
	Key  string `json:"key"`
	Time int64  `json:"time"`
	Text string `json:"text"`
	// Filed is set once it has been made into a note.
	Filed bool `json:"filed,omitempty"`
}

// Save says that a session was saved. It comes after the memories that it names.
type Save struct {
	Exchange   string `json:"exchange"`
	Checkpoint string `json:"checkpoint,omitempty"`
	Through    int    `json:"through"`
	Time       int64  `json:"time"`
	Reason     string `json:"reason"`
	Asked      bool   `json:"asked,omitempty"`
}

// Handoff is a memory that someone wrote for whoever works in a project next.
type Handoff struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	Dir     string `json:"dir"`
	Time    int64  `json:"time"`
	Text    string `json:"text"`
}

// Entry is one step of a memory.
type Entry struct {
	Key string `json:"key"`
	// Time is zero for an entry that the readers of archive version 1 stored.
	Time    int64    `json:"time,omitempty"`
	Role    string   `json:"role"`
	Tool    string   `json:"tool,omitempty"`
	Action  string   `json:"action,omitempty"`
	Outcome string   `json:"outcome,omitempty"`
	Files   []string `json:"files,omitempty"`
	Input   string   `json:"input,omitempty"`
	Text    string   `json:"text,omitempty"`
}

// Document is a file that was ingested.
type Document struct {
	Path     string    `json:"path"`
	Dir      string    `json:"dir"`
	Project  string    `json:"project"`
	Time     int64     `json:"time"`
	Sections []Section `json:"sections"`
}

// Section is a part of a document, and a memory.
type Section struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Mute names a memory that is never recalled. It comes after that memory.
type Mute struct {
	Memory string `json:"memory"`
}

// Use is a row of the usage ledger.
type Use struct {
	Time       int64   `json:"time"`
	Agent      string  `json:"agent"`
	Session    string  `json:"session"`
	Generation int64   `json:"generation"`
	Project    string  `json:"project,omitempty"`
	Outcome    string  `json:"outcome"`
	Bytes      int     `json:"bytes"`
	Micros     int64   `json:"micros"`
	Given      []Given `json:"given,omitempty"`
}

// Given is a memory that a prompt was given.
type Given struct {
	ID          string  `json:"id"`
	Confidence  float64 `json:"confidence"`
	Reason      string  `json:"reason,omitempty"`
	SourceBytes int     `json:"source_bytes"`
}

func (*Tombstone) facts() facts  { return facts{kind: "tombstone"} }
func (*Purge) facts() facts      { return facts{kind: "purge"} }
func (l *Location) facts() facts { return facts{kind: "place", paths: []*string{&l.Dir}} }
func (p *Pause) facts() facts    { return facts{kind: "pause", project: p.Project} }
func (s *Session) facts() facts  { return facts{"session", s.Project, []*string{&s.Dir}} }
func (m *Memory) facts() facts   { return facts{"memory", m.Project, []*string{&m.Dir}} }
func (*Save) facts() facts       { return facts{kind: "save"} }
func (h *Handoff) facts() facts  { return facts{"handoff", h.Project, []*string{&h.Dir}} }
func (d *Document) facts() facts { return facts{"document", d.Project, []*string{&d.Path, &d.Dir}} }
func (*Mute) facts() facts       { return facts{kind: "mute"} }
func (u *Use) facts() facts      { return facts{kind: "use", project: u.Project} }

func (p *Project) facts() facts {
	paths := []*string{&p.Name, &p.Root}
	for i := range p.Keys {
		paths = append(paths, &p.Keys[i])
	}
	return facts{kind: "project", paths: paths}
}

func (t *Tombstone) check() error {
	return errors.Join(need("hash", t.Hash), oneOf("reason", t.Reason, "forgotten", "withheld"))
}

func (p *Purge) check() error { return need("hash", p.Hash) }

func (p *Project) check() error {
	return errors.Join(need("id", p.ID), need("workspace", p.Workspace))
}
func (p *Location) check() error { return need("dir", p.Dir) }
func (*Pause) check() error      { return nil }
func (s *Session) check() error {
	return errors.Join(need("agent", s.Agent), need("project", s.Project))
}
func (s *Save) check() error {
	return errors.Join(need("exchange", s.Exchange), need("reason", s.Reason))
}
func (h *Handoff) check() error { return errors.Join(need("id", h.ID), need("project", h.Project)) }
func (m *Mute) check() error    { return need("memory", m.Memory) }
func (u *Use) check() error     { return need("outcome", u.Outcome) }

func (m *Memory) check() error {
	err := errors.Join(need("id", m.ID), need("project", m.Project), oneOf("kind", m.Kind, kinds.Exchange, kinds.Observation, kinds.Checkpoint),
		oneOf("sender", m.Sender, "", store.SenderScript, store.SenderImport))
	for _, e := range m.Entries {
		err = cmp.Or(err, oneOf("role", e.Role, store.RolePrompt, store.RoleReply, store.RoleTool, store.RoleText, store.RoleAnnotation),
			oneOf("action", e.Action, "", store.ActionRun, store.ActionRead, store.ActionEdit, store.ActionPlan, store.ActionFeedback, store.ActionAnswer,
				store.ActionTitle, store.ActionName, store.ActionCommit, store.ActionPullRequest),
			oneOf("outcome", e.Outcome, "", store.OutcomeOK, store.OutcomeFailed, store.OutcomeUnknown, store.OutcomeRefused))
	}
	return err
}

func (d *Document) check() error {
	if len(d.Sections) == 0 || slices.ContainsFunc(d.Sections, func(s Section) bool { return s.ID == "" }) {
		return errors.New("it needs sections, each with an id")
	}
	return errors.Join(need("path", d.Path), need("project", d.Project))
}

func need(field, value string) error {
	if value == "" {
		return fmt.Errorf("it has no %s", field)
	}
	return nil
}

func oneOf(field, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("its %s is %.40q, which is unknown", field, value)
	}
	return nil
}
