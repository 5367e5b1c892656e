package main

import (
	"os"
	"slices"
	"testing"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/testenv/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// hold scores a set in folder against floors and ceilings.
func hold(t *testing.T, folder, set string, arm yardstick.Arm, floors, ceilings map[string]float64) {
	t.Helper()
	data, err := yardstick.Load(folder)
	if err != nil {
		t.Fatal(err)
	}
	w, at := world.For(t), slices.IndexFunc(data.Sets, func(s yardstick.Set) bool { return s.Name == set })
	scores, err := yardstick.Run(data, data.Sets[at], w.UserHome, yardstick.Options{Binaries: w.Binaries, Arms: []yardstick.Arm{arm}})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(scores[0].Headings(), scores[0].Figures())
	// The comparisons are negated so that a figure that was not measured fails.
	for name, floor := range floors {
		if got := scores[0].Mean(name); !(got >= floor) {
			t.Errorf("%s is %.3f, want at least %.2f", name, got, floor)
		}
	}
	for name, ceiling := range ceilings {
		if got := scores[0].Mean(name); !(got <= ceiling) {
			t.Errorf("%s is %.3f, want at most %.2f", name, got, ceiling)
		}
	}
}

func TestTheCodingSetRanksAsWellAsItDid(t *testing.T) {
	hold(t, "data", "coding", yardstick.Arm{},
		map[string]float64{yardstick.RecallAt5: 0.82, yardstick.Right: 0.65, yardstick.Precision: 0.75},
		map[string]float64{yardstick.False + "generic": 0.03, yardstick.False + "long": 0.03})
}

// Tune nothing on this set: it is what the published held-out figures rest on.
func TestHeldOutPromptsAreAnsweredOrLeftAlone(t *testing.T) {
	hold(t, "heldout", "facts", yardstick.Arm{}, map[string]float64{yardstick.Right: 0.70}, map[string]float64{yardstick.False + "short": 0.05})
}

func TestRealModelsFindParaphrasesAndStaySilentOtherwise(t *testing.T) {
	models := os.Getenv("AFORESAID_TEST_MODELS")
	if models == "" {
		t.Skip("AFORESAID_TEST_MODELS names no folder of models; .ci/models downloads them")
	}
	arms, stop, err := yardstick.SemanticArms(models, true, true, false)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	hold(t, "data", "paraphrases", arms[0],
		map[string]float64{yardstick.RecallAt5: 0.70, yardstick.Right: 0.25},
		map[string]float64{yardstick.False + "generic": 0.03, yardstick.False + "long": 0.03, yardstick.False + "unrelated": 0.03})
}
