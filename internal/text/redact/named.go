package redact

import (
	"strings"

	"aforesaid/internal/text/plain"
)

// A secrecy is how strongly a name suggests that its value is a secret.
type secrecy int

const (
	notSecret    secrecy = iota
	maybeSecret          // cache_key, TOKEN_PROD: the value must look random
	tokenName            // api_key, secret: the value is made by a machine
	passwordName         // the value may be any word
	phraseName           // the value is a wallet's list of words
)

const maxName = 64

// findNamed finds the value given to a secret-like name, whose keyword starts at
// index at: in an assignment, a header, a flag, an XML element or a sentence.
func findNamed(s string, at int) span {
	nameEnd := skip(s, at, maxName, isBase64URL)
	start, separator := afterName(s, nameEnd)
	if fallback := defaultValue(s, nameEnd); fallback > 0 {
		start, separator = fallback, orElse
	}
	if separator == "" && (nameEnd == len(s) || !isBlank(s[nameEnd]) && !endsLine(s, nameEnd) && !isQuote(s[nameEnd])) {
		return span{}
	}
	nameStart := skipBack(s, at, maxName, isBase64URL)
	if byteAt(s, nameStart-1) == '\\' && nameStart < at {
		nameStart++ // the letter of an escape
	}
	name := s[nameStart:nameEnd]
	flag := strings.HasPrefix(name, "--")
	if paired := pairedValue(s, nameStart, nameEnd); paired > 0 {
		start, separator = paired, ":"
	} else if separator == "" && isBlank(s[nameEnd]) && isBeingSet(s, nameStart) && isSoleArgument(s, start) {
		separator = ":"
	}
	if separator == "" && !flag {
		return findInSentence(s, nameStart, nameEnd)
	}
	level := secrecyOf(name)
	if level == notSecret {
		return span{}
	}

	below, indent := valueBelow(s, nameStart, start, separator)
	start = max(start, below)
	before := byteAt(s, nameStart-1)
	stops := ""
	switch {
	case separator == ">":
		if before != '<' {
			return span{}
		}
		stops = "<"
	case separator == orElse:
		stops = "}"
	case before == '?' || before == '&':
		stops = "&#"
	case before == ';':
		stops = ";"
	}
	if level == phraseName {
		return wordList(s, start)
	}
	v := valueAt(s, start, stops)
	// As in name=value, and in NAME=value.
	tight := separator == "=" && start == nameEnd+1
	environment := tight && !v.quoted && count(name, isLower) == 0
	if environment && level == passwordName && byteAt(s, v.end) >= 0x80 {
		v.end = skip(s, v.end, lookahead, func(c byte) bool { return isBare(c) || c >= 0x80 })
		v.end = len(plain.Head(s, v.end))
	}
	if v.end == v.start || separator == ">" && !strings.HasPrefix(s[v.end:], "</") {
		return span{}
	}
	switch {
	case v.quoted:
	case environment:
		// Only a call or a lookup is code here: a password may well hold a dot or a bracket.
		text := s[v.start:v.end]
		v.literal = true
		v.notCode = !strings.HasSuffix(text, "(") && !strings.HasSuffix(text, "[") && len(text) < lookahead-3 &&
			!anyOf(text, strings.HasPrefix, "os.", "process.", "settings.", "config.", "env.", "self.", "this.")
	case separator == ">", separator == orElse && before == '{', flag && separator == "=", tight && stops != "":
		v.literal = true
	case count(name, isLower) == 0 && separator == ":":
		v.literal = !v.listed
	case level == passwordName && (tight || separator == ":"):
		// A line of YAML or of a properties file.
		indent := skipBack(s, nameStart, maxName, func(c byte) bool { return isBlank(c) || isDigit(c) || isDotted(c) && tight })
		text := s[v.start:v.end]
		v.literal = !v.listed && endsLine(s, v.end) && (indent == 0 || s[indent-1] == '\n' || strings.HasSuffix(s[:indent], "→")) &&
			len(text) >= 8 && all(text, func(c byte) bool { return isLower(c) || c == '-' })
	}
	if separator == "" && (s[v.start] == '-' || !v.quoted && all(s[v.start:v.end], isLower) && v.end-v.start < 10) {
		return span{} // "pass --password to the server"
	}
	if separator == "" {
		v.literal = true
	}
	// Lists of names are common, so a pair must be a call's arguments, or else look random.
	if separator == "," && (!v.quoted || !isRandom(s[v.start:v.end]) && !isCallWith(s, nameStart, name, v)) || !v.isSecret(s, name, level) {
		return span{}
	}
	found := v.whole(s, stops)
	// The further lines of a YAML block.
	for indent != "" && !v.quoted {
		line := skip(s, found.end, 2, isLineBreak)
		end := skip(s, line+len(indent), len(s), isTokenChar)
		if line == found.end || !strings.HasPrefix(s[line:], indent) || end == line+len(indent) || !endsLine(s, end) {
			break
		}
		found.end = end
	}
	return found
}

