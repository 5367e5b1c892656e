package recall

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
)

// Matching lists the ids of all memories that have every word and "quoted
// phrase" of text, in any case. Unlike a search it neither stems nor ranks,
// because what it finds is about to be erased.
func (r *Reader) Matching(ctx context.Context, text string) ([]string, error) {
	var required []*regexp.Regexp
	var longest string
	for _, m := range wordOrPhrase().FindAllStringSubmatch(text, -1) {
		literal := strings.TrimSpace(m[1] + m[2])
		if literal == "" {
			continue
		}
		required = append(required, literalFinder(literal))
		// SQL narrows the choice, but ignores case in ASCII only.
		for run := range strings.FieldsFuncSeq(literal, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.SimpleFold(r) != r }) {
			if len(run) > len(longest) {
				longest = run
			}
		}
	}
	if len(required) == 0 {
		return nil, nil
	}
	return store.Read(ctx, r.db, func(v store.View) (ids []string, err error) {
		nums, err := v.MemoriesMentioning(longest)
		for _, num := range nums {
			m, err := v.Memory(num, store.Whole)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if m.Num != 0 && !slices.ContainsFunc(required, func(word *regexp.Regexp) bool { return !mentions(m, word) }) {
				ids = append(ids, m.ID)
			}
		}
		return ids, err
	})
}

var wordOrPhrase = pattern.Lazy(`"([^"]+)"|(\S+)`)

func mentions(m store.Memory, word *regexp.Regexp) bool {
	return slices.ContainsFunc(m.All(), func(entry store.Entry) bool {
		return word.MatchString(entry.Text) || word.MatchString(entry.Input) || slices.ContainsFunc(entry.Files(), word.MatchString)
	})
}
