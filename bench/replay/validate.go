package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"aforesaid/internal/recall/odds"
)

// A study fits models to the evidence, and scores each history by a model that never saw it.
type study struct {
	histories []history
	evidence
	// free says which reasons are fitted.
	free func(odds.Reason) bool
}

// fitWithout fits model on everything but the history of that name.
func (s study) fitWithout(model odds.Model, name string) (odds.Model, error) {
	var examples []example
	for _, h := range s.histories {
		if h.name != name {
			examples = append(examples, replayedExamples(graded(s.Replayed[h.name], h.all()))...)
		}
	}
	for _, set := range slices.Sorted(maps.Keys(s.Questions)) {
		examples = append(examples, questionExamples(set, s.Questions[set])...)
	}
	return fit(model, examples, s.free)
}

// leaveEachOut returns a model for each history.
func (s study) leaveEachOut(model odds.Model) (models []odds.Model, err error) {
	for _, h := range s.histories {
		fitted, err := s.fitWithout(model, h.name)
		if err != nil {
			return nil, err
		}
		models = append(models, fitted)
	}
	return models, nil
}

const studyHeadings = tallyHeadings + "\tall graded: useful\tcoverage\tunrelated"

// simulated gives the figures of the sample, and the chief ones of all graded
// prompts, where the first memory needs that chance.
func (s study) simulated(models []odds.Model, needed float64) string {
	var sample, all tally
	for i, h := range s.histories {
		model := models[i]
		model.Needed = needed
		rows := simulate(model, s.Replayed[h.name])
		sample.add(rows, h.sample)
		all.add(rows, h.all())
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s", sample, percent(all.helped, all.injections), percent(all.helped, all.needed), percent(all.unrelated, all.memories))
}

func (s study) printCurve(out io.Writer, models []odds.Model) {
	fmt.Fprintf(out, "\nchance needed\t%s\n", studyHeadings)
	for _, needed := range []float64{0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.25, 0.3, 0.4} {
		fmt.Fprintf(out, "%.2f\t%s\n", needed, s.simulated(models, needed))
	}
}

// printAblation fits again without each group of measures.
func (s study) printAblation(out io.Writer, model odds.Model) error {
	fmt.Fprintf(out, "\nwithout\t%s\n", studyHeadings)
	for _, group := range ablations {
		lesser := model
		lesser.Reasons = slices.Clone(model.Reasons)
		for i, r := range lesser.Reasons {
			lesser.Reasons[i].Weights = slices.DeleteFunc(slices.Clone(r.Weights), func(w odds.Weight) bool { return slices.Contains(group.measures, w.Measure) })
		}
		models, err := s.leaveEachOut(lesser)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\t%s\n", group.name, s.simulated(models, model.Needed))
	}
	return nil
}

func (s study) printQuestions(out io.Writer, model odds.Model) {
	fmt.Fprintf(out, "\nquestions (fitted on)\t%s\n", questionHeadings)
	for _, set := range slices.Sorted(maps.Keys(s.Questions)) {
		fmt.Fprintf(out, "%s\t%s\n", set, questionFigures(model, s.Questions[set]))
	}
}

var ablations = []struct {
	name     string
	measures []odds.Measure
}{
	{"age", []odds.Measure{odds.Age}},
	{"branches", []odds.Measure{odds.SameBranch, odds.OtherBranch, odds.OnWorkBranch, odds.BranchWords}},
	{"changed files", []odds.Measure{odds.Edits}},
	{"how far along the session is", []odds.Measure{odds.Turns, odds.FirstPrompt, odds.Compacted}},
	{"what the session knows", []odds.Measure{odds.BeyondSession, odds.Seen}},
	{"the last turns", []odds.Measure{odds.WithSession, odds.ThreadSubject}},
	{"whole sessions", []odds.Measure{odds.ThreadMatch, odds.ThreadSubject, odds.RareWords}},
	{"the kind of prompt", []odds.Measure{odds.NamesWork, odds.NamesTrouble, odds.Delivers, odds.Seeks}},
}
