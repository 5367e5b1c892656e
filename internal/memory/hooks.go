package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// beforeAnyPrompt is the exchange of the work that no known prompt led to.
const beforeAnyPrompt = store.HookKey + "start"

// Hook says which session a hook speaks of, and when and where it fired.
type Hook struct {
	Agent, Session string
	// Transcript is the file that it named, if any.
	Transcript string
	Dir        string
	Time       time.Time
}

// Prompt is a human message that only a hook has reported.
type Prompt struct {
	// Event is the id of that report, and Turn the agent's id for the turn, if it has one.
	Event, Turn string
	Text, Dir   string
	Time        time.Time
	// Withheld is set if capture was off. The exchange then stays out whole.
	Withheld bool
}

// SessionOf returns the session that a hook speaks of, or the zero Session.
func SessionOf(v store.View, h Hook) (store.Session, error) {
	session, err := v.HookSession(h.Agent, h.Session, h.Transcript)
	if session.Num != 0 || err != nil || h.Agent != agent.Generic {
		return session, err
	}
	namesakes, err := v.SessionsCalled(h.Session)
	if len(namesakes) == 1 {
		session = namesakes[0]
	}
	return session, err
}

// A hookStep is one commit of what hooks have reported.
type hookStep struct {
	Change
	Hook
	stored        store.Session
	hasTranscript bool
}

func (w *Writer) hookStep(ctx context.Context, h Hook, step func(*hookStep) error) error {
	return w.Change(ctx, func(c Change) (err error) {
		s := &hookStep{Change: c, Hook: h}
		if s.stored, err = SessionOf(c.Tx.View, h); err != nil {
			return err
		}
		if s.hasTranscript, err = c.Tx.HasTranscript(s.stored.Num); err != nil {
			return err
		}
		s.Agent, s.Session = cmp.Or(s.stored.Agent, h.Agent), cmp.Or(s.stored.ID, h.Session)
		return step(s)
	})
}

func (s *hookStep) write(entries ...transcript.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	branch := project.Branch(s.Tx.Looks, s.Dir)
	for i := range entries {
		e := &entries[i]
		e.Time, e.Dir, e.Branch = cmp.Or(e.Time, s.Time), cmp.Or(e.Dir, s.Dir), branch
	}
	p := part{agent: s.Agent, session: s.Session, dir: cmp.Or(s.stored.Dir, entries[0].Dir), age: store.UnknownAge, hooked: true, entries: entries}
	p.verdicts = readCommands(entries)
	if err := check(s.Rules, s.Tx.View, p); err != nil {
		return err
	}
	num, err := s.writePart(p)
	if num == 0 || err != nil || s.hasTranscript {
		return err
	}
	return s.putTurn(beforeAnyPrompt, time.Unix(0, 0)) // which ties the session to its file
}

func (s *hookStep) putTurn(key string, began time.Time) error {
	return s.Tx.PutTurn(s.Agent, s.Session, s.Transcript, key, began)
}

func (s *hookStep) turnAt(at time.Time) (string, error) {
	key, err := s.Tx.TurnAt(s.Agent, s.Session, at)
	return cmp.Or(key, beforeAnyPrompt), err
}

// keyOf is the same for a prompt that is reported again, redacted or not.
func (s *hookStep) keyOf(p Prompt) string {
	if p.Turn == "" || p.Text == "" {
		return store.HookKey + store.ID(p.Event)
	}
	return store.HookKey + store.ID(p.Turn, s.Redactor.Prompt(p.Text).String())
}

// Observe stores a tool call, and its result unless that has no Kind. It never
// replaces what a transcript gave. during is the waiting prompt that led to it, if any.
func (w *Writer) Observe(ctx context.Context, h Hook, during Prompt, call, result transcript.Entry) error {
	return w.hookStep(ctx, h, func(s *hookStep) (err error) {
		call, result := call, result // the step may run again
		if call.Key == "" && (s.hasTranscript || result.Kind == 0) {
			return nil // nothing could pair it with its other report
		}
		turn := s.keyOf(during)
		if during.Time.IsZero() {
			if turn, err = s.turnAt(s.Time); err != nil {
				return err
			}
		}
		if out, err := s.isExcluded(turn, during); out || err != nil {
			return err
		}
		if call.Key == "" {
			start := func(text string) string { return s.Redactor.Output(text, false, store.InputLimit).String() }
			call.Key = store.HookKey + store.ID(turn, call.Tool, start(call.Text), start(result.Text))
		}
		stored, err := s.Tx.EntryAt(s.stored.Num, call.Key)
		if err != nil || stored.Outcome != "" {
			return err
		}
		if call.Exchange, err = s.Tx.MemoryKey(stored.Memory); err != nil {
			return err
		}
		call.Exchange = cmp.Or(call.Exchange, looseKey+call.Key)
		result.Key, result.Exchange = call.Key, call.Exchange
		var entries []transcript.Entry
		if stored.Role == "" {
			entries = append(entries, call)
		}
		if result.Kind != 0 {
			entries = append(entries, result)
		}
		return s.write(entries...)
	})
}

