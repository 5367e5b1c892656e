package recall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
)

var (
	hashWord    = pattern.Lazy(`(?i)(?:^|[\s(@"'` + "`" + `])([0-9a-f]{4,64})\b`)
	requestName = pattern.Lazy(`(?i)\b(?:[pm]r|(?:pull|merge)[ -]request) *[#!]?(\d+)\b|(https?://\S+/(?:pull|merge_requests)/\d+)|^#(\d+)$`)
)

// A reference is a commit or a pull request that a query names.
type reference struct{ action, name string }

// referencesIn looks only at a short query: a paste that holds a hash is not asking for it.
func referencesIn(text string) (found []reference) {
	const longest, most = 200, 4
	if len(text) > longest || strings.Contains(text, "\n") {
		return nil
	}
	for _, m := range requestName().FindAllStringSubmatch(text, most) {
		found = append(found, reference{store.ActionPullRequest, m[1] + m[2] + m[3]})
	}
	for _, m := range hashWord().FindAllStringSubmatch(text, most) {
		// A short run of digits is a number, and one of letters may be a word.
		if hash := strings.ToLower(m[1]); len(hash) >= 7 || strings.ContainsAny(hash, "0123456789") && strings.ContainsAny(hash, "abcdef") {
			found = append(found, reference{store.ActionCommit, hash})
		}
	}
	return found
}

// lacksRequests reports whether the query names pull requests, and m none of them.
// The number is all that tells one from another, yet it weighs little as a word.
func lacksRequests(m store.Memory, references []reference) bool {
	var numbers []string
	for _, ref := range references {
		if ref.action == store.ActionPullRequest {
			numbers = append(numbers, path.Base(ref.name))
		}
	}
	if len(numbers) == 0 {
		return false
	}
	named := pattern.Compile(`(?i)(?:[#!/]|\b(?:[pm]r|request)[a-z -]{0,12})(?:` + strings.Join(numbers, "|") + `)\b`)
	return !hasAll(m, named)
}

// makersOf returns the memories that made what is referred to, the current project's first.
func makersOf(v store.View, references []reference, weigh func(index.Facts) float64) (hits []Hit, err error) {
	var found []candidate
	for _, ref := range references {
		nums, err := v.Makers(ref.action, ref.name)
		if err != nil {
			return nil, err
		}
		makers, err := v.Memories(nums, store.WithoutOutput)
		if err != nil {
			return nil, err
		}
		for _, m := range makers {
			weight := weigh(indexer.Facts(m.Heading(), m.Session))
			if weight > 0 && !slices.ContainsFunc(found, func(c candidate) bool { return c.Num == m.Num }) {
				found = collapse(found, candidate{&match{Memory: m}, weight})
			}
		}
	}
	sortByScore(found)
	for _, c := range found {
		hits = append(hits, Hit{Memory: c.Memory, Score: c.score, Snippet: snippet(c.Memory, referenceWeights(c.Memory, references))})
	}
	return hits, nil
}

// referenceWeights has a snippet show what m made, as m spells it.
func referenceWeights(m store.Memory, references []reference) map[string]float64 {
	weights := map[string]float64{}
	for _, a := range m.Annotations {
		for _, ref := range references {
			isHash := a.Action == store.ActionCommit && (strings.HasPrefix(a.Input, ref.name) || strings.HasPrefix(ref.name, a.Input))
			if a.Action == ref.action && (isHash || a.Input == ref.name || strings.EqualFold(a.Text, ref.name)) {
				weights[a.Input] = 1
			}
		}
	}
	return weights
}

// makersFirst puts makers ahead of hits. Scores stay in falling order.
func makersFirst(makers, hits []Hit, limit int) []Hit {
	for i, maker := range makers {
		if len(hits) > 0 {
			makers[i].Score = cmp.Or(hits[0].Score, 1) + maker.Score
		}
	}
	hits = slices.DeleteFunc(hits, func(hit Hit) bool {
		return slices.ContainsFunc(makers, func(maker Hit) bool { return maker.Num == hit.Num || areCopies(maker.Memory, hit.Memory) })
	})
	return head(append(makers, hits...), limit)
}
