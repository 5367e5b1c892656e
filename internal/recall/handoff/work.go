package handoff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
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
	var planned, edits int
	for at, m := range exchanges {
		before := edits
		for _, entry := range m.Entries {
			changed := changedFiles(entry, m.Dir, exchanges[0].Dir)
			for _, file := range changed {
				w.files = moveToFront(w.files, file)
			}
			edits += len(changed)
			switch {
			case entry.Role == store.RolePrompt:
				w.readPerson(entry, at == len(exchanges)-1)
			case entry.Action == store.ActionRun && entry.Outcome != store.OutcomeRefused:
				runs = append(runs, run{entry, edits})
			case todo.follow(entry):
				planned = at
			}
		}
		w.readAnnotations(m.Annotations)
		answer := m.Answer()
		w.decisions = appendSentences(w.decisions, answer, isAgentsDecision)
		if edits > before {
			afterEdits = answer
		}
	}
	w.readRequests(exchanges)
	w.failing, w.passed = outcomes(runs, edits)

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
		w.plan = todo.remaining()
	}
	w.constraints = last(w.unsaid(w.constraints), 4)
	w.remarks = last(w.remarks, 3)
	w.decisions = last(w.unsaid(w.decisions), 4)
	w.commits = last(w.commits, 4)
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
		w.decisions = append(w.decisions, strings.TrimPrefix(oneLine(said.Input, width/2)+" → "+strings.TrimSuffix(text, " (Recommended)"), " → "))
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
			subject := " " + oneLine(a.Text, 80)
			w.commits = append(slices.DeleteFunc(w.commits, func(c string) bool { return strings.HasSuffix(c, subject) }), a.Input+subject)
		case store.ActionPullRequest:
			w.commits = append(w.commits, "pull request "+oneLine(a.Text, 120))
		}
	}
}

// unsaid drops the sentences that the goal, a request or the state has already.
func (w *work) unsaid(found []string) []string {
	said := w.goal + "\n" + strings.Join(w.requests, "\n") + "\n" + w.state
	return slices.DeleteFunc(found, func(s string) bool { return strings.Contains(said, s) })
}

// changedFiles lists the files of the work that a call made in dir has changed,
// as seen from the folder in which the session began.
func changedFiles(call store.Entry, dir, began string) (files []string) {
	var named []string
	switch {
	case call.Outcome != store.OutcomeOK && call.Outcome != "":
	case call.Action == store.ActionEdit:
		named = call.Files()
	case call.Action == store.ActionRun && call.Outcome != "":
		_, named = shell.Files(call.Input)
	}
	for _, file := range named {
		if file = relative(began, absolute(dir, file)); !isScratch().MatchString(file) {
			files = append(files, file)
		}
	}
	return files
}

var (
	// isScratch matches what lies outside the project and is temporary, or is an agent's own plan or memory.
	isScratch  = pattern.Lazy(`^(?:/|~|[A-Za-z]:)(?:.*/)?(?:\.(?:claude|codex|gemini|qwen|copilot|cursor)/(?:plans|projects|tmp|session-state)|tmp|Temp|var/folders)/`)
	isAbsolute = pattern.Lazy(`^(?:[/\\~]|[A-Za-z]:)`)
)

func absolute(dir, file string) string {
	if dir == "" || isAbsolute().MatchString(file) {
		return file
	}
	return dir + "/" + file
}

func relative(dir, file string) string {
	dir, file = strings.ReplaceAll(dir, `\`, "/"), path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if rest, ok := strings.CutPrefix(file, dir+"/"); ok && dir != "" {
		file = rest
	}
	return plain.Line(file)
}

func moveToFront(list []string, item string) []string {
	return slices.Insert(slices.DeleteFunc(list, func(other string) bool { return other == item }), 0, item)
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
