// Package pattern has regular expressions that cost nothing until they are
// used, and little on the texts that they do not match.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A Pattern first looks for the words that any match must contain. Go's engine
// tries each branch at each byte, and most texts have none of the words.
type Pattern struct {
	*regexp.Regexp
	// possible takes folded text. It is nil where nothing can be ruled out cheaply.
	possible func(string) bool
}

// Lazy compiles source when it is first needed.
func Lazy(source string) func() Pattern {
	return sync.OnceValue(func() Pattern {
		compiled := regexp.MustCompile(source)
		tree, _ := syntax.Parse(source, syntax.Perl)
		return Pattern{compiled, requiredWords(tree)}
	})
}

// MayMatch is false if text lacks a word that any match has.
func (p Pattern) MayMatch(text string) bool { return p.possible == nil || p.possible(folded(text)) }

func (p Pattern) MatchString(text string) bool { return p.MayMatch(text) && p.Regexp.MatchString(text) }

func (p Pattern) FindAllStringSubmatch(text string, most int) [][]string {
	if !p.MayMatch(text) {
		return nil
	}
	return p.Regexp.FindAllStringSubmatch(text, most)
}

// folded goes by way of capitals, since (?i)s also matches the long s.
func folded(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func requiredWords(tree *syntax.Regexp) func(string) bool {
	var parts []func(string) bool
	for _, sub := range tree.Sub {
		if part := requiredWords(sub); part != nil {
			parts = append(parts, part)
		}
	}
	switch {
	case tree.Op == syntax.OpLiteral:
		literal := folded(string(tree.Rune))
		return func(text string) bool { return strings.Contains(text, literal) }
	case len(parts) == 0:
	case tree.Op == syntax.OpCapture || tree.Op == syntax.OpPlus:
		return parts[0]
	case tree.Op == syntax.OpAlternate && len(parts) == len(tree.Sub):
		return func(text string) bool {
			return slices.ContainsFunc(parts, func(part func(string) bool) bool { return part(text) })
		}
	case tree.Op == syntax.OpConcat:
		return func(text string) bool {
			return !slices.ContainsFunc(parts, func(part func(string) bool) bool { return !part(text) })
		}
	}
	return nil
}
