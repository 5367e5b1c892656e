package redact

import (
	"regexp"
	"slices"
	"strings"
)

// New returns a Redactor that also redacts what patterns match: the first group
// where one took part, else the whole match. The settings have checked them; one
// that does not compile is taken as plain text.
func New(patterns []string) *Redactor {
	p := new(Redactor)
	for _, pattern := range patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			compiled = regexp.MustCompile(regexp.QuoteMeta(clean(pattern)))
		}
		p.patterns = append(p.patterns, compiled)
	}
	return p
}

func (p *Redactor) redactPatterns(s string) string {
	if p == nil {
		return s
	}
	var spans []span
	for _, pattern := range p.patterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
			found := span{match[0], match[1]}
			if len(match) > 2 && match[2] >= 0 {
				found = span{match[2], match[3]}
			}
			if found.start < found.end && !inRedaction(s, found) {
				spans = append(spans, found)
			}
		}
	}
	if len(spans) == 0 {
		return s
	}
	// Both kinds are found in the original: either could leave the other in unrecognised pieces.
	spans = append(spans, secrets(s)...)
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return replace(s, spans)
}

// inRedaction keeps text that is filtered twice, as on import, the same.
func inRedaction(s string, found span) bool {
	from, to := max(0, found.end-len(redacted)), min(len(s), found.start+len(redacted))
	return from < to && strings.Contains(s[from:to], redacted)
}

// Prompt is Text after WithoutPrivate.
func (p *Redactor) Prompt(s string) Text { return p.Text(WithoutPrivate(s)) }

// WithoutPrivate replaces each <private>...</private> span by "[private]".
// Spans nest, and one that is not closed runs to the end.
func WithoutPrivate(s string) string {
	whole := clean(s)
	s = shown(whole)
	var out strings.Builder
	copied, depth := 0, 0
	for i := 0; i < len(s); i++ {
		n := strings.IndexByte(s[i:], '<')
		if n < 0 {
			break
		}
		i += n
		end, closing := privateTag(s, i)
		switch {
		case end == 0:
		case !closing:
			depth++
			if depth == 1 {
				out.WriteString(s[copied:i])
				out.WriteString("[private]")
			}
		case depth > 0:
			depth--
			copied = end
		}
	}
	if out.Len() == 0 {
		return whole
	}
	if depth == 0 {
		out.WriteString(s[copied:])
	}
	return out.String()
}

// privateTag returns the end of the tag at i, or 0 if there is none.
func privateTag(s string, i int) (end int, closing bool) {
	i = skip(s, i+1, 4, isBlank)
	closing = byteAt(s, i) == '/'
	if closing {
		i = skip(s, i+1, 4, isBlank)
	}
	if !hasPrefixFold(s[i:], "private") {
		return 0, false
	}
	i += len("private")
	end = skip(s, i, lookahead, func(c byte) bool { return c != '>' && c != '<' && c != '\n' })
	// Attributes may follow, but <private key> is a placeholder.
	if rest := s[i:end]; byteAt(s, end) != '>' || !all(rest, isBlank) && (!isBlank(rest[0]) || !strings.Contains(rest, "=")) {
		return 0, false
	}
	return end + 1, closing
}
