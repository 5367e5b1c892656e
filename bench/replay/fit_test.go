package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/recall/odds"
)

func TestAFitRecoversTheWeightsThatMadeTheGrades(t *testing.T) {
	truth := odds.Model{Reasons: []odds.Reason{
		{Name: "work", Base: -2, Weights: []odds.Weight{{Measure: odds.Age, Value: -1}}},
		{Name: "question", Requires: odds.IsQuestion, Base: -1, Weights: []odds.Weight{{Measure: odds.Share, Value: 2}}},
	}}
	random := rand.New(rand.NewPCG(3, 4))
	var examples []example
	for n := range 20000 {
		e := odds.Evidence{Overall: odds.Measures{odds.Age: random.NormFloat64()}, Parts: []odds.Measures{{odds.IsQuestion: float64(n % 2), odds.Share: random.NormFloat64()}}}
		examples = append(examples, example{e, random.Float64() < truth.Judge(e).Chance, 1})
	}
	got, err := fit(truth, examples, func(odds.Reason) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range truth.Reasons {
		if r := got.Reasons[i]; math.Abs(r.Base-want.Base) > 0.15 || math.Abs(r.Weights[0].Value-want.Weights[0].Value) > 0.15 {
			t.Errorf("fitted %+v, want %+v", r, want)
		}
	}
}

func TestAnUnjudgedMemoryCountsAsNoHelp(t *testing.T) {
	var got tally
	got.add([]row{
		{ID: "a", Prompt: "p", Text: "1234", Given: []string{"good", "bad"}},
		{ID: "b", Prompt: "p", Text: "12", Given: []string{"new"}},
		{ID: "c", Prompt: "p"},
		{ID: "ungraded", Prompt: "p", Text: "1", Given: []string{"good"}},
	}, map[string]grades{"a": {"good": yardstick.Helps, "bad": yardstick.Unrelated}, "b": {"good": yardstick.Helps}, "c": {"bad": yardstick.Related}})
	want := tally{prompts: 4, spoke: 3, bytes: 7, graded: 3, needed: 2, injections: 2, helped: 1, memories: 3, unrelated: 1, unjudged: 1}
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestEveryAblatedMeasureHasAWeight(t *testing.T) {
	for _, group := range ablations {
		for _, measure := range group.measures {
			if !slices.ContainsFunc(odds.Fitted().Reasons, func(r odds.Reason) bool {
				return slices.ContainsFunc(r.Weights, func(w odds.Weight) bool { return w.Measure == measure })
			}) {
				t.Errorf("%q has none", measure)
			}
		}
	}
}
