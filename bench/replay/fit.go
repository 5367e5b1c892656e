package main

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/recall/odds"
)

// An example is a memory that does or does not help a prompt.
type example struct {
	odds.Evidence
	helps  bool
	weight float64
}

// How much each kind of example counts, against one graded memory of a replayed prompt.
const (
	// Most memories that nobody graded are no help, but some are.
	unjudgedWeight = 0.5
	// A set of questions counts as this many prompts, whatever its size.
	promptsPerSet = 12.0
	// The coding set is the one most like the questions that people put to an agent.
	codingWeight = 3.0
	// A question's other candidates are often about its subject too.
	besideGoldWeight = 0.3
	offTopicWeight   = 8.0
	// shrinkage draws towards zero each weight of a measure scaled to one deviation.
	shrinkage = 4.0
)

func replayedExamples(asked []yardstick.Asked) (examples []example) {
	for _, a := range asked {
		for _, c := range a.Candidates {
			weight := 1.0
			if c.Grade == yardstick.Unjudged {
				weight = unjudgedWeight
			}
			examples = append(examples, example{c.Evidence, c.Grade == yardstick.Helps, weight})
		}
	}
	return examples
}

func questionExamples(set string, asked []yardstick.Asked) (examples []example) {
	byGrade := map[int]float64{yardstick.Helps: 1, yardstick.Related: besideGoldWeight, yardstick.Unrelated: offTopicWeight}
	prompts := promptsPerSet
	if strings.HasPrefix(set, "coding") {
		prompts *= codingWeight
	}
	ofKind := map[string]float64{}
	for _, a := range asked {
		ofKind[a.Kind]++
	}
	for _, a := range asked {
		for _, c := range a.Candidates {
			examples = append(examples, example{c.Evidence, c.Grade == yardstick.Helps, byGrade[c.Grade] * prompts / ofKind[a.Kind]})
		}
	}
	return examples
}

// A term is one case of an example, as the scaled values of its reason's parameters.
type term struct {
	// first is the place of the reason's base among all parameters.
	first  int
	values []float64
}

// problem is a fit in progress.
type problem struct {
	examples []example
	terms    [][]term
	// fixedOdds is, for each example, what the reasons that are not being fitted add.
	fixedOdds []float64
	// isBase, means and deviations are by parameter.
	isBase            []bool
	means, deviations []float64
}

// fit returns model with new weights for the reasons that free accepts. It
// starts from zero, so the old weights have no part in the result.
func fit(model odds.Model, examples []example, free func(odds.Reason) bool) (odds.Model, error) {
	fixed, fitted := odds.Model{}, odds.Model{}
	for _, r := range model.Reasons {
		if r.Weights = slices.Clone(r.Weights); free(r) {
			fitted.Reasons = append(fitted.Reasons, r)
		} else {
			fixed.Reasons = append(fixed.Reasons, r)
		}
	}
	p := newProblem(fixed, fitted, examples)
	start := make([]float64, len(p.isBase))
	for at := range start {
		if p.isBase[at] {
			start[at] = -4
		}
	}
	gradient := func(into, x []float64) { p.loss(into, x) }
	loss := func(x []float64) float64 { return p.loss(make([]float64, len(x)), x) }
	result, err := optimize.Minimize(optimize.Problem{Func: loss, Grad: gradient}, start, &optimize.Settings{GradientThreshold: 0.02}, &optimize.LBFGS{})
	if err != nil {
		return model, err
	}
	round := func(value float64) float64 { return math.Round(value*100)/100 + 0 }
	at := 0
	for i := range fitted.Reasons {
		r := &fitted.Reasons[i]
		r.Base = round(result.X[at])
		for j := range r.Weights {
			at++
			r.Weights[j].Value, r.Weights[j].Usual = round(result.X[at]/p.deviations[at]), round(p.means[at])
		}
		at++
	}
	model.Reasons = slices.Clone(model.Reasons)
	for _, r := range fitted.Reasons {
		model.Reasons[slices.IndexFunc(model.Reasons, func(old odds.Reason) bool { return old.Name == r.Name })] = r
	}
	return model, nil
}

func newProblem(fixed, fitted odds.Model, examples []example) *problem {
	p := &problem{examples: examples}
	first := map[string]int{}
	for _, r := range fitted.Reasons {
		first[r.Name] = len(p.isBase)
		p.isBase = append(append(p.isBase, true), make([]bool, len(r.Weights))...)
	}
	columns := make([][]float64, len(p.isBase))
	for _, e := range examples {
		var terms []term
		for _, c := range fitted.Cases(e.Evidence) {
			t := term{first[c.Reason.Name], []float64{1}}
			for j, w := range c.Reason.Weights {
				t.values = append(t.values, c.Measure(w.Measure))
				columns[t.first+1+j] = append(columns[t.first+1+j], c.Measure(w.Measure))
			}
			terms = append(terms, t)
		}
		chance := fixed.Judge(e.Evidence).Chance
		p.terms, p.fixedOdds = append(p.terms, terms), append(p.fixedOdds, chance/max(1-chance, 1e-9))
	}
	for _, column := range columns {
		mean, deviation := 0.0, 1.0
		if len(column) > 1 {
			mean, deviation = stat.MeanStdDev(column, nil)
		}
		// The floor keeps a measure that is nearly always zero from getting a huge weight.
		p.means, p.deviations = append(p.means, mean), append(p.deviations, max(deviation, 0.1))
	}
	for _, terms := range p.terms {
		for _, t := range terms {
			for j := range t.values {
				t.values[j] = (t.values[j] - p.means[t.first+j]) / p.deviations[t.first+j]
			}
		}
	}
	return p
}

// loss returns the weighted log loss at x, and writes its gradient.
func (p *problem) loss(gradient, x []float64) (loss float64) {
	clear(gradient)
	for at, value := range x {
		if !p.isBase[at] {
			loss += shrinkage * value * value / 2
			gradient[at] = shrinkage * value
		}
	}
	var each []float64
	for i, e := range p.examples {
		total := p.fixedOdds[i] + 1e-12
		each = each[:0]
		for _, t := range p.terms[i] {
			var logOdds float64
			for j, value := range t.values {
				logOdds += x[t.first+j] * value
			}
			each = append(each, math.Exp(min(logOdds, 200)))
			total += each[len(each)-1]
		}
		loss += e.weight * math.Log1p(total)
		slope := 1 / (1 + total)
		if e.helps {
			loss -= e.weight * math.Log(total)
			slope -= 1 / total
		}
		for k, t := range p.terms[i] {
			for j, value := range t.values {
				gradient[t.first+j] += e.weight * slope * each[k] * value
			}
		}
	}
	return loss
}
