// Package handoff tells a session where earlier work was left, and describes a
// session's own work for its checkpoints. It goes by rules, with no model.
package handoff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/shell"
)

// MaxBytes is the size of a handoff with its frame.
const MaxBytes = 4000

const (
	day          = 24 * time.Hour
	commandWidth = 140
	// Of a long session, the opening and the latest exchanges are read.
	openingExchanges, latestExchanges = 4, 40
	// A session that wrote this recently, and has not ended, may be running.
	runningFor = 10 * time.Minute
	// A session on the same branch wins unless it is this much the older.
	branchPreferredFor = 30 * day
	sessionsOffered    = 20
	checkpointBytes    = 4000
)

// What is read of a long exchange. A new session is told how it ended, but a session's account of itself is made from all of it.
var (
	itsEnd  = store.Extract{Outline: true, Latest: 100, LatestEdits: 30}
	allOfIt = store.Extract{All: true}
)

// exchangesOf loads what summarise needs of a session's exchanges after a memory.
func exchangesOf(v store.View, session, after int64, extract store.Extract) (exchanges []store.Memory, err error) {
	exchanges, err = v.ExchangesAtEnds(session, after, openingExchanges, latestExchanges, extract)
	for i, m := range exchanges {
		if slices.ContainsFunc(m.Entries, func(e store.Entry) bool { return e.Tool == taskTool }) {
			if exchanges[i], err = v.Memory(m.Num, store.Whole); err != nil {
				break
			}
		}
	}
	return exchanges, err
}

// workOf is summarise, with the last summary that the session's agent wrote.
func workOf(v store.View, session int64, exchanges []store.Memory) (work, error) {
	w := summarise(exchanges, "")
	note, err := v.LastNote(session)
	if len(note.Entries) > 0 {
		w.summary = indented(answerLines(note.Entries[0].Text), 700)
	}
	return w, err
}

// Checkpoint describes a session's exchanges after a memory. reply is the
// final answer, if the transcript may lack it.
func Checkpoint(v store.View, session, after int64, reply string) (string, error) {
	exchanges, err := exchangesOf(v, session, after, allOfIt)
	return summarise(exchanges, reply).text(checkpointBytes), err
}

// WorkingState describes a session to itself, for after a compaction.
func WorkingState(ctx context.Context, db *store.DB, session store.Session, maxBytes int) (string, error) {
	const heading = "This session before it was compacted:\n"
	w, err := store.Read(ctx, db, func(v store.View) (work, error) {
		exchanges, err := exchangesOf(v, session.Num, 0, allOfIt)
		if err != nil {
			return work{}, err
		}
		return workOf(v, session.Num, exchanges)
	})
	text := w.text(maxBytes - len(ownoutput.Frame(heading)))
	if text == "" || err != nil {
		return "", err
	}
	return heading + text, nil
}

// Handoff is where work in a project was left.
type Handoff struct {
	Text    string
	Project int64
	// From is the session described, if any, and Latest the id of its last exchange.
	From     store.Session
	Latest   string
	Running  bool
	Explicit bool
}

// For describes the last work in dir's project, for the given session or
// the zero Session. It ends with ending, within the same budget. Reading it uses nothing up.
func For(ctx context.Context, db *store.DB, dir string, to store.Session, ending string) (Handoff, error) {
	if ending != "" {
		ending = "\n\n" + ending
	}
	branch := project.Branch(nil, dir)
	return store.Read(ctx, db, func(v store.View) (h Handoff, err error) {
		limit := MaxBytes - len(ownoutput.Frame(ending))
		if h.Project, err = registry.Of(v, dir, to); h.Project == 0 || err != nil {
			return h, err
		}
		now := time.Now()
		sessions, err := v.RecentSessions(h.Project, sessionsOffered)
		if err != nil {
			return h, err
		}
		from, exchanges, err := lastSession(v, sessions, to, branch)
		if err != nil {
			return h, err
		}
		var parts []string
		written, err := v.ExplicitHandoff(h.Project)
		if err != nil {
			return h, err
		}
		h.Explicit = len(written.Entries) > 0 && !from.Started.After(written.Time)
		if h.Explicit {
			parts = append(parts, fmt.Sprintf("Handoff written %s [%s]:\n  %s", ago(written.Time, now), written.ID,
				plain.Cut(strings.ReplaceAll(plain.Text(written.Entries[0].Text), "\n", "\n  "), limit/2)))
			limit -= len(parts[0]) + 2
		}
		w, workErr := workOf(v, from.Num, exchanges)
		threads, threadsErr := describeThreads(v, threadsOf(sessions, branch, to.Num, from.Num))
		notes, notesErr := recentNotes(v, h.Project)
		if err := cmp.Or(workErr, threadsErr, notesErr); err != nil {
			return h, err
		}
		recent := wholeEntries(strings.TrimSpace(notes+"\n\n"+threads), limit*2/5)
		if len(exchanges) > 0 {
			latest := exchanges[len(exchanges)-1]
			h.From, h.Latest = from, latest.ID
			h.Running = mayBeRunning(from, now)
			heading := "Last session here: "
			if from.Machine != "" {
				heading = "Last session in this project, whose changes may not be in this checkout: "
			}
			heading += describeSession(from, endingBranch(latest), now)
			parts = append(parts, heading+"\n"+w.text(limit-len(heading)-len(recent)-4))
		}
		h.Text = strings.TrimSpace(strings.Join(append(parts, recent), "\n\n") + ending)
		return h, nil
	})
}

