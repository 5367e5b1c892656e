package redact

import "strings"

// Each language and each command has its own place for a password. So where no
// syntax is recognised, a value that looks like one counts if a telling word is near.

// reach is how far after that word the value may start, in bytes.
const reach = 80

// findNearby finds such a value later in the line than the word around index at.
func findNearby(s string, at int) span {
	start, end := skipBack(s, at, maxName, isBase64URL), skip(s, at, maxName, isBase64URL)
	name := s[start:end]
	// Other telling words are too common, unless they name a function: login("jo", "X").
	isCall := byteAt(s, end) == '(' || strings.HasPrefix(s[end:], "=(")
	isPassword := secrecyOf(name) == passwordName && !hasSuffixFold(name, "pwd") || hasSuffixFold(name, "securestring")
	if !isPassword && !isCall {
		return span{}
	}
	for i := end; i < end+reach && !endsLine(s, i); i++ {
		before := s[i-1]
		if !isQuote(before) && (!isPassword || !isBlank(before) && before != '>') {
			continue
		}
		stop := skip(s, i, maxName, func(c byte) bool { return isBare(c) && c != '<' })
		if !isQuote(before) {
			stop = i + len(strings.TrimRight(s[i:stop], ",.;:)"))
		}
		if looksLikePassword(s[i:stop]) {
			return span{i, stop}
		}
	}
	return span{}
}

// looksLikePassword recognises what people choose to satisfy a form: digits among the letters
// of words, and capitals or symbols. Names in code, versions, files and hashes do not qualify.
func looksLikePassword(text string) bool {
	if len(text) < 8 || len(text) > maxName/2 || !isAlnum(text[0]) || strings.ContainsAny(text, "/.:=,()[]{}|") || isPlaceholder(text) || isTechnicalTerm(text) {
		return false
	}
	numbers := len(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }))
	hasSymbol := strings.ContainsAny(text, "!@#$%^&*?")
	return count(text, isLower) >= 2 && (count(text, isUpper) > 0 && numbers >= 2 || hasSymbol && numbers >= 1)
}
