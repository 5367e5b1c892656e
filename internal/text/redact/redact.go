package redact

import (
	"slices"
	"strings"
	"sync"
)

const redacted = "[REDACTED]"

// span is a range of bytes. It is empty when nothing was found.
type span struct{ start, end int }

// A rule is tried wherever its keyword occurs, in any case. When it finds nothing
// it has read only a bounded number of bytes, or bytes that no later try reads.
// That keeps the time of redaction linear.
type rule struct {
	keyword string // at least three bytes
	find    func(s string, at int) span
}

var contextRules = []rule{
	{"-----begin", findKeyBlock},
	{"-----end", findKeyBlockTail},
	{"eyj", findJWT},
	{"://", findURLPassword},
	{"authorization", findAuthorization},
	{"bearer ", findBearer},
	{"basic ", findBasic},
	{"cookie", findCookies},
	{" -u", findUserFlag},
	{" --user", findUserFlag},
	{" --proxy-user", findUserFlag},
	{" -p", findSecretFlag},
	{" -a", findSecretFlag},
	{" -w", findSecretFlag},
	{" -b", findSecretFlag},
	{" --body", findSecretFlag},
	{" --value", findSecretFlag},
	{" --secret-string", findSecretFlag},
	{"echo ", findPiped},
	{"printf ", findPiped},
	{"identified ", findSQLPassword},
	{"password ", findSQLPassword},
	{"@tcp(", findDSNPassword},
	{"@unix(", findDSNPassword},
	{"7Q~", findEntraSecret},
	{"8Q~", findEntraSecret},
	{"sig=", findSignature},
	{"signature=", findSignature},
}

// nameKeywords are in the names that secrets go by.
var nameKeywords = []string{"pass", "pwd", "secret", "token", "key", "credential", "auth", "mnemonic", "phrase", "psk", "_pw"}

// nearbyKeywords are in the words that a password may follow at a distance.
var nearbyKeywords = []string{"pass", "credential", "auth", "login", "connect", "securestring"}

// prefilter maps a hash of three bytes to the rules whose keyword may start with them.
type prefilter struct {
	slots [1 << 14]uint8
	rules [][]rule
}

// slot ignores the bit that tells upper case from lower.
func slot(three uint32) uint32 { return (three | 0xff202020) * 0x9e3779b1 >> 18 }

var loadPrefilter = sync.OnceValue(func() *prefilter {
	p := &prefilter{rules: make([][]rule, 1)}
	add := func(r rule) {
		i := &p.slots[slot(uint32(r.keyword[0])<<16|uint32(r.keyword[1])<<8|uint32(r.keyword[2]))]
		if *i == 0 {
			*i = uint8(len(p.rules))
			p.rules = append(p.rules, nil)
		}
		p.rules[*i] = append(p.rules[*i], r)
	}
	for _, shape := range tokenShapes {
		for prefix := range strings.FieldsSeq(shape.prefixes) {
			add(rule{prefix, func(s string, at int) span { return shape.find(s, at, prefix) }})
		}
	}
	for digit := range strings.SplitSeq("0123456789abcdef", "") {
		add(rule{"SK" + digit, findTwilioKey})
	}
	for _, r := range contextRules {
		add(r)
	}
	for _, keyword := range nameKeywords {
		add(rule{keyword, findNamed})
	}
	for _, keyword := range nearbyKeywords {
		add(rule{keyword, findNearby})
	}
	return p
})

// next returns where the first possible keyword at or after from starts, and its rules.
func (p *prefilter) next(s string, from int) (int, []rule) {
	var three uint32
	for i := from; i < len(s); i++ {
		three = three<<8 | uint32(s[i])
		if n := p.slots[slot(three)]; n != 0 && i-2 >= from {
			return i - 2, p.rules[n]
		}
	}
	return len(s), nil
}

// maxPasses bounds the work on text built so that each redaction uncovers another.
const maxPasses = 8

// redact repeats until nothing changes, since removing one secret can give its
// neighbour the boundary it lacked. Text with no secret is read once and not copied.
func redact(s string) string {
	for range maxPasses {
		next := replace(s, secrets(s))
		if next == s {
			break
		}
		s = next
	}
	return s
}

// scan tries the rules along s.
func scan(s string) (spans []span) {
	var tables table
	var inTables []span
	p := loadPrefilter()
	done := 0
	for at, rules := p.next(s, 0); rules != nil; at, rules = p.next(s, max(at+1, done)) {
		tried := false // as a table's cell
		for _, r := range rules {
			if !hasPrefixFold(s[at:], r.keyword) {
				continue
			}
			if !tried && slices.Contains(nameKeywords, r.keyword) {
				inTables, tried = append(inTables, tables.find(s, at)...), true
			}
			found := r.find(s, at)
			found.start = max(found.start, done)
			if found.start < found.end && s[found.start:found.end] != redacted {
				spans = append(spans, found)
				done = found.end
				break
			}
		}
	}
	spans = append(spans, inTables...)
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// replace redacts spans, which are in the order of their starts and may overlap.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	copied := 0
	for _, found := range spans {
		if found.start >= copied {
			out.WriteString(s[copied:found.start])
			out.WriteString(redacted)
		}
		copied = max(copied, found.end)
	}
	out.WriteString(s[copied:])
	return out.String()
}