// isExcluded reports whether a turn's exchange is, or will be, withheld or forgotten.
func (s *hookStep) isExcluded(turn string, p Prompt) (bool, error) {
	if p.Withheld {
		return true, nil
	}
	if !p.Time.IsZero() {
		at, err := s.Site(s.Tx.View, p.Dir)
		return err == nil && s.WithholdsExactly(at, s.Session, p.Time), err
	}
	if s.hasTranscript {
		return false, nil
	}
	return s.Tx.HasTombstone(store.ID(s.Agent, s.Session, turn))
}

// Turn is what hooks have reported since the last one was stored.
type Turn struct {
	// Prompts are in order. All but the last were interrupted, or had more typed after them.
	Prompts []Prompt
	// Repeated is the prompt as the stop gave it, for when its own hook was missed.
	Repeated Prompt
	Reply    string
}

// EndTurn builds the turn's exchanges, unless the session has a transcript.
// Doing it twice changes nothing.
func (w *Writer) EndTurn(ctx context.Context, h Hook, turn Turn) error {
	return w.hookStep(ctx, h, func(s *hookStep) error {
		if s.hasTranscript {
			return nil
		}
		turn := turn // the step may run again
		key, current, err := s.current()
		if err != nil {
			return err
		}
		if again := turn.Repeated; len(turn.Prompts) == 0 && again.Text != "" &&
			(key == beforeAnyPrompt || current.Num != 0 && current.Prompt() != s.Redactor.Prompt(again.Text).String()) {
			turn.Prompts = []Prompt{again}
		}
		entries, err := s.openings(turn.Prompts)
		if err != nil {
			return err
		}
		calls, err := s.looseCalls()
		if err != nil {
			return err
		}
		if len(turn.Prompts) > 0 {
			if key, current, err = s.current(); err != nil {
				return err
			}
		}
		reply, err := s.reply(key, current, turn.Reply)
		if err != nil {
			return err
		}
		return s.write(slices.Concat(entries, calls, reply)...)
	})
}

// current returns the exchange that is under way, which may not be stored.
func (s *hookStep) current() (key string, m store.Memory, err error) {
	if key, err = s.turnAt(s.Time); err == nil {
		m.Num, err = s.Tx.MemoryNum(store.ID(s.Agent, s.Session, key))
	}
	if m.Num != 0 {
		m, err = s.Tx.Memory(m.Num, store.WithoutOutput)
	}
	return key, m, err
}

func (s *hookStep) openings(prompts []Prompt) (entries []transcript.Entry, err error) {
	for _, p := range prompts {
		key := s.keyOf(p)
		if err := s.putTurn(key, p.Time); err != nil {
			return nil, err
		}
		if !p.Withheld {
			entries = append(entries, transcript.Entry{Kind: transcript.Prompt, Key: key, Text: p.Text, Dir: p.Dir, Time: p.Time})
			continue
		}
		if err := s.Tx.AddTombstones(store.Withheld, store.ID(s.Agent, s.Session, key)); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// looseCalls gives each call that has no exchange the one that was under way.
func (s *hookStep) looseCalls() (entries []transcript.Entry, err error) {
	built, err := s.Tx.HookBuilt(s.stored.Num)
	if err != nil {
		return nil, err
	}
	for _, m := range built {
		if !isLoose(m.Key) || m.Time.After(s.Time) {
			continue
		}
		if m, err = s.Tx.Memory(m.Num, store.WithoutOutput); err != nil {
			return nil, err
		}
		// The database has dropped the fraction of the millisecond.
		turn, err := s.turnAt(m.Time.Add(time.Millisecond - 1))
		if err != nil {
			return nil, err
		}
		for _, call := range m.Entries[:min(len(m.Entries), 1)] { // any others come of its result
			entry := transcript.Entry{
				Kind: transcript.ToolCall, Key: strings.TrimPrefix(m.Key, looseKey), Exchange: turn,
				Time: m.Time, Dir: m.Dir, Tool: call.Tool, Text: call.Input, Files: call.Files(),
			}
			for action, name := range actions {
				if name == call.Action {
					entry.Action = action
				}
			}
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// reply returns the entry for what a stop adds to its exchange, if it adds
// anything. The first new reply after a save request is its summary.
func (s *hookStep) reply(key string, exchange store.Memory, text string) ([]transcript.Entry, error) {
	text = strings.TrimSpace(s.Redactor.Text(text).String())
	for _, said := range exchange.Entries {
		// Gemini CLI repeats the turn's earlier replies, and a duplicate hook is all repeat.
		if rest, ok := strings.CutPrefix(text+"\n", said.Text+"\n"); ok && said.Role == store.RoleReply {
			text = strings.TrimSpace(rest)
		}
	}
	if text == "" {
		return nil, nil
	}
	entry := transcript.Entry{Kind: transcript.Reply, Key: key + "/" + store.ID(text), Exchange: key, Text: text}
	asked, err := s.Tx.AskedAt(s.stored.Num, exchange.Num)
	if asked {
		var summary string
		summary, err = s.Tx.HookSummaryAt(exchange.Num)
		if summary == "" || summary == text {
			entry.Kind, entry.Key = transcript.Summary, store.HookSummary
		}
	}
	return []transcript.Entry{entry}, err
}
