package recall

import (
	"math"
	"slices"
	"strings"

	"aforesaid/internal/base/ablate"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

const (
	reranked = 20
	// In bytes. The question is read again with every passage.
	rerankQuery, rerankPassage = 400, 1100
)

var (
	// logitWeight is how much one logit multiplies a score by, as a logarithm.
	logitWeight = ablate.Weight("logit", 0.1)
	leadBytes   = int(ablate.Weight("lead", 200))
)

// passages returns what the reranker reads of the best candidates: the
// sentences that bear on the query. A short memory often says only "it", so
// that is read after the end of the one before.
func (rk *ranking) passages(found []candidate) ([]string, error) {
	var passages []string
	weights := rk.weights()
	for _, c := range found[:min(len(found), reranked)] {
		text := plain.Line(strings.NewReplacer("\n  User: ", " ", "\n  Text: ", " ", "\n  Agent: ", " ").Replace(quote(c.Memory, "", rk.commandsWorthQuoting(c.Memory, 0), excerpt.Wanted{Weights: weights, Width: rerankPassage})))
		if c.Previous != 0 && len(text) < rerankPassage/2 && leadBytes > 0 {
			before, err := rk.view.Memory(c.Previous, store.WithoutOutput)
			if err != nil {
				return nil, err
			}
			if lead := vectors.Passage(before); lead != "" {
				text = prose.Passage(lead, prose.Span{Start: len(lead), End: len(lead)}, leadBytes) + " " + text
			}
		}
		passages = append(passages, text)
	}
	return passages, nil
}

// reorder raises the scores of the first candidates by their logits. The first
// ranking still counts: it knows the dates, sessions and projects.
func reorder(found []candidate, logits []float32) {
	if len(logits) == 0 {
		return
	}
	lowest := slices.Min(logits)
	for i, logit := range logits {
		found[i].score *= math.Exp(logitWeight * float64(logit-lowest))
	}
	sinkRepeats(found)
	sortByScore(found)
}
