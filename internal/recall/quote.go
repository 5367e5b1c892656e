package recall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// In bytes. Room that is left over stays unused: every token costs the user.
const (
	shortestQuote = 200
	longestQuote  = 900
	commandWidth  = 140
)

// Frame quotes the chosen memories in at most limit bytes, and drops from
// Chosen those that do not fit.
func (d *Decision) Frame(limit int) string {
	room := limit - len(ownoutput.Frame(""))
	d.Chosen = d.Chosen[:min(len(d.Chosen), max(room/shortestQuote, 1))]
	var quotes []string
	for i, j := range d.Chosen {
		heading := fmt.Sprintf("[%s] %s, %s", j.ID, j.Time.Local().Format("2006-01-02"), cmp.Or(j.Agent, j.Kind))
		if j.Project != d.Project {
			heading += ", project " + plain.Cut(plain.Line(j.ProjectName), 40)
		}
		if j.Revises != "" {
			heading += ", later than " + j.Revises
		}
		width := min(room/(len(d.Chosen)-i), longestQuote) - 1
		text := plain.Cut(heading+quote(j.Memory, d.ranking.partWeights(j.part), width-len(heading)), width)
		quotes = append(quotes, text)
		room -= len(text) + 1
	}
	if len(quotes) == 0 {
		return ""
	}
	return ownoutput.Frame(strings.Join(quotes, "\n"))
}

// quote tells a memory in about width bytes: what was asked, what was run and
// what was concluded. Each is one indented line, so stored text cannot pass
// for a citation.
func quote(m store.Memory, weights map[string]float64, width int) string {
	var asked, replies []string
	askedLabel := "User"
	for _, entry := range m.Entries {
		switch entry.Role {
		case store.RoleTool:
		case store.RoleReply:
			replies = append(replies, entry.Text)
		case store.RolePrompt:
			asked = append(asked, entry.Shown())
		default:
			asked, askedLabel = append(asked, entry.Text), "Text"
		}
	}
	line := func(label, text string) string {
		if text == "" {
			return ""
		}
		return "\n  " + label + ": " + text
	}
	const labelWidth = len("\n  Agent: ")
	var work string
	for _, step := range commandsWorthQuoting(m, weights) {
		if next := line(step.label, step.text); len(work)+len(next) <= width*2/5 || len(replies) == 0 && len(work)+len(next) <= width*2/3 {
			work += next
		}
	}
	width -= len(work) + 2*labelWidth
	// Either half may have what the other does not need.
	question := line(askedLabel, extract(asked, weights, width-min(len(strings.Join(replies, " ")), width*11/20), false))
	return question + work + line("Agent", extract(replies, weights, width-len(question)+labelWidth, true))
}

type step struct{ label, text string }

var changingFolder = pattern.Lazy(`^cd \S+ *(?:&&|;) *`)

// commandsWorthQuoting gives the failure that the query is about and what
// worked after it, or else the commands that the query names.
func commandsWorthQuoting(m store.Memory, weights map[string]float64) (steps []step) {
	runs := slices.DeleteFunc(slices.Clone(m.Entries), func(e store.Entry) bool { return e.Action != store.ActionRun })
	failure, heaviest := -1, -1.0
	var message string
	for at, run := range runs {
		if run.Outcome != store.OutcomeFailed {
			continue
		}
		if text, weight := failureLine(run.Text, weights); weight >= heaviest && (weight > 0 || len(matches(run.Input, weights)) > 0) {
			failure, heaviest, message = at, weight, text
		}
	}
	var worked []string
	for _, run := range runs[failure+1:] {
		if len(worked) == 2 || run.Outcome != store.OutcomeOK {
			continue
		}
		command := plain.Cut(plain.Line(run.Input[len(changingFolder().FindString(run.Input)):]), commandWidth)
		wanted := failure >= 0 || len(matches(command, weights)) > 1
		if program := prose.ReadOnlyProgram(command); program != "" { // it changed nothing, so it must be asked for by name
			wanted = wanted && len(matches(program, weights)) == len(strings.Fields(program))
		}
		if text := "`" + command + "`"; wanted && !slices.Contains(worked, text) {
			worked = append(worked, text)
		}
	}
	for _, text := range worked {
		steps = append(steps, step{"Worked", text})
	}
	if message != "" {
		// The fix matters more, so the failure comes first only if both will fit.
		failed := step{"Failed", message}
		if len(worked) > 0 && len(message)+len(worked[0]) > commandWidth*3/2 {
			return append(steps, failed)
		}
		steps = slices.Insert(steps, 0, failed)
	}
	return steps
}

// failureLine returns the error message of an output that the query matches,
// and how well it matches. Frames share more words with a pasted trace than
// the message does, but say less.
func failureLine(output string, weights map[string]float64) (message string, weight float64) {
	const mostLines = 80
	var best string
	var bestCore prose.Span
	bestWorth := -1.0
	lines := outerFirst(strings.Split(prose.BothEnds(output, examinedBytes/4), "\n"))
	for _, line := range lines[:min(len(lines), mostLines)] {
		core, worth := densest(matches(line, weights), weights, commandWidth/2)
		weight = max(weight, worth)
		if head := line[:min(len(line), 200)]; prose.IsErrorMessage(head) {
			worth += 1000
		}
		if worth > bestWorth {
			best, bestCore, bestWorth = line, core, worth
		}
	}
	if weight == 0 {
		return "", 0
	}
	return prose.Passage(best, bestCore, commandWidth*3/4), weight
}
