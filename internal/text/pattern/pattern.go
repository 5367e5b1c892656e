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
	"unicode/utf8"
)

// A Pattern first looks for the words that any match must contain. Go's engine
// tries each branch at each byte, and most texts have none of the words.
type Pattern struct {
	*regexp.Regexp
	// possible takes text that is folded if ignoresCase is set. It is nil where nothing can be ruled out cheaply.
	possible    func(string) bool
	ignoresCase bool
	// starts is set for each byte that a text which matches may begin with. It is nil if that is any.
	starts *[256]bool
}

// Lazy compiles source when it is first needed.
func Lazy(source string) func() Pattern {
	return sync.OnceValue(func() Pattern { return Compile(source) })
}

// Compile panics unless source is valid.
func Compile(source string) Pattern {
	tree, _ := syntax.Parse(source, syntax.Perl) // MustCompile reports a mistake
	p := Pattern{Regexp: regexp.MustCompile(source), ignoresCase: ignoresCase(tree)}
	p.possible, p.starts = p.requiredWords(tree), firstBytes(tree)
	return p
}

// firstBytes returns nil unless the pattern is tied to the start of the text.
func firstBytes(tree *syntax.Regexp) (starts *[256]bool) {
	if tree.Op != syntax.OpConcat || tree.Sub[0].Op != syntax.OpBeginText {
		return nil
	}
	starts = new([256]bool)
	program, _ := syntax.Compile(tree.Simplify()) // MustCompile has reported a mistake
	for b := range starts {
		starts[b] = b >= utf8.RuneSelf || mayTake(program, uint32(program.Start), rune(b), map[uint32]bool{})
	}
	return starts
}

// mayTake reports whether a match can go on from an instruction with r as the next character.
func mayTake(program *syntax.Prog, at uint32, r rune, tried map[uint32]bool) bool {
	if tried[at] {
		return false
	}
	tried[at] = true
	switch step := &program.Inst[at]; step.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		return mayTake(program, step.Out, r, tried) || mayTake(program, step.Arg, r, tried)
	case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
		return mayTake(program, step.Out, r, tried)
	case syntax.InstRune, syntax.InstRune1:
		return step.MatchRune(r)
	default:
		return true
	}
}

// Alternatives are patterns of which any may match. Only those whose words a
// text has are tried, where one pattern would try them all.
type Alternatives []Pattern

// LazyAlternatives compiles sources when they are first needed.
func LazyAlternatives(sources ...string) func() Alternatives {
	return sync.OnceValue(func() (all Alternatives) {
		for _, source := range sources {
			all = append(all, Compile(source))
		}
		return all
	})
}

// First returns the first of them that matches text, or nil.
func (all Alternatives) First(text string) *regexp.Regexp {
	for _, p := range all {
		if p.MatchString(text) {
			return p.Regexp
		}
	}
	return nil
}

// MayMatch is false if text begins as no match does, or lacks a word that any match has.
func (p Pattern) MayMatch(text string) bool {
	return mayBegin(text, p.starts) && (p.possible == nil || p.possible(p.folded(text)))
}

func mayBegin(text string, starts *[256]bool) bool {
	return starts == nil || text == "" || starts[text[0]]
}

func (p Pattern) MatchString(text string) bool { return p.MayMatch(text) && p.Regexp.MatchString(text) }

func (p Pattern) FindAllStringSubmatch(text string, most int) [][]string {
	if !p.MayMatch(text) {
		return nil
	}
	return p.Regexp.FindAllStringSubmatch(text, most)
}

func (p Pattern) ReplaceAllString(text, replacement string) string {
	if !p.MayMatch(text) {
		return text
	}
	return p.Regexp.ReplaceAllString(text, replacement)
}

func (p Pattern) folded(text string) string {
	if !p.ignoresCase {
		return text
	}
	if utf8.RuneCountInString(text) < len(text) { // (?i)s also matches the long s
		text = strings.ToUpper(text)
	}
	return strings.ToLower(text)
}

func ignoresCase(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(tree.Sub, ignoresCase)
}

func (p Pattern) requiredWords(tree *syntax.Regexp) func(string) bool {
	var parts []func(string) bool
	for _, sub := range tree.Sub {
		if part := p.requiredWords(sub); part != nil {
			parts = append(parts, part)
		}
	}
	if starts := firstBytes(tree); starts != nil {
		for small := 'a'; small <= 'z' && p.ignoresCase; small++ {
			// Letters from beyond ASCII fold to i, k and s.
			starts[small] = starts[small] || starts[unicode.ToUpper(small)] || strings.ContainsRune("iks", small)
		}
		parts = slices.Insert(parts, 0, func(text string) bool { return mayBegin(text, starts) })
	}
	switch {
	case tree.Op == syntax.OpLiteral:
		literal := p.folded(string(tree.Rune))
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
