package recall

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/config"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/words"
)

const (
	// A person waits for a search, so it may read far more than a hook.
	searchBudget = 400_000
	// maxExamined bounds the memories that are loaded to look for a phrase.
	maxExamined = 16_000
)

var searchPool = int(ablate.Weight("pool", 60))

// Search is an explicit query.
type Search struct {
	Text  string
	Limit int
	// Typing takes the last word for unfinished.
	Typing bool
	Filter
	Rerank   bool
	Settings config.Settings
}

// Hit is a memory that a query found.
type Hit struct {
	store.Memory
	Score       float64
	Snippet     Snippet
	Weak        bool
	SessionName SessionName
}

// Found is the result of a search.
type Found struct {
	Hits []Hit
	// Mode is how the embedder was used, if one was asked.
	Mode      vectors.Mode
	Reranked  bool
	RerankErr error
}

// Search returns the best matches, best first. With no text, it returns the
// latest memories that pass the filter. It waits for a damaged index to be rebuilt.
func (r *Reader) Search(ctx context.Context, s Search) (Found, error) {
	result, err := r.search(ctx, s)
	if r.indexer.RebuildIfDamaged(err) {
		if err = r.indexer.Wait(ctx); err == nil {
			result, err = r.search(ctx, s)
		}
	}
	if err != nil {
		return result, err
	}
	return result, r.db.View(ctx, func(v store.View) error { return nameSessions(v, result.Hits) })
}

func (r *Reader) search(ctx context.Context, s Search) (result Found, err error) {
	text := strings.TrimSpace(s.Text)
	q, phrases := parseQuery(text), quotedPhrases(text)
	for _, phrase := range phrases {
		q.phrases = append(q.phrases, literalFinder(phrase))
	}
	references := referencesIn(text)
	var unfinished []string
	if s.Typing {
		unfinished = append(unfinished, lastWord(s.Text))
	}
	for _, ref := range references {
		if ref.action == store.ActionCommit {
			unfinished = append(unfinished, ref.name)
		}
	}
	for _, word := range unfinished {
		if err := r.complete(q, word); err != nil {
			return result, err
		}
	}
	var question *vectors.Question
	if !needsScan(q.terms) {
		question, result.Mode = r.embed(ctx, vectors.Request{Settings: s.Settings, Text: s.Text, Dir: s.Dir, Typing: s.Typing}, SearchGist)
	}
	var rk *ranking
	var found []candidate
	var passages []string
	var makers []Hit
	err = r.db.View(ctx, func(v store.View) error {
		weigh, err := s.weigher(v)
		if err == nil {
			makers, err = makersOf(v, references, weigh)
		}
		switch {
		case err != nil:
		case text == "":
			result.Hits, err = r.latest(v, s.Limit, weigh)
		case !needsScan(q.terms):
			if rk, found, err = r.ranked(ctx, v, q, question, s.Limit, weigh); err == nil && s.Rerank {
				passages, err = rk.passages(found)
			}
		case len(phrases) == 1:
			result.Hits, err = scan(ctx, v, phrases[0], s.Limit, weigh)
		default:
			result.Hits, err = scan(ctx, v, text, s.Limit, weigh)
		}
		return err
	})
	if rk == nil || err != nil {
		return result, err
	}
	if len(passages) > 0 {
		var logits []float32 // they take long, so the view has ended
		logits, result.RerankErr = r.vectors.Rerank(ctx, Gist(text, rerankQuery), passages)
		result.Reranked = result.RerankErr == nil
		reorder(found, logits)
	}
	weights, subjects := rk.weights(), rk.subjects(unfinished)
	for _, c := range rk.revisionsFirst(found, s.Limit) {
		weak := rk.isWeak(c, subjects) || lacksRequests(c.Memory, references)
		result.Hits = append(result.Hits, Hit{Memory: c.Memory, Score: c.score, Snippet: snippet(c.Memory, weights), Weak: weak})
	}
	result.Hits = makersFirst(makers, result.Hits, s.Limit)
	return result, nil
}

