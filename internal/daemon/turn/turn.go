// Package turn handles hook events: it stores what they report, and decides
// what the agent is told. Live and spooled events take the same path.
package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/config"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/store/ledger"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
	"aforesaid/transcript"
	"aforesaid/watcher"
)

// Parts are what a Handler works with.
type Parts struct {
	Home     paths.Home
	Settings func() config.Settings
	DB       *store.DB
	Policy   *policy.Policy
	Writer   *memory.Writer
	Reader   *recall.Reader
	Ledger   *ledger.Ledger
	// Watch has a transcript read whenever it changes.
	Watch func(path string)
	// Database returns the file in which an agent keeps all its sessions, or "".
	Database func(agent string) string
	// Prepare has recall made ready for a session that starts in dir.
	Prepare func(dir string)
}

// Handler is safe for concurrent use.
type Handler struct {
	Parts
	// pending has the prompts whose turn has not ended. held has the whole text
	// of the events that wait in the spool until a file of rules is fixed.
	pending, held queue
	drift         drift
	rules         rulesGiven
	spool         spoolState
}

// New returns a handler, which drains the spool while Run runs.
func New(parts Parts) *Handler {
	return &Handler{Parts: parts, spool: spoolState{lock: worker.NewLock(), wake: worker.NewSignal()}}
}

// An Answer is what the agent should be told. That is usually nothing.
type Answer struct {
	Context, SaveRequest string
	// Notice is for the person.
	Notice string
	// Mode is how the embedder was used, if one was asked.
	Mode vectors.Mode
}

// A call is an event with all that is looked up about it.
type call struct {
	rpc.Event
	// spooled is set if the agent is no longer listening.
	spooled  bool
	settings config.Settings
	// hook has a session id even if the event has none.
	hook memory.Hook
	// session is zero until something of it is stored.
	session       store.Session
	context       store.Context
	hasTranscript bool
	// readErr is why the transcript could not be read just now.
	readErr error
	capture policy.Status
	given   given
}

// Handle takes an event whose sender is waiting.
func (h *Handler) Handle(ctx context.Context, event rpc.Event) (Answer, error) {
	endUrgency := func() {}
	if event.Name == rpc.EventPrompt { // the others need the writer, which an import holds while it gives way
		endUrgency = worker.Urgently()
		defer endUrgency()
	}
	ctx = look.Once(ctx)
	storing := ctx
	if event.Name != rpc.EventPrompt && event.Name != rpc.EventSessionStart {
		// The agent may not wait for these, so they are stored even if its hook has gone.
		storing = context.WithoutCancel(ctx)
	}
	c, err := h.capture(storing, event, false)
	if err != nil || c.capture.State != policy.On || c.SubAgent {
		return Answer{}, err
	}
	h.drift.note(c)
	if c.Passive {
		return Answer{}, nil
	}
	rules, err := h.rulesFor(ctx, c)
	if err != nil {
		return Answer{}, err
	}
	var answer Answer
	switch c.Name {
	case rpc.EventSessionStart:
		answer.Context, err = h.startSession(ctx, c)
	case rpc.EventPrompt:
		answer, err = h.answerPrompt(ctx, c, endUrgency)
	case rpc.EventToolEnd, rpc.EventToolFailure:
		answer.Context, err = h.answerFailure(ctx, c)
	case rpc.EventStop:
		answer.SaveRequest, err = h.decideSave(ctx, c)
	}
	if rules != "" && (err != nil || Expired(c.Event)) {
		h.rules.miss(c)
	}
	answer.Context = withRules(rules, answer.Context)
	answer.Notice = h.notice(ctx, c, answer)
	return answer, err
}

