package recall

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
	"aforesaid/internal/text/mention"
	"aforesaid/internal/text/words"
)

// Matches says which memories have the words of a query.
type Matches struct {
	// IDs are the memories that have them all.
	IDs []string
	// Holders counts for each word the memories that have its letters anywhere, even within another word.
	Holders []int
}

// Matching reads every memory, because what it finds is about to be erased: the
// index stops at a budget, and has no terms for encoded data.
func (r *Reader) Matching(ctx context.Context, query []mention.Word) (Matches, error) {
	if len(query) == 0 {
		return Matches{}, nil
	}
	return store.Read(ctx, r.db, func(v store.View) (Matches, error) {
		found := Matches{Holders: make([]int, len(query))}
		// A second core examines each memory while the next is read.
		loaded := make(chan store.Memory, 16)
		var examining sync.WaitGroup
		examining.Go(func() {
			for m := range loaded {
				found.examine(m, query)
			}
		})
		err := sendAllMemories(ctx, v, loaded)
		examining.Wait()
		return found, err
	})
}

func sendAllMemories(ctx context.Context, v store.View, to chan<- store.Memory) error {
	defer close(to)
	nums, err := v.AllMemories()
	for _, num := range nums {
		worker.GiveWay()
		m, err := v.Memory(num, store.Whole)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		to <- m
	}
	return err
}

func (found *Matches) examine(m store.Memory, query []mention.Word) {
	text := mention.NewText(allText(m))
	for i, word := range query {
		if text.HasLetters(word) {
			found.Holders[i]++
		}
	}
	if !slices.ContainsFunc(query, func(word mention.Word) bool { return !text.Has(word) }) {
		found.IDs = append(found.IDs, m.ID)
	}
}

// Mentioning presents a memory by the place where it has a word of the query, if there is one.
func Mentioning(m store.Memory, query []mention.Word) Hit {
	var alone, anywhere []string
	stems := map[string]float64{}
	for _, word := range query {
		alone = append(alone, literalFinder(word.Typed).String())
		anywhere = append(anywhere, regexp.QuoteMeta(strings.ToValidUTF8(word.Typed, "\uFFFD")))
		words.Each(word.Typed, func(t words.Token) { stems[t.Term] = 1 })
	}
	for _, patterns := range [][]string{alone, anywhere} {
		if find, err := regexp.Compile("(?i)" + strings.Join(patterns, "|")); len(query) > 0 && err == nil {
			if found := literalSnippet(m, find); found.Text != "" {
				return Hit{Memory: m, Snippet: found}
			}
		}
	}
	return Hit{Memory: m, Snippet: snippet(m, stems)}
}

// allText leaves out the folder and the project, which a purge is for.
func allText(m store.Memory) string {
	parts := []string{m.Branch}
	for _, entry := range m.Entries {
		parts = append(append(parts, entry.Input, entry.Text), entry.Files()...)
	}
	for _, annotation := range m.Annotations {
		parts = append(parts, annotation.Shown())
	}
	if n := m.Note; n != nil {
		parts = append(parts, n.Labels, n.Subject, n.Relation, n.Object)
	}
	return strings.Join(parts, "\n\uFFFD\n") // which no phrase runs across
}
