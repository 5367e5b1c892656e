package main

import (
	"encoding/json"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"aforesaid/bench/recall/yardstick"
)

// evidence is what recall measured for every prompt, by history or by set of questions.
type evidence struct {
	Replayed, Questions map[string][]yardstick.Asked
}

const (
	// questionsPerSet keeps the largest set from taking most of the time.
	questionsPerSet = 240
	// A new user's history is this small, and must be answered from too.
	smallHistory, tinyHistory = 8, 2
)

// gather reads the evidence from cache if that file exists, and else writes it there.
func (p player) gather(histories []history, questionFolders []string, cache string) (e evidence, err error) {
	if saved, err := os.ReadFile(cache); err == nil {
		return e, json.Unmarshal(saved, &e)
	}
	e = evidence{map[string][]yardstick.Asked{}, map[string][]yardstick.Asked{}}
	p.gathering = true
	for _, h := range histories {
		log.Print("replaying ", h.name)
		rows, err := p.play(h)
		if err != nil {
			return e, err
		}
		for _, r := range rows {
			if r.Prompt != "" {
				e.Replayed[h.name] = append(e.Replayed[h.name], yardstick.Asked{ID: r.ID, Session: r.Session, Candidates: r.candidates})
			}
		}
	}
	for _, folder := range questionFolders {
		data, err := yardstick.Load(folder)
		if err != nil {
			return e, err
		}
		for _, whole := range data.Sets {
			for _, set := range []yardstick.Set{whole, whole.Cut(smallHistory), whole.Cut(tinyHistory)} {
				if strings.Contains(set.Name, "heldout") || len(set.Histories) == 0 {
					continue
				}
				log.Print("asking ", set.Name)
				opts := yardstick.Options{Binaries: p.binaries, Arms: []yardstick.Arm{{Embedder: p.config}}}
				if e.Questions[set.Name], err = yardstick.Gather(data, set, p.dir, opts, questionsPerSet); err != nil {
					return e, err
				}
			}
		}
	}
	if cache == "" {
		return e, nil
	}
	saved, err := json.Marshal(e)
	if err != nil {
		return e, err
	}
	return e, os.WriteFile(cache, saved, 0o600)
}

// graded returns those of a history's prompts that have grades, with each candidate's.
func graded(asked []yardstick.Asked, byPrompt map[string]grades) (found []yardstick.Asked) {
	for _, a := range asked {
		if known, has := byPrompt[a.ID]; has {
			a.Needed, a.Candidates = known.needed(), slices.Clone(a.Candidates)
			for i, c := range a.Candidates {
				a.Candidates[i].Grade = known.of(c.MessageID)
			}
			found = append(found, a)
		}
	}
	return found
}

func (g grades) needed() bool {
	return slices.Contains(slices.Collect(maps.Values(g)), yardstick.Helps)
}

func (g grades) of(memory string) int {
	if grade, judged := g[memory]; judged {
		return grade
	}
	return yardstick.Unjudged
}
