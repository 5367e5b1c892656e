package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

const (
	threadsListed, notesListed = 5, 3
	// branchSessions is how many sessions of the current branch are listed, each by itself.
	branchSessions             = 3
	endingWidth, tellingEnding = 200, 50
	// threadExchanges is how far back a thread's ending is looked for.
	threadExchanges = 3
)

const threadsHeading, notesHeading = "Recent work:", "Recent notes:"

// threadsOf picks a session to stand for each recent thread of work, those of the
// current branch first. A branch that is for one piece of work is one thread.
func threadsOf(sessions []store.BranchedSession, branch string, except ...int64) (threads []store.BranchedSession) {
	listed := map[string]int{}
	var others []store.BranchedSession
	for _, s := range sessions {
		listed[s.Branch]++
		switch {
		case slices.Contains(except, s.Num):
		case s.Branch == branch && (!project.IsWorkBranch(branch) || len(threads) < branchSessions):
			threads = append(threads, s)
		case listed[s.Branch] == 1 || !project.IsWorkBranch(s.Branch):
			others = append(others, s)
		}
	}
	// On a branch such as main, its older sessions must not crowd out all other work.
	first := min(len(threads), branchSessions)
	others = append(others, threads[first:]...)
	slices.SortStableFunc(others, func(a, b store.BranchedSession) int { return b.Updated.Compare(a.Updated) })
	return append(threads[:first], others...)
}

// describeThreads lists threads of work, each with its title and where it ended.
func describeThreads(v store.View, threads []store.BranchedSession) (string, error) {
	var lines, titles []string
	for _, s := range threads {
		if len(lines) == threadsListed {
			break
		}
		title, end, err := describeThread(v, s.Num)
		if err != nil {
			return "", err
		}
		if end.Num == 0 || slices.Contains(titles, title) {
			continue
		}
		text := fmt.Sprintf("[%s] %s, %s", end.ID, s.Updated.Local().Format("2006-01-02"), s.Agent)
		if s.Machine != "" {
			text += ", on " + s.Machine
		}
		if project.IsWorkBranch(s.Branch) {
			text += ", branch " + plain.CutLine(s.Branch, 50)
		}
		text += ": " + title
		if ending := endingOf(end); ending != "" {
			text += "\n  Ended: " + ending
		}
		lines, titles = append(lines, text), append(titles, title)
	}
	return section(threadsHeading, lines), nil
}

// describeThread returns a session's title and its last exchange that has an
// answer. It returns no exchange for a session in which nothing happened.
func describeThread(v store.View, session int64) (title string, end store.Memory, err error) {
	exchanges, err := v.ExchangesAtEnds(session, 0, 1, threadExchanges, store.Outline)
	if err != nil || !slices.ContainsFunc(exchanges, isWork) {
		return "", end, err
	}
	end = lastTelling(exchanges)
	// The session's own title may come from a muted exchange.
	if muted, err := v.HasMuted(session); muted || err != nil {
		return titleOf(exchanges[slices.IndexFunc(exchanges, isWork)].Entries), end, err
	}
	title, err = Title(v, session)
	return title, end, err
}

// lastTelling passes over a last answer such as "Committed.", which says less than the one before it.
func lastTelling(exchanges []store.Memory) (end store.Memory) {
	for _, m := range slices.Backward(last(exchanges, threadExchanges)) {
		switch {
		case m.Answer() == "":
		case len(endingOf(m)) >= tellingEnding:
			return m
		case end.Num == 0:
			end = m
		}
	}
	if end.Num == 0 && len(exchanges) > 0 {
		return exchanges[len(exchanges)-1]
	}
	return end
}

// Ending says in a line where a session ended.
func Ending(v store.View, session int64) (string, error) {
	exchanges, err := v.ExchangesAtEnds(session, 0, 0, threadExchanges, store.Outline)
	return plain.Line(endingOf(lastTelling(exchanges))), err
}

func endingOf(m store.Memory) string {
	return excerpt.OfAnswer(Conclusion(m), excerpt.Wanted{Width: endingWidth})
}

// recentNotes lists the notes that were last written for a project.
func recentNotes(v store.View, project int64) (string, error) {
	nums, err := v.RecentNotes(project, notesListed)
	if err != nil {
		return "", err
	}
	notes, err := v.Memories(nums, store.WithoutOutput)
	var lines []string
	for _, m := range notes {
		if m.Note != nil && len(m.Entries) > 0 {
			text := excerpt.OfPrompt(m.Entries[0].Text, excerpt.Wanted{Width: endingWidth})
			kind := plain.Line(m.Note.Kind) + " note"
			if m.Teammate != "" {
				kind += " from teammate " + m.Teammate
			}
			lines = append(lines, fmt.Sprintf("[%s] %s, %s: %s", m.ID, m.Time.Local().Format("2006-01-02"), kind, text))
		}
	}
	return section(notesHeading, lines), err
}

func section(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return heading + "\n" + strings.Join(lines, "\n")
}

// wholeEntries drops the last entries of the lists until they fit.
func wholeEntries(lists string, limit int) string {
	for len(lists) > limit {
		lists = strings.TrimSuffix(lists[:max(strings.LastIndex(lists, "\n["), 0)], threadsHeading)
	}
	return strings.TrimSpace(strings.TrimSuffix(lists, notesHeading))
}

// Conclusion returns what an exchange came to: its final answer or its plan. Where
// that is brief or missing, what the agent found on the way comes first.
func Conclusion(m store.Memory) string {
	const briefAnswer = 200
	var remarks []string
	var plan string
	final := m.Answer()
	for _, e := range m.Entries {
		if e.Role == store.RoleReply && e.Action == store.ActionPlan {
			plan = e.Text
		} else if e.Role == store.RoleReply && e.Text != final {
			remarks = append(remarks, e.Text)
		}
	}
	answer := cmp.Or(final, plan)
	if len(answer) >= briefAnswer {
		return answer
	}
	// A turn may go on after its real answer, to say that a background job has ended.
	for _, remark := range slices.Backward(last(remarks, 4)) {
		if len(remark) >= 3*briefAnswer {
			return remark + "\n" + answer
		}
	}
	return strings.TrimSpace(excerpt.Findings(last(remarks, 12)) + "\n" + answer)
}

var (
	replying = pattern.Lazy(`(?i)^(?:yes|yeah|yep|no|sure|agreed|option|\d+)\b`)
	leaning  = pattern.Lazy(`(?i)^(?:ok|okay|and|also|but|still)\b|\b(?:it|this|that|these|those|them|option|phase|step|task)\b`)
)

// StandsAlone reports whether a prompt names its subject, as "yes, do that" does not.
func StandsAlone(prompt string) bool {
	// A longer prompt has room for its subject, however it starts.
	const terse, briefReply = 75, 200
	return hasSubject(prompt) && (len(prompt) > terse || !leaning().MatchString(prompt)) && (len(prompt) > briefReply || !replying().MatchString(prompt))
}
