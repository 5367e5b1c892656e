package recall

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// pattern first looks for the words that any match must contain. Go's engine
// tries each branch at each byte, and most texts have none of the words.
type pattern struct {
	*regexp.Regexp
	// possible takes folded text. It is nil where nothing can be ruled out cheaply.
	possible func(string) bool
}

func lazyPattern(source string) func() pattern {
	return sync.OnceValue(func() pattern {
		compiled := regexp.MustCompile(source)
		tree, _ := syntax.Parse(source, syntax.Perl)
		return pattern{compiled, sieveOf(tree)}
	})
}

func (p pattern) mayMatch(text string) bool { return p.possible == nil || p.possible(folded(text)) }

func (p pattern) MatchString(text string) bool { return p.mayMatch(text) && p.Regexp.MatchString(text) }

func (p pattern) FindAllStringSubmatch(text string, most int) [][]string {
	if !p.mayMatch(text) {
		return nil
	}
	return p.Regexp.FindAllStringSubmatch(text, most)
}

// folded goes by way of capitals, since (?i)s also matches the long s.
func folded(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func sieveOf(tree *syntax.Regexp) func(string) bool {
	var parts []func(string) bool
	for _, sub := range tree.Sub {
		if part := sieveOf(sub); part != nil {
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
