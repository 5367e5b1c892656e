package redact

import "strings"

// findSQLPassword finds the string in IDENTIFIED BY 'X' and WITH PASSWORD 'X'.
func findSQLPassword(s string, at int) span {
	if rest, ok := strings.CutPrefix(s[at:], "IDENTIFIED BY "); ok { // Oracle needs no quotes
		if word := rest[:skip(rest, 0, maxName, isWord)]; count(word, isDigit) > 0 {
			return argument(s, len(s)-len(rest))
		}
	}
	// A few keywords may come between, as in IDENTIFIED WITH a_plugin BY.
	open := skip(s, at, maxName, func(c byte) bool { return isWord(c) || c == ' ' })
	if !isQuote(byteAt(s, skip(s, open, 1, func(c byte) bool { return c == '\\' }))) || byteAt(s, open) == '`' {
		return span{}
	}
	// Prose says "identified by" too, but names no user first.
	statement := strings.ToLower(commandBefore(s, at))
	if !anyOf(s[at:open], hasSuffixFold, " by ", "password ") ||
		!strings.HasPrefix(s[at:], "IDENTIFIED") && !anyOf(statement, strings.Contains, "create user ", "alter user ", "create role ", "alter role ", "grant all ") {
		return span{}
	}
	return argument(s, open)
}

// findDSNPassword finds the password in user:password@tcp(host).
func findDSNPassword(s string, at int) span {
	start := skipBack(s, at, lookahead, isBare)
	if n := strings.LastIndex(s[start:at], "://"); n >= 0 {
		start += n + len("://")
	}
	colon := strings.IndexByte(s[start:at], ':')
	if colon < 0 || isReference(s[start+colon+1:at]) {
		return span{}
	}
	return span{start + colon + 1, at}
}
