package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/recall/odds"
)

// A tally counts what replayed prompts were given.
type tally struct {
	prompts, spoke, bytes int
	// The rest are of the graded prompts.
	graded, needed, injections, helped, memories, unrelated, unjudged int
}

func (t *tally) add(rows []row, byPrompt map[string]grades) {
	count := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	for _, r := range rows {
		t.prompts += count(r.Prompt != "")
		t.spoke += count(len(r.Given) > 0)
		t.bytes += len(r.Text)
		known, graded := byPrompt[r.ID]
		if !graded {
			continue
		}
		t.graded++
		t.needed += count(known.needed())
		t.injections += count(len(r.Given) > 0)
		t.helped += count(slices.ContainsFunc(r.Given, func(memory string) bool { return known.of(memory) == yardstick.Helps }))
		for _, memory := range r.Given {
			t.memories++
			t.unrelated += count(known.of(memory) == yardstick.Unrelated)
			t.unjudged += count(known.of(memory) == yardstick.Unjudged)
		}
	}
}

const tallyHeadings = "useful\tcoverage\tunrelated\tunjudged\tspoke\tinjections\tneeded"

func (t tally) String() string {
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%d\t%d", percent(t.helped, t.injections), percent(t.helped, t.needed),
		percent(t.unrelated, t.memories), percent(t.unjudged, t.memories), percent(t.spoke, t.prompts), t.injections, t.needed)
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}

// choose returns the candidates that model would quote at the default auto_recall_k.
func choose(model odds.Model, candidates []yardstick.Candidate) (chosen []yardstick.Candidate) {
	const most = 3
	verdicts := map[string]odds.Verdict{}
	for _, c := range candidates {
		if v := model.Judge(c.Evidence); v.Chance > verdicts[c.MessageID].Chance {
			verdicts[c.MessageID] = v
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(candidates), func(a, b yardstick.Candidate) int {
		return cmp.Compare(verdicts[b.MessageID].Chance, verdicts[a.MessageID].Chance)
	})
	for place, c := range ranked[:min(len(ranked), most)] {
		if !model.Passes(place, verdicts[c.MessageID]) {
			break
		}
		chosen = append(chosen, c)
	}
	return chosen
}

// simulate works out from the evidence what a replay would give, which takes
// no time. It leaves out the text, and so the dropping of repeated sentences.
func simulate(model odds.Model, asked []yardstick.Asked) (rows []row) {
	given := map[[2]string]bool{}
	for _, a := range asked {
		r := row{ID: a.ID, Prompt: a.ID}
		for _, c := range choose(model, a.Candidates) {
			if key := [2]string{a.Session, c.MessageID}; !given[key] {
				given[key] = true
				r.Given = append(r.Given, c.MessageID)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

const questionHeadings = "right\tburied\toff-topic"

// questionFigures gives the shares of questions that get a right memory, and of off-topic prompts that get any.
func questionFigures(model odds.Model, asked []yardstick.Asked) string {
	hits, all := map[string]int{}, map[string]int{}
	for _, a := range asked {
		all[a.Kind]++
		if slices.ContainsFunc(choose(model, a.Candidates), func(c yardstick.Candidate) bool { return c.Grade == yardstick.Helps || !a.Needed }) {
			hits[a.Kind]++
		}
	}
	share := func(kind string) string { return percent(hits[kind], all[kind]) }
	return share(yardstick.Right) + "\t" + share(yardstick.Buried) + "\t" + share(yardstick.False)
}

func printSpeed(out io.Writer, name string, rows []row) {
	var took, baseline []time.Duration
	for _, r := range rows {
		if r.baseline > 0 {
			took, baseline = append(took, r.took), append(baseline, r.baseline)
		}
	}
	if len(took) == 0 {
		return
	}
	ms := func(times []time.Duration, percentile int) float64 {
		return slices.Sorted(slices.Values(times))[(len(times)-1)*percentile/100].Seconds() * 1000
	}
	fmt.Fprintf(out, "%s\t%.1f ms\t%.1f ms\t%.2f ms\t%.1f\n", name, ms(took, 50), ms(took, 99), ms(baseline, 50), ms(took, 50)/ms(baseline, 50))
}