// orElse is the separator before a default value.
const orElse = "||"

// defaultValue returns where X starts in NAME || 'X', env("NAME") or "X" and ${NAME:-X}, or 0.
func defaultValue(s string, nameEnd int) int {
	if strings.HasPrefix(s[nameEnd:], ":-") && byteAt(s, skipBack(s, nameEnd, maxName, isWord)-1) == '{' {
		return nameEnd + len(":-")
	}
	at := skip(s, nameEnd, 4, func(c byte) bool { return isQuote(c) || c == '\\' || c == ')' || c == ']' })
	inCode := at > nameEnd && !isQuote(s[at-1])
	at = skip(s, at, 4, isBlank)
	for _, operator := range [...]string{"||", "??", "?:", "or", ".unwrap_or(", ", default="} {
		if strings.HasPrefix(s[at:], operator) && (operator != "or" || inCode) {
			if start := skip(s, at+len(operator), 4, isBlank); valueAt(s, start, "").quoted {
				return start
			}
		}
	}
	return 0
}

// isCallWith recognises f("NAME", "value"), where NAME is written as a variable of the environment is.
func isCallWith(s string, nameStart int, name string, v value) bool {
	filler := func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' }
	return count(name, isLower) == 0 && byteAt(s, skipBack(s, nameStart, 6, filler)-1) == '(' && byteAt(s, skip(s, v.end, 6, filler)) == ')'
}

// isSoleArgument tells the value in a command from the next word of a sentence.
func isSoleArgument(s string, i int) bool {
	v := valueAt(s, i, "")
	next := skip(s, v.end, 4, isBlank)
	return v.end > v.start && s[v.start] != '-' && (v.quoted || !isLetter(byteAt(s, next)) && count(s[v.start:v.end], isLetter) < v.end-v.start &&
		s[v.end-1] != '.' || endsLine(s, next) && s[v.end-1] != '.' || isRandom(s[v.start:v.end]))
}

// valueBelow returns where a value starts that stands alone on the next line, as
// in YAML or wrapped code, or 0. For a YAML block it also returns the indent.
func valueBelow(s string, nameStart, i int, separator string) (start int, indent string) {
	block := separator == ":" && (byteAt(s, i) == '|' || byteAt(s, i) == '>')
	if block {
		i = skip(s, i+1, 2, func(c byte) bool { return c == '-' || c == '+' })
	}
	line := skip(s, i, 2, isLineBreak)
	// Tools that read files number the lines.
	number := skip(s, skip(s, line, 8, isBlank), 8, isDigit)
	if byteAt(s, number) != '\t' || !isDigit(s[number-1]) {
		number = line - 1
	}
	start = skip(s, number+1, maxName, isBlank)
	if line == i || start == number+1 || separator != ":" && separator != "=" {
		return 0, ""
	}
	v := valueAt(s, start, "")
	if v.quoted {
		if next := byteAt(s, v.end+1); next == ':' || next == '"' {
			return 0, "" // a nested key, or a docstring
		}
		return start, ""
	}
	margin := skipBack(s, nameStart, maxName, func(c byte) bool { return isBlank(c) || isDigit(c) || c == '-' })
	if separator != ":" || margin > 0 && s[margin-1] != '\n' || byteAt(s, v.end-1) == ':' || !endsLine(s, v.end) && v.end-v.start < lookahead-3 {
		return 0, ""
	}
	if block {
		indent = s[line:start]
	}
	return start, indent
}

// wordList finds the twelve or more words from which a wallet's keys are made.
func wordList(s string, i int) span {
	start := skip(s, i, 2, func(c byte) bool { return isQuote(c) || c == '\\' })
	end := skipBack(s, skip(s, start, lookahead, func(c byte) bool { return isLower(c) || c == ' ' }), 4, isBlank)
	if end <= start || strings.Count(s[start:end], " ") < 11 {
		return span{}
	}
	return span{start, end}
}

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

// pairedValue returns where V starts in {name: N, value: V}, given N, or 0.
func pairedValue(s string, nameStart, nameEnd int) int {
	filler := func(c byte) bool { return c > 0 && c <= ' ' || isQuote(c) || c == ',' }
	label := skip(s, nameEnd, maxName, filler)
	if !hasPrefixFold(s[label:], "value") {
		return 0
	}
	start, separator := afterName(s, label+len("value"))
	if separator == "" || byteAt(s, skipBack(s, nameStart, 4, filler)-1) != separator[0] {
		return 0
	}
	return start
}

func endsLine(s string, i int) bool { return i == len(s) || s[i] == '\n' || s[i] == '\r' }

