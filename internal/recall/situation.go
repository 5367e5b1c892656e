package recall

import (
	"strings"
	"time"

	"aforesaid/internal/store"
)

const (
	// recentSessions is how many of a project's sessions a prompt may be carrying on from.
	recentSessions = 20
	// turnsRead is how many of a session's latest turns say what it is about.
	turnsRead = 2
	// A session that has had more turns than this is no further along for it.
	mostTurns = 16
)

// situation is where a session stands as a prompt arrives.
type situation struct {
	session uint32
	// inViewFrom is the last memory that compaction has taken from the session.
	inViewFrom uint32
	// inFlight is the exchange that this very prompt opens, if it is stored already.
	inFlight uint32
	// turns counts the exchanges that the session still sees.
	turns int
	// subject has the texts that say what the session is about, the most telling first.
	subject []string
	// branch is empty unless it is for one piece of work.
	branch string
	// recent has the project's latest other sessions, by number.
	recent map[uint32]recentSession
	// now is the project's latest activity. A holiday makes no memory older.
	now time.Time
}

type recentSession struct {
	// since counts the sessions that have been active after it.
	since    int
	onBranch bool
}

func situationOf(v store.View, p Prompt, project int64) (situation, error) {
	s := situation{session: uint32(p.Session.Num), inViewFrom: uint32(p.Context.From), recent: map[uint32]recentSession{}}
	s.branch, s.subject = p.branch, []string{p.branch}
	ends, err := v.SessionEnds(project, recentSessions, s.branch != "")
	if err != nil {
		return s, err
	}
	s.now = time.Now()
	if len(ends) > 0 {
		s.now = ends[0].Updated
	}
	for _, end := range ends {
		if end.Num != p.Session.Num {
			s.recent[uint32(end.Num)] = recentSession{len(s.recent), s.branch != "" && end.Branch == s.branch}
		}
	}
	if p.Session.Num == 0 {
		return s, nil
	}
	if s.turns, err = v.CountExchanges(p.Session.Num, p.Context.From, mostTurns); err != nil {
		return s, err
	}
	latest, err := v.LatestTurns(p.Session.Num, p.Context.From, turnsRead+1)
	// Some agents write the prompt to the transcript before they call the hook.
	if len(latest) > 0 && latest[0].Reply == "" && strings.HasPrefix(strings.TrimSpace(p.Text), latest[0].Prompt) {
		s.inFlight, s.turns, latest = uint32(latest[0].Num), s.turns-1, latest[1:]
	}
	for _, turn := range latest[:min(len(latest), turnsRead)] {
		s.subject = append(s.subject, turn.Prompt, turn.Reply)
	}
	return s, err
}

// sees reports whether the session has that memory in view.
func (s situation) sees(session, memory uint32) bool {
	return session != 0 && session == s.session && memory > s.inViewFrom
}