// Of describes one session alone. From is zero if there is no such session.
func Of(ctx context.Context, db *store.DB, agent, id string) (Handoff, error) {
	return store.Read(ctx, db, func(v store.View) (h Handoff, err error) {
		if h.From, err = v.Session(agent, id); h.From.Num == 0 || err != nil {
			return h, err
		}
		exchanges, err := exchangesOf(v, h.From.Num, 0, allOfIt)
		if len(exchanges) == 0 || err != nil {
			return h, err
		}
		now, latest := time.Now(), exchanges[len(exchanges)-1]
		h.Project, h.Latest, h.Running = h.From.Project, latest.ID, mayBeRunning(h.From, now)
		heading := fmt.Sprintf("Session %s: %s\n", plain.CutLine(id, 80), describeSession(h.From, endingBranch(latest), now))
		w, err := workOf(v, h.From.Num, exchanges)
		h.Text = heading + w.text(MaxBytes-len(ownoutput.OpeningPrompt(heading)))
		return h, err
	})
}

func mayBeRunning(s store.Session, now time.Time) bool {
	return !s.Ended && now.Sub(s.Updated).Abs() < runningFor
}

// endingBranch is the branch on which an exchange began, or "" if it may have ended on another.
func endingBranch(m store.Memory) string {
	if m.Partial || slices.ContainsFunc(m.Entries, func(e store.Entry) bool { return e.Action == store.ActionRun && shell.SwitchesBranch(e.Input) }) {
		return ""
	}
	return m.Branch
}

func describeSession(s store.Session, branch string, now time.Time) string {
	text := fmt.Sprintf("%s, %s (%s)", s.Agent, ago(s.Updated, now), s.Updated.Local().Format("2006-01-02 15:04"))
	if s.Teammate != "" {
		text += ", by teammate " + s.Teammate
	} else if s.Machine != "" {
		text += ", on the machine " + s.Machine
	}
	if branch != "" {
		text += ", on branch " + plain.CutLine(branch, 80)
	}
	if mayBeRunning(s, now) {
		text += ". It may be still running"
	}
	return text + "."
}

// lastSession passes over sessions in which nothing happened, if there are others.
func lastSession(v store.View, recent []store.BranchedSession, to store.Session, branch string) (store.Session, []store.Memory, error) {
	const tried = 4
	offers := slices.DeleteFunc(slices.Clone(recent), func(o store.BranchedSession) bool { return o.Num == to.Num })
	if len(offers) == 0 {
		return store.Session{}, nil, nil
	}
	oldest := offers[0].Updated.Add(-branchPreferredFor)
	rank := func(o store.BranchedSession) int {
		if branch != "" && o.Branch == branch && o.Updated.After(oldest) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(offers, func(a, b store.BranchedSession) int { return cmp.Compare(rank(a), rank(b)) })
	for _, offer := range offers[:min(len(offers), tried)] {
		exchanges, err := exchangesOf(v, offer.Num, 0, itsEnd)
		if err != nil || slices.ContainsFunc(exchanges, isWork) {
			return offer.Session, exchanges, err
		}
	}
	exchanges, err := exchangesOf(v, offers[0].Num, 0, itsEnd)
	return offers[0].Session, exchanges, err
}

func isWork(m store.Memory) bool {
	return slices.ContainsFunc(m.Entries, func(e store.Entry) bool {
		return e.Action == store.ActionEdit || e.Role == store.RoleText || e.Role == store.RolePrompt && hasSubject(e.Text)
	})
}

func ago(then, now time.Time) string {
	age := now.Sub(then)
	for _, unit := range []struct {
		size, from time.Duration
		name       string
	}{{365 * day, 730 * day, "year"}, {30 * day, 60 * day, "month"}, {day, day, "day"}, {time.Hour, time.Hour, "hour"}, {time.Minute, time.Minute, "minute"}} {
		if age >= unit.from {
			return english.Plural(int(age/unit.size), unit.name, "") + " ago"
		}
	}
	return "moments ago"
}
