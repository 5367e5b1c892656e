// Package odds turns what is measured of a memory and a prompt into the chance
// that the memory helps. `go run ./bench/replay -fit -write` writes its weights.
package odds

import (
	_ "embed"
	"encoding/json"
	"math"
	"sync"

	"aforesaid/internal/base/ablate"
)

// Measures holds values. One that is absent is zero.
type Measures map[Measure]float64

// Evidence is all that is measured of one memory for one prompt.
type Evidence struct {
	// Overall describes the memory, the session and the prompt as a whole.
	Overall Measures
	// Parts describe how the memory matches the prompt, and then each of its
	// sentences and error messages. One is nil if they share no subject.
	Parts []Measures
}

// An Example is evidence with the opening message of its memory, by which it is graded.
type Example struct {
	MessageID string
	Evidence
}

// A Model holds the reasons for which a memory may help. Their odds add up.
type Model struct {
	// Needed is the chance that the first memory must have.
	Needed  float64
	Reasons []Reason
}

// Passes reports whether a memory is likely enough to be quoted in that place, counting from zero.
// Once one memory is worth quoting, a second often is the one that helps. A third
// seldom is, unless it answers a question.
func (m Model) Passes(place int, v Verdict) bool {
	switch {
	case place == 0:
		return v.Chance >= m.Needed
	case place == 1, v.Reason != nil && v.Reason.Requires == IsQuestion:
		return v.Chance >= 0.6*m.Needed
	}
	return v.Chance >= 2*m.Needed
}

// A Reason is a logistic regression over some of the measures.
type Reason struct {
	// Name says in plain words why the memory would help.
	Name string
	// Requires names a measure of a part of the prompt. The reason is tried on each
	// part that has it. With none, it is tried once, on the whole.
	Requires Measure `json:",omitempty"`
	Base     float64
	Weights  []Weight
}

// A Weight is what one unit of a measure adds to the log-odds.
type Weight struct {
	Measure Measure
	Value   float64
	// Usual is the measure's mean. It is taken off first, so that an explanation
	// shows only what sets a memory apart.
	Usual float64 `json:",omitempty"`
}

//go:embed weights.json
var weights []byte

// Fitted returns the model that recall goes by.
var Fitted = sync.OnceValue(func() (m Model) {
	if err := json.Unmarshal(ablate.File("ABLATE_WEIGHTS", weights), &m); err != nil {
		panic(err) // it is part of the program
	}
	return m
})

// A Case is a reason applied to one part of the prompt, or to all of it.
type Case struct {
	Reason        *Reason
	Part          int
	overall, part Measures
}

// Cases lists the ways in which the model's reasons apply to e.
func (m Model) Cases(e Evidence) (cases []Case) {
	for i := range m.Reasons {
		r := &m.Reasons[i]
		for at, part := range e.Parts {
			if r.Requires == "" && at == 0 || part[r.Requires] != 0 {
				cases = append(cases, Case{r, at, e.Overall, part})
			}
		}
	}
	return cases
}

// Measure returns the value of a measure in this case.
func (c Case) Measure(name Measure) float64 { return c.overall[name] + c.part[name] }

func (c Case) logOdds() float64 {
	sum := c.Reason.Base
	for _, w := range c.Reason.Weights {
		sum += w.Value * (c.Measure(w.Measure) - w.Usual)
	}
	return sum
}

// A Verdict is the chance that a memory helps, with the case that did most for it.
// Its Reason is nil if none applies.
type Verdict struct {
	Chance float64
	Case
	// others is what the remaining cases add to the log-odds.
	others float64
}

// Judge weighs the evidence.
func (m Model) Judge(e Evidence) (v Verdict) {
	var total, best float64
	for _, c := range m.Cases(e) {
		odds := math.Exp(c.logOdds())
		total += odds
		if odds > best {
			best, v.Case = odds, c
		}
	}
	if best > 0 {
		v.Chance, v.others = total/(1+total), math.Log(total/best)
	}
	return v
}

// Why says in plain words what speaks most for the memory, or returns "" if nothing does.
func (v Verdict) Why() string {
	if v.Reason == nil {
		return ""
	}
	return v.Reason.Name
}

// A Signal is one thing that speaks for or against a memory.
type Signal struct {
	Name  string
	Value float64
}

// Signals sum to the log-odds of the chance.
func (v Verdict) Signals() []Signal {
	if v.Reason == nil {
		return nil
	}
	signals := []Signal{{"starting odds", v.Reason.Base}, {"further reasons", v.others}}
	for _, w := range v.Reason.Weights {
		signals = append(signals, Signal{string(w.Measure), w.Value * (v.Measure(w.Measure) - w.Usual)})
	}
	return signals
}