// resolve completes an event, reads what its transcript has gained, and looks up its session.
func (h *Handler) resolve(ctx context.Context, event rpc.Event, spooled bool) (*call, error) {
	if event.TranscriptPath == "" {
		event.TranscriptPath = h.Database(event.Agent)
	}
	c := &call{Event: complete(event), spooled: spooled}
	// A mistake in the settings leaves the others in force, and shows in status.
	c.settings, _ = h.Settings().With(event.Settings)
	c.hook = memory.Hook{Agent: c.Agent, Session: c.SessionID, Transcript: c.TranscriptPath, Dir: c.Cwd, Time: c.Time}
	if c.SessionID == "" { // a day's work in one folder is the nearest thing to a session
		c.hook.Session = c.Time.Format("2006-01-02-") + store.ID(c.Cwd, c.TranscriptPath)
	}
	if c.TranscriptPath != "" {
		h.Watch(c.TranscriptPath)
		// A person is waiting for the others, and they need nothing new from the file.
		if spooled || c.clearsContext() || c.Name != rpc.EventPrompt && c.Name != rpc.EventSessionStart && c.Name != rpc.EventToolFailure {
			c.readErr = h.Writer.Sync(ctx, c.TranscriptPath)
		}
	}
	// If its folder does not answer, the hook will be gone before the event can be held.
	return c, h.lookUp(context.WithoutCancel(ctx), c)
}

// lookUp must be called again after a write that may have created or changed the session.
func (h *Handler) lookUp(ctx context.Context, c *call) error {
	began := func() string { return memory.BeganIn(c.TranscriptPath) }
	return h.DB.View(ctx, func(v store.View) (err error) {
		// The look comes first, so that the queries are not run twice for it. Status reports a bad marker.
		if _, err := project.Find(v.Looks, c.Cwd); errors.Is(err, look.ErrNotYet) {
			return err
		}
		if c.session, err = memory.SessionOf(v, c.hook); err != nil {
			return err
		}
		if c.hasTranscript, err = v.HasTranscript(c.session.Num); err != nil {
			return err
		}
		if c.context, err = v.Context(c.storedName()); err != nil {
			return err
		}
		known := c.session
		if known.Num == 0 {
			known.ID = c.hook.Session
		}
		if known.Num == 0 && c.TranscriptPath != "" { // if it is being kept out, only the transcript knows where it began
			if known.Dir, err = look.At(v.Looks, c.TranscriptPath, "beginning", began); err != nil {
				return err
			}
		}
		c.capture, err = h.Policy.Status(v, cmp.Or(c.Cwd, known.Dir), known)
		return err
	})
}

// complete gives an event the id and the time that its sender left out, and the
// path by which its transcript is known.
func complete(event rpc.Event) rpc.Event {
	// The id becomes part of a file's name.
	if event.ID == "" || len(event.ID) > 64 || strings.Trim(event.ID, "0123456789abcdefghijklmnopqrstuvwxyz") != "" {
		event.ID = store.ID(cmp.Or(event.ID, rand.Text()))
	}
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	path := paths.Expand(event.TranscriptPath)
	event.TranscriptPath = ""
	if filepath.IsAbs(path) {
		event.TranscriptPath = watcher.Resolve(path)
	}
	if transcript.HoldsSessions(event.TranscriptPath) {
		event.TranscriptPath = transcript.SessionPath(event.TranscriptPath, event.SessionID)
		if event.SessionID == "" {
			event.TranscriptPath = ""
		}
	}
	event.Reply = strings.TrimSpace(ownoutput.Strip(event.Reply))
	return event
}

// storedName names the session as its transcript does, once there is one.
func (c *call) storedName() (agent, id string) {
	if c.session.Num != 0 {
		return c.session.Agent, c.session.ID
	}
	return c.hook.Agent, c.hook.Session
}

// isScripted reports a turn that a script began. The transcript tells where an older stub does not.
func (c *call) isScripted() bool { return c.Scripted || c.session.Scripted }

// clearsContext reports a session that starts again with its conversation out of view.
func (c *call) clearsContext() bool {
	return c.Name == rpc.EventSessionStart && !c.Passive && (c.Source == "compact" || c.Source == "clear")
}

// Expired reports whether the event's sender has stopped listening.
func Expired(event rpc.Event) bool {
	return !event.Deadline.IsZero() && time.Now().After(event.Deadline)
}
