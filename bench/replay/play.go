package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// A row is what one turn was told.
type row struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	Prompt  string `json:"prompt"`
	// Start is what its session was told as it began, and Text what its prompt was given.
	Start string `json:"start"`
	Text  string `json:"text"`
	// Given has the opening message of each memory that Text quotes.
	Given    []string  `json:"given"`
	Failures []failure `json:"failures,omitempty"`

	candidates []yardstick.Candidate
	// took is the prompt hook's time, and baseline that of a program that does nothing.
	took, baseline time.Duration
}

// A player replays histories, each in a home of its own.
type player struct {
	binaries world.Binaries
	dir      string
	// config is config.toml, and weights a file that replaces the fitted weights.
	config, weights string
	// gathering records the evidence. It calls the daemon without the stub, which would give up on a busy machine.
	gathering bool
}

func (p player) play(h history) (rows []row, err error) {
	home, err := os.MkdirTemp(p.dir, "h")
	if err != nil {
		return nil, err
	}
	w, err := world.New(p.binaries, home)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	w.Env = append(w.Env, "ABLATE_WEIGHTS="+p.weights)
	if p.gathering {
		yardstick.RecordEvidence(w)
	}
	if err := cmp.Or(w.Configure(p.config), w.Start()); err != nil {
		return nil, err
	}
	for _, t := range h.turns {
		r, err := p.playTurn(w, t)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

var citation = regexp.MustCompile(`(?m)^\[(\w{12})\] `)

// playTurn sends the prompt before it writes the turn, so recall sees only the past.
func (p player) playTurn(w *world.World, t turn) (r row, err error) {
	r = row{ID: t.ID, Session: t.Session, Prompt: t.Prompt}
	project := filepath.Join(w.UserHome, "project")
	file := w.Transcript(world.Claude, t.Session, project)
	file.ID, file.Path = t.Session, filepath.Join(filepath.Dir(file.Path), t.Session+".jsonl")
	var lines strings.Builder
	var branch string
	compacted := false
	for _, record := range t.Records {
		var fields struct{ GitBranch, Subtype string }
		if err := json.Unmarshal(record, &fields); err != nil {
			return r, err
		}
		branch = cmp.Or(branch, fields.GitBranch, "main")
		compacted = compacted || fields.Subtype == "compact_boundary"
		lines.WriteString(strings.ReplaceAll(string(record), "/PROJECT", filepath.ToSlash(project)) + "\n")
	}
	if err := world.WriteFile(filepath.Join(project, ".git", "HEAD"), []byte("ref: refs/heads/"+branch+"\n")); err != nil {
		return r, err
	}
	if _, err := os.Stat(file.Path); err != nil {
		if r.Start, err = p.hook(w, file, rpc.Event{Name: rpc.EventSessionStart, Source: "startup"}); err != nil {
			return r, err
		}
	}
	if t.Prompt != "" {
		if err := p.prompt(w, file, &r); err != nil {
			return r, err
		}
	}
	if r.Failures, err = p.sendFailures(w, file, lines.String()); err != nil {
		return r, err
	}
	if err := cmp.Or(file.Append(lines.String()), settle(w)); err != nil || !compacted {
		return r, err
	}
	_, err = p.hook(w, file, rpc.Event{Name: rpc.EventSessionStart, Source: "compact"})
	return r, err
}

func (p player) prompt(w *world.World, file *world.Transcript, r *row) (err error) {
	prompt := strings.ReplaceAll(r.Prompt, "/PROJECT", filepath.ToSlash(file.Cwd))
	start := time.Now()
	if r.Text, err = p.hook(w, file, rpc.Event{Name: rpc.EventPrompt, Prompt: prompt}); err != nil {
		return err
	}
	r.took, start = time.Since(start), time.Now()
	if _, err := exec.Command("/bin/true").Output(); err == nil { // not every system has it
		r.baseline = time.Since(start)
	}
	for _, cited := range citation.FindAllStringSubmatch(r.Text, -1) {
		memory, err := world.Call(w, rpc.MemoryGet, rpc.GetParams{ID: cited[1]})
		if err != nil {
			return err
		}
		r.Given = append(r.Given, cmp.Or(memory.MessageID, memory.ID))
	}
	r.candidates, err = yardstick.TakeEvidence(w)
	return err
}

func settle(w *world.World) error {
	status, err := world.Call(w, rpc.IngestSync, rpc.Empty{})
	if err == nil && status.Semantic != nil {
		_, err = w.AwaitVectors()
	}
	return err
}

// hook returns the context that an event is given.
func (p player) hook(w *world.World, file *world.Transcript, event rpc.Event) (string, error) {
	if p.gathering {
		event.Agent, event.SessionID, event.TranscriptPath, event.Cwd = file.Agent(), file.ID, file.Path, file.Cwd
		result, err := world.Call(w, rpc.HookEvent, event)
		return result.Context, err
	}
	payload := file.Payload("SessionStart", world.Object{"source": event.Source})
	if event.Name == rpc.EventPrompt {
		payload = file.Payload("UserPromptSubmit", world.Object{"prompt": event.Prompt})
	}
	return yardstick.ContextOf(w.RunHook(file.Agent(), payload))
}