// afterName returns where a value would start after the name that ends at i,
// and the separator between them, which is empty if there is none.
func afterName(s string, i int) (start int, separator string) {
	closed := skip(s, i, 5, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' || c == '*' })
	at := skip(s, closed, 32, isBlank)
	c, next := byteAt(s, at), byteAt(s, at+1)
	switch {
	case c == ':' && next == '=', c == '=' && next == '>', c == '?' && next == '=':
		separator = s[at : at+2]
	case c == next:
	case c == ':', c == '=', c == '>' && at == i, c == ',' && closed > i:
		separator = s[at : at+1]
	}
	start = at + len(separator)
	if separator == ":" && strings.HasPrefix(s[start:], "** ") {
		start += 2 // Markdown's bold
	}
	start = skip(s, start, 32, isBlank)
	if separator == ":" {
		for _, typed := range [...]string{"str = ", "string = ", "String = ", "&str = "} {
			if strings.HasPrefix(s[start:], typed) {
				return start + len(typed), "="
			}
		}
	}
	if separator == "" && strings.HasPrefix(s[at:], "string = ") {
		return at + len("string = "), "="
	}
	return start, separator
}

// findInSentence finds X in "the password is X", where X is clearly not a word.
func findInSentence(s string, nameStart, nameEnd int) span {
	name := s[nameStart:nameEnd]
	password := anyOf(name, hasSuffixFold, "password", "passphrase", "passwd")
	if !password && !anyOf(name, hasSuffixFold, "token", "secret", "key") {
		return span{}
	}
	// Allow a few words between, as in "the password for staging is".
	i, verb := nameEnd, false
	for words := 0; words < 5 && !verb && byteAt(s, i) == ' '; words++ {
		end := skip(s, i+1, 32, isDotted)
		word := s[i+1 : end]
		verb = word == "is" || word == "was" || word == "to" && words == 0
		if !verb && words == 0 && word != "for" && word != "of" && word != "on" {
			break
		}
		i = end
	}
	i = skip(s, i, 1, func(c byte) bool { return c == ':' })
	if byteAt(s, i) != ' ' {
		return span{}
	}
	v := valueAt(s, i+1, "")
	if !v.quoted {
		v.end = max(v.start, trimFullStops(s, v.end))
	}
	text := s[v.start:v.end]
	if len(text) < 6 || count(text, isDigit) == 0 && !isRandom(text) || count(text, isLetter) == 0 || strings.Contains(text, " ") {
		return span{}
	}
	level := secrecyOf(name)
	if anyOf(s[:nameStart], hasSuffixFold, "api ", "secret ", "access ") {
		level = max(level, tokenName)
	}
	// Without a verb, as in .netrc or "with password X", ask more of the value.
	convincing := verb && password && !isTechnicalTerm(text) || password && count(text, isDigit) > 1 && !isTechnicalTerm(text) ||
		len(text) >= 16 && isRandom(text) && (verb || !all(text, func(c byte) bool { return isHex(c) || c == '-' }))
	if !convincing || level == notSecret || !v.isSecret(s, name, level) {
		return span{}
	}
	if v.end-v.start >= lookahead-3 {
		return v.whole(s, "")
	}
	return v.span
}

// isTechnicalTerm recognises the technical words with digits that are said of passwords.
func isTechnicalTerm(word string) bool {
	return isDigit(word[0]) && !isRandom(word) && strings.Contains(word, "-") ||
		anyOf(word, hasPrefixFold, "sha1", "sha2", "sha5", "sha-", "md5", "base64", "argon2", "pbkdf2", "utf", "aes", "oauth", "1password")
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

func secrecyOf(name string) secrecy {
	var buffer [2 * maxName]byte
	letters := buffer[:0]
	for i := range len(name) {
		if isLetter(name[i]) {
			letters = append(letters, name[i]|0x20)
		}
	}
	word := string(letters)
	ends := func(words ...string) bool { return anyOf(word, strings.HasSuffix, words...) }
	switch {
	case name == "PWD", name == "OLDPWD", name == "PASS", word == "pass" && name != word && name != "--pass",
		ends("bypass", "compass", "pagetoken", "nexttoken", "continuationtoken", "publickey", "pubkey", "publishablekey", "idempotencykey"):
		return notSecret
	case ends("mnemonic", "seedphrase", "recoveryphrase", "secretphrase"):
		return phraseName
	case ends("password", "passwd", "passphrase", "passcode", "pwd", "dbpass", "requirepass", "storepass", "keypass", "passwort"),
		strings.HasSuffix(name, "_PASS"), hasSuffixFold(name, "_pw"):
		return passwordName
	case ends("secret", "token", "pass", "apikey", "secretkey", "accesskey", "privatekey", "accountkey", "authkey", "appkey",
		"masterkey", "signingkey", "encryptionkey", "licensekey", "subscriptionkey", "servicekey", "adminkey", "secretkeybase", "psk"):
		return tokenName
	case ends("id", "ids", "file", "path", "dir", "url", "uri", "name", "hash", "sha", "type", "arn", "ref", "address", "tokens"):
		return notSecret
	case ends("key", "auth", "credential", "credentials"), anyOf(word, strings.Contains, "password", "secret", "apikey"),
		anyOf(name, strings.Contains, "TOKEN_", "_KEY_"):
		return maybeSecret
	}
	return notSecret
}
