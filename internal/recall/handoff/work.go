package handoff

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/shell"
)

// work is what a run of exchanges amounts to. A section that the rules are unsure of stays empty.
type work struct {
	// earlier has the requests that the session had moved on from.
	earlier  []string
	goal     string
	requests []string // the latest since the goal, oldest first
	// remarks are what the person said as they refused a step, apart from constraints.
	constraints, remarks []string
	decisions            []string
	files                []string // most recently changed first
	commits              []string
	failing, passed      []string
	done                 string // what it said after its last edit
	state                string
	next                 []string
	plan                 []string // the agent's own to-do list
	summary              string   // the agent's own, from its last save
}

// summarise reads exchanges in order. reply, if not empty, is the last one's
// final answer, which may not have reached its transcript yet.
func summarise(exchanges []store.Memory, reply string) (w work) {
	if len(exchanges) == 0 {
		return w
	}
	var runs []run
	var todo todoList
	var afterEdits string
	var planned int
	var rewritten bool
	changed := changedFiles{began: exchanges[0].Dir}
	for at, m := range exchanges {
		before := changed.count
		changed.dir, changed.moved = m.Dir, m.Partial
		if m.Partial { // the calls that were left out may have overtaken these
			runs, todo = nil, nil
		}
		w.readAnnotations(m.Annotations)
		for _, entry := range m.Entries {
			changed.follow(entry)
			switch {
			case entry.Role == store.RolePrompt:
				w.readPerson(entry, at == len(exchanges)-1)
			case entry.Action == store.ActionRun && entry.Outcome != store.OutcomeRefused:
				runs = append(runs, run{entry, changed.count, at == len(exchanges)-1})
				rewritten = rewritten || len(w.commits) > 0 && shell.RewritesHistory(entry.Input)
			case todo.follow(entry, at):
				planned = at
			}
		}
		answer := m.Answer()
		w.decisions = appendSentences(w.decisions, answer, isAgentsDecision)
		if changed.count > before {
			afterEdits = answer
		}
	}
	w.readRequests(exchanges)
	w.files = changed.names
	w.failing, w.passed = outcomes(runs, changed.count)

	ending := exchanges[len(exchanges)-1]
	lastAnswer := cmp.Or(reply, ending.Answer())
	if lastAnswer != "" {
		w.readEnding(lastAnswer)
	} else {
		w.readInterruption(exchanges)
	}
	if afterEdits != lastAnswer && strings.TrimSuffix(w.state, overtaken) != indented(answerLines(afterEdits), stateBytes) { // a session may end in small talk
		w.done = indented(answerLines(prose.BothEnds(afterEdits, 6000)), 500)
	}
	// Agents leave a list unticked, also when they have finished.
	if planned == len(exchanges)-1 || planned >= len(exchanges)-3 && len(w.commits) == 0 {
		w.plan = todo.remaining(len(exchanges) - 3)
	}
	w.constraints = last(w.unsaid(w.constraints), 4)
	w.remarks = last(w.remarks, 3)
	w.decisions = last(w.unsaid(w.decisions), 4)
	w.commits = last(w.commits, 4)
	if rewritten {
		w.commits = append(w.commits, "(A rebase or reset may have replaced some.)")
	}
	return w
}

// readPerson takes constraints and decisions from something that the person said.
// An order that was meant for the moment holds only in the latest exchange.
func (w *work) readPerson(said store.Entry, latest bool) {
	const width = 240
	holds := func(sentence string) bool {
		return isConstraint(sentence) && (latest || !forTheMoment().MatchString(sentence))
	}
	switch text := brief(said.Text, width); {
	case said.Action == store.ActionPlan: // the agent wrote it
	case said.Action == store.ActionAnswer && procedural().MatchString(said.Input+" → "+text):
	case said.Action == store.ActionAnswer:
		w.decisions = append(w.decisions, strings.TrimPrefix(plain.CutLine(said.Input, width/2)+" → "+strings.TrimSuffix(text, " (Recommended)"), " → "))
	case said.Action == store.ActionFeedback && len(appendSentences(nil, said.Text, holds)) > 0:
		w.constraints = append(w.constraints, text)
	case said.Action == store.ActionFeedback:
		w.remarks = append(w.remarks, text)
	default:
		typed := ownWords(said.Text)
		w.constraints = appendSentences(w.constraints, typed, holds)
		w.decisions = appendSentences(w.decisions, typed, isPersonsDecision)
	}
}

func (w *work) readAnnotations(annotations []store.Entry) {
	for _, a := range annotations {
		switch a.Action {
		case store.ActionCommit:
			// An amended commit takes the place of the one that it was.
			subject := " " + plain.CutLine(a.Text, 80)
			w.commits = append(slices.DeleteFunc(w.commits, func(c string) bool { return strings.HasSuffix(c, subject) }), a.Input+subject)
		case store.ActionPullRequest:
			w.commits = append(w.commits, "pull request "+plain.CutLine(a.Text, 120))
		}
	}
}

// unsaid drops the sentences that the goal, a request or the state has already.
func (w *work) unsaid(found []string) []string {
	said := w.goal + "\n" + strings.Join(w.requests, "\n") + "\n" + w.state
	return slices.DeleteFunc(found, func(s string) bool { return strings.Contains(said, s) })
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
