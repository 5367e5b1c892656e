package yardstick

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aforesaid/internal/recall/odds"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// The grades of a memory for a prompt.
const (
	Unjudged = iota - 1
	Unrelated
	Related
	Helps
)

// Asked is a prompt with the memories that recall weighed for it.
type Asked struct {
	// ID and Session are set for a replayed prompt, and Kind for any other.
	ID, Session, Kind string
	// Needed is set if a memory would help, whether or not it is among the candidates.
	Needed     bool
	Candidates []Candidate
}

// Candidate is a memory with its grade.
type Candidate struct {
	odds.Example
	Grade int
}

const evidenceFile = "evidence.jsonl"

// RecordEvidence has a daemon that is built with the tag "ablate" write down what it measures.
// It then proposes the weak matches too, from which a fit learns what does not help.
func RecordEvidence(w *world.World) {
	w.Env = append(w.Env, "ABLATE_EVIDENCE="+filepath.Join(w.UserHome, evidenceFile), "ABLATE=leastOfBest=0")
}

// TakeEvidence returns what the daemon has measured since the last call.
func TakeEvidence(w *world.World) (candidates []Candidate, err error) {
	err = readLines(&candidates, w.UserHome, evidenceFile)
	return candidates, cmp.Or(err, os.RemoveAll(filepath.Join(w.UserHome, evidenceFile)))
}

// Gather asks a set's questions and the off-topic prompts, and returns the
// evidence for them. It takes a spread of about most prompts of each kind.
func Gather(data Data, set Set, dir string, opts Options, most int) (asked []Asked, err error) {
	each := max(most/len(set.Histories), 8)
	for n, history := range set.Histories {
		t, err := newTrial(data, history, dir, opts)
		if err != nil {
			return nil, err
		}
		RecordEvidence(t.World)
		prompts := slices.Concat(spread(history.Queries, each, 0), spread(data.OffTopic, each, n))
		for at, query := range spread(prompts, each, 0) {
			if len(data.Paddings) > 0 && query.Kind != "long" {
				query.ID, query.Text = Buried, data.Paddings[at%len(data.Paddings)].around(query.Text)
				prompts = append(prompts, query)
			}
		}
		some, err := t.gather(prompts)
		if err := errors.Join(err, t.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", set.Name, err)
		}
		asked = append(asked, some...)
	}
	return asked, nil
}

// spread picks at most n, evenly. Different offsets pick different ones.
func spread(queries []Query, n, offset int) (picked []Query) {
	n = min(n, len(queries))
	for i := range n {
		picked = append(picked, queries[(i*len(queries)/n+offset)%len(queries)])
	}
	return picked
}

func (t *trial) gather(prompts []Query) (asked []Asked, err error) {
	if err := t.writeHistory(); err != nil {
		return nil, err
	}
	if err := t.start(t.opts.Arms[0]); err != nil {
		return nil, err
	}
	for _, query := range prompts {
		if query.Corpus != "" && len(query.Gold) == 0 { // on topic, so what it finds is neither right nor unrelated
			continue
		}
		if _, err := world.Call(t.World, rpc.RecallExplain, rpc.ExplainParams{Prompt: query.Text, Cwd: t.project}); err != nil {
			return nil, err
		}
		one := Asked{Kind: Right, Needed: len(query.Gold) > 0}
		if !one.Needed {
			one.Kind = False
		} else if query.ID == Buried {
			one.Kind = Buried
		}
		if one.Candidates, err = TakeEvidence(t.World); err != nil {
			return nil, err
		}
		for i, c := range one.Candidates {
			if slices.Contains(query.Gold, t.docOf[c.MessageID]) {
				one.Candidates[i].Grade = Helps
			} else if one.Needed {
				one.Candidates[i].Grade = Related
			}
		}
		asked = append(asked, one)
	}
	return asked, nil
}