// ranked returns at least limit candidates if there are so many, best first.
func (r *Reader) ranked(ctx context.Context, v store.View, q *query, question *vectors.Question, limit int, weigh func(index.Facts) float64) (*ranking, []candidate, error) {
	// Copies and phrases thin out the hits, so ask for more until there are enough.
	for pool := max(searchPool, 2*limit); ; pool = min(4*pool, maxExamined) {
		rk, err := r.propose(v, q, question, index.Query{Limit: pool, Weigh: weigh, Output: true, Budget: searchBudget}, store.Whole)
		if err != nil {
			return nil, nil, err
		}
		hits := rk.result.Hits
		if question != nil {
			hits = rk.withNearest(hits, pool, pool/3)
		}
		found, err := rk.refine(ctx, hits, q.parts[0].terms, question != nil)
		if err != nil {
			return nil, nil, err
		}
		if len(found) >= limit || len(rk.result.Hits) < pool || pool >= maxExamined {
			return rk, found, nil
		}
	}
}

var quoted = pattern.Lazy(`"([^"]+)"|“([^”]+)”`)

// quotedPhrases returns what a short query insists on. In a sentence or a
// paste, quotation marks are only punctuation.
func quotedPhrases(text string) (phrases []string) {
	const longest, mostOtherWords = 300, 4
	if len(text) > longest || strings.Contains(text, "\n") || len(strings.Fields(quoted().ReplaceAllString(text, " "))) > mostOtherWords {
		return nil
	}
	for _, m := range quoted().FindAllStringSubmatch(text, -1) {
		if phrase := strings.TrimSpace(m[1] + m[2]); phrase != "" {
			phrases = append(phrases, phrase)
		}
	}
	return phrases
}

func hasAll(m store.Memory, required ...pattern.Pattern) bool {
	for _, phrase := range required {
		if !slices.ContainsFunc(m.All(), func(entry store.Entry) bool { return phrase.MatchString(entry.Shown()) }) {
			return false
		}
	}
	return true
}

// needsScan reports a query that the index cannot answer: nothing but stop
// words and punctuation, or one character of a script indexed in pairs.
func needsScan(terms []index.Term) bool {
	if len(terms) != 1 {
		return len(terms) == 0
	}
	r, size := utf8.DecodeRuneInString(terms[0].Text)
	return size == len(terms[0].Text) && words.Unspaced(r)
}

// scan finds a literal in the database itself, latest stored first.
func scan(ctx context.Context, v store.View, literal string, limit int, weigh func(index.Facts) float64) ([]Hit, error) {
	const longest = 200
	if len(literal) > longest {
		return nil, nil
	}
	find := literalFinder(literal)
	var found []candidate
	seen := map[int64]bool{}
	err := v.MemoriesContaining(ctx, literal, func(num int64) (bool, error) {
		if seen[num] {
			return true, nil
		}
		seen[num] = true
		m, err := v.Memory(num, store.WithoutOutput)
		if err == nil && weigh(indexer.Facts(m.Heading(), 0)) > 0 && hasAll(m, find) {
			found = collapse(found, candidate{match: &match{Memory: m}})
		}
		return len(found) < limit, err
	})
	var hits []Hit
	for _, c := range found {
		hits = append(hits, Hit{Memory: c.Memory, Score: 1, Snippet: literalSnippet(c.Memory, find.Regexp)})
	}
	return hits, err
}

func (r *Reader) latest(v store.View, limit int, weigh func(index.Facts) float64) ([]Hit, error) {
	// Copies in forks are passed over, so ask for more until there are enough.
	for pool := 2 * limit; ; pool *= 4 {
		newest, err := r.index.Latest(weigh, pool)
		var hits []Hit
		for _, doc := range newest {
			m, err := v.Extract(int64(doc.ID), store.WithoutOutput, store.Outline)
			if m.Num != 0 && !m.Duplicate {
				hits = append(hits, Opening(m))
			}
			if err != nil || len(hits) == limit {
				return hits, err
			}
		}
		if err != nil || len(newest) < pool {
			return hits, err
		}
	}
}
