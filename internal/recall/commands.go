package recall

import (
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/shell"
	"aforesaid/internal/text/words"
)

const commandWidth = 140

// isQuotable reports a command that ran well, and can be shown whole and run without harm.
func isQuotable(run store.Entry) bool {
	if run.Action != store.ActionRun || run.Outcome != store.OutcomeOK || len(run.Input) > commandWidth || strings.Contains(run.Input, "\n") {
		return false
	}
	steps := shell.Steps(run.Input)
	return len(steps) > 0 && !slices.ContainsFunc(steps, func(step shell.Step) bool { return step.Destructive })
}

func commandOf(run store.Entry) string { return plain.Line(run.Input) }

// commandsWorthQuoting gives the lines for a failure that the query repeats and
// for what worked after it, or else for a command that the query asks about.
func (rk *ranking) commandsWorthQuoting(m store.Memory, at int) (lines []string) {
	q := rk.query
	reported := rk.weightsOf(q.troubleTerms())
	for at, run := range slices.Backward(m.Entries) {
		if run.Action != store.ActionRun || run.Outcome != store.OutcomeFailed || len(reported) == 0 {
			continue
		}
		if message := repeatedError(run.Text, reported); message != "" {
			lines = append(lines, line("Failed", message))
			for _, command := range remedies(run, m.Entries[at+1:]) {
				lines = append(lines, line("Worked", "`"+command+"`"))
			}
			return lines
		}
	}
	if !q.parts[at].isQuestion {
		return nil
	}
	weights := rk.weightsOf(q.parts[at].terms)
	for _, run := range slices.Backward(m.Entries) {
		if isAskedAbout(plain.Head(run.Input, commandWidth), weights) && isQuotable(run) {
			return []string{line("Worked", "`"+commandOf(run)+"`")}
		}
	}
	return nil
}

// troubleTerms returns the terms of the query's error messages, or all those of a brief report of trouble.
func (q *query) troubleTerms() (terms []int) {
	const briefReport = 25
	for _, p := range q.parts {
		if p.isError {
			terms = append(terms, p.terms...)
		}
	}
	if q.ownTerms <= briefReport && (len(terms) > 0 || trouble().MatchString(q.prose)) {
		return q.parts[0].terms
	}
	return terms
}

func (rk *ranking) weightsOf(terms []int) map[string]float64 {
	weights := map[string]float64{}
	for _, term := range terms {
		weights[rk.query.terms[term].Text] = rk.idf[term]
	}
	return weights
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
// ran well again, or else the next that names what the failure names. What comes
// after an edit only checks the edit.
func remedies(failure store.Entry, later []store.Entry) (commands []string) {
	if edit := slices.IndexFunc(later, func(e store.Entry) bool { return e.Action == store.ActionEdit }); edit >= 0 {
		later = later[:edit]
	}
	later = slices.DeleteFunc(slices.Clone(later), func(run store.Entry) bool {
		return !isQuotable(run) || prose.ReadOnlyProgram(commandOf(run)) != ""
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
	return plain.CutLine(best, commandWidth)
}
