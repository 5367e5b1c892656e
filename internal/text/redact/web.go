package redact

import (
	"encoding/base64"
	"strings"
)

// findURLPassword finds the password in scheme://user:password@host, or a token in the user's place.
func findURLPassword(s string, at int) span {
	start := at + len("://")
	user := skip(s, start, lookahead, func(c byte) bool { return isBare(c) && !strings.ContainsRune(":/?#[", rune(c)) })
	if byteAt(s, user) != ':' || strings.Count(s[start:user], "@") > 0 && isPort(s, user+1) {
		if n := strings.IndexByte(s[start:user], '@'); n >= 20 && isRandom(s[start:start+n]) {
			return span{start, start + n}
		}
		return span{}
	}
	if isPort(s, user+1) {
		return span{}
	}
	// People leave @, / and # unescaped in passwords: take the last @ before the path.
	end := 0
	for i := user + 1; i < user+2*lookahead && isBare(byteAt(s, i)); i++ {
		if s[i] == '@' {
			end = i
		} else if end > 0 && strings.ContainsRune("/?,)]", rune(s[i])) || strings.HasPrefix(s[i:], "://") {
			break
		}
	}
	if end == 0 || isReference(s[user+1:end]) {
		return span{}
	}
	return span{user + 1, end}
}

func isPort(s string, i int) bool {
	if c := byteAt(s, i); c == '$' || c == '{' {
		return false
	}
	end := skip(s, i, 5, isDigit)
	c := byteAt(s, end)
	return end > i && (!isBare(c) || strings.ContainsRune("/?,;)]", rune(c)))
}

// headerValue returns where the value starts if a header's name ends at i, or 0.
func headerValue(s string, i int) int {
	start, separator := afterName(s, i)
	if separator == "" {
		return 0
	}
	if byteAt(s, start) == '[' && !strings.HasPrefix(s[start:], redacted) {
		start++
	}
	return skip(s, start, 4, func(c byte) bool { return isQuote(c) || c == '\\' })
}

func findAuthorization(s string, at int) span {
	start := headerValue(s, at+len("authorization"))
	if start == 0 {
		return span{}
	}
	word := skip(s, start, 16, isLetter)
	if byteAt(s, word) != ' ' || !anyOf(s[start:word], strings.EqualFold, "bearer", "basic", "token", "bot", "apikey", "key", "negotiate", "ntlm", "oauth", "ssws") {
		return tokenAt(s, start, func(v string) bool { return len(v) >= 16 && isRandom(v) })
	}
	return tokenAt(s, skip(s, word, 4, isBlank), func(v string) bool {
		return len(v) >= 6 && !isPlaceholder(v) && (len(v) >= 16 || !all(v[1:], isLower))
	})
}

func findBearer(s string, at int) span {
	return tokenAt(s, at+len("bearer "), func(v string) bool {
		return len(v) >= 12 && !isPlaceholder(v) && (count(v, isDigit) > 1 || isRandom(v))
	})
}

func findBasic(s string, at int) span {
	return tokenAt(s, at+len("basic "), func(v string) bool {
		if len(v) < 8 || all(v[1:], isLower) {
			return false
		}
		plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(v, "="))
		pair := string(plain)
		return err == nil && strings.Contains(pair, ":") && all(pair, func(c byte) bool { return c >= ' ' && c < 0x7f })
	})
}

// findSignature finds the signature of a pre-signed URL.
func findSignature(s string, at int) span {
	if !strings.ContainsRune("?&-;", rune(byteAt(s, at-1))) {
		return span{}
	}
	return tokenAt(s, at+strings.IndexByte(s[at:], '=')+1, func(v string) bool { return len(v) >= 20 && isRandom(v) })
}

// tokenAt returns the run of token characters at i if secret approves of it.
func tokenAt(s string, i int, secret func(string) bool) span {
	end := trimFullStops(s, skip(s, i, lookahead, isTokenChar))
	if end <= i || byteAt(s, end) == '(' || !secret(s[i:end]) {
		return span{}
	}
	return span{i, trimFullStops(s, skip(s, i, len(s), func(c byte) bool {
		return isTokenChar(c) || c == ':' || c == '|'
	}))}
}

// findCookies finds the pairs of a Cookie header, or the one pair of a Set-Cookie header.
func findCookies(s string, at int) span {
	start := headerValue(s, at+len("cookie"))
	if start == 0 {
		return span{}
	}
	single := at >= 4 && hasPrefixFold(s[at-4:], "set-")
	var found span
	for i := start; ; {
		name := skip(s, i, 64, isDotted)
		if name == i || byteAt(s, name) != '=' {
			break
		}
		if found.start == 0 {
			if c := byteAt(s, name+1); !isTokenChar(c) || c == '=' || c == '%' && !isHex(byteAt(s, name+2)) {
				break
			}
			found.start = name + 1
		}
		found.end = skip(s, name+1, len(s), func(c byte) bool { return isBare(c) && c != ';' })
		if single || byteAt(s, found.end) != ';' {
			break
		}
		i = skip(s, found.end+1, 2, isBlank)
	}
	return found
}

// findUserFlag finds the password in curl -u user:password.
func findUserFlag(s string, at int) span {
	i := at + len(" -u")
	if s[at+2] == '-' {
		i = skip(s, i, 12, isBase64URL)
	}
	i = skip(s, i, 4, func(c byte) bool { return c == ' ' || c == '=' || c == '\\' })
	quote := byteAt(s, i)
	colon := skip(s, skip(s, i, 1, isQuote), 96, func(c byte) bool { return isBare(c) && c != ':' })
	if byteAt(s, colon) != ':' || byteAt(s, colon+1) == '/' {
		return span{}
	}
	end := skip(s, colon+1, lookahead, func(c byte) bool { return isBare(c) || c == ' ' && isQuote(quote) })
	if end == colon+1 || isReference(s[colon+1:end]) || !strings.Contains(commandBefore(s, at), "curl") {
		return span{}
	}
	return span{colon + 1, end}
}
