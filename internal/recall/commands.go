package recall

import (
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

const commandWidth = 140

var changingFolder = pattern.Lazy(`^cd \S+ *(?:&&|;) *`)

func commandOf(run store.Entry) string {
	return plain.Cut(plain.Line(run.Input[len(changingFolder().FindString(run.Input)):]), commandWidth)
}

// commandsWorthQuoting gives the lines for a failure that the query repeats and
// for what worked after it, or else for a command that the query asks about.
func (rk *ranking) commandsWorthQuoting(m store.Memory, at int) (lines []string) {
	q := rk.query
	weights := map[string]float64{}
	for term := range q.ownTerms {
		weights[q.terms[term].Text] = rk.idf[term]
	}
	inTrouble := slices.ContainsFunc(q.parts, func(p part) bool { return p.isError }) || trouble().MatchString(plain.Head(q.prose, cueBytes))
	runs := slices.DeleteFunc(slices.Clone(m.Entries), func(e store.Entry) bool { return e.Action != store.ActionRun })
	for at, run := range slices.Backward(runs) {
		if run.Outcome != store.OutcomeFailed || !inTrouble {
			continue
		}
		if message := repeatedError(run.Text, weights); message != "" {
			lines = append(lines, line("Failed", message))
			for _, command := range remedies(run, runs[at+1:]) {
				lines = append(lines, line("Worked", "`"+command+"`"))
			}
			return lines
		}
	}
	for _, run := range slices.Backward(runs) {
		if command := commandOf(run); q.parts[at].isQuestion && run.Outcome == store.OutcomeOK && isAskedAbout(command, weights) {
			return []string{line("Worked", "`"+command+"`")}
		}
	}
	return nil
}

// isAskedAbout reports whether a command holds much of what the query says. One
// that changes nothing must be asked for by name.
func isAskedAbout(command string, weights map[string]float64) bool {
	if program := prose.ReadOnlyProgram(command); len(excerpt.Matches(program, weights)) < len(strings.Fields(program)) {
		return false
	}
	var total float64
	for _, weight := range weights {
		total += weight
	}
	found := excerpt.Matches(command, weights)
	_, weight := excerpt.Densest(found, weights, commandWidth)
	return len(found) > 1 && weight >= total/3
}

// remedies returns the commands that mended a failure: the last two before it
// ran well again, or else the next that names what the failure names.
func remedies(failure store.Entry, later []store.Entry) (commands []string) {
	later = slices.DeleteFunc(slices.Clone(later), func(run store.Entry) bool {
		return run.Outcome != store.OutcomeOK || prose.ReadOnlyProgram(commandOf(run)) != ""
	})
	if again := slices.IndexFunc(later, func(run store.Entry) bool { return commandOf(run) == commandOf(failure) }); again >= 0 {
		for _, run := range later[max(0, again-2):again] {
			commands = append(commands, commandOf(run))
		}
		return slices.Compact(commands)
	}
	named := map[string]float64{}
	words.Each(commandOf(failure)+" "+prose.BothEnds(failure.Text, 2000), func(token words.Token) {
		named[token.Term] = flag(prose.Commonness(token.Term) != prose.Routine)
	})
	if len(later) > 0 && len(excerpt.Matches(commandOf(later[0]), named)) > 0 {
		return []string{commandOf(later[0])}
	}
	return nil
}

// repeatedError returns the error message of an output if the query has most of its words.
func repeatedError(output string, weights map[string]float64) string {
	const mostLines, leastShare = 80, 0.7
	var best string
	bestShare := 0.0
	lines := outerFirst(strings.Split(prose.BothEnds(output, examinedBytes/4), "\n"))
	for _, text := range lines[:min(len(lines), mostLines)] {
		if text = plain.Head(strings.TrimSpace(text), 2*commandWidth); !prose.IsErrorMessage(text) {
			continue
		}
		var all, shared float64
		words.Each(volatile().ReplaceAllString(text, " "), func(token words.Token) {
			if prose.Commonness(token.Term) != prose.Routine && !token.Whole {
				all++
				shared += flag(weights[token.Term] > 0)
			}
		})
		if share := ratio(shared, all); shared >= 2 && share >= leastShare && share > bestShare {
			best, bestShare = text, share
		}
	}
	return plain.Cut(plain.Line(best), commandWidth)
}
