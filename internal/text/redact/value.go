package redact

import "strings"

// value is what follows a name, without its quotes.
type value struct {
	span
	quoted  bool
	literal bool // the syntax around it rules out a variable's name
	notCode bool // bare, yet known not to be an expression
	listed  bool // a comma, semicolon or bracket follows, as in code
}

// valueAt reads a quoted value, or the start of a bare one that ends at any of stops.
func valueAt(s string, i int, stops string) value {
	open := skip(s, i, 3, func(c byte) bool { return c == '\\' })
	if c := byteAt(s, open); (c == 'b' || c == 'r') && open == i && isQuote(byteAt(s, i+1)) {
		i, open = i+1, i+1
	}
	if isQuote(byteAt(s, open)) {
		quote := s[i : open+1]
		for end := open + 1; end < open+4*lookahead && !endsLine(s, end); end++ {
			if s[end] == quote[0] && strings.HasPrefix(s[end:], quote) {
				return value{span: span{open + 1, end}, quoted: true, literal: true}
			}
			if s[end] == '\\' && end+1 < len(s) {
				end++
			}
		}
		i = open + 1
	}
	return bareValue(s, i, lookahead, stops)
}

func bareValue(s string, i, limit int, stops string) value {
	end := skip(s, i, limit, func(c byte) bool { return isBare(c) && (stops == "" || strings.IndexByte(stops, c) < 0) })
	// In a connection string the next setting follows a semicolon.
	if n := strings.IndexByte(s[i:end], ';'); n >= 0 && byteAt(s, skip(s, i+n+1, 32, func(c byte) bool { return isLetter(c) || c == ' ' })) == '=' {
		end = i + n
	}
	text := strings.TrimRight(s[i:end], ",;)}")
	return value{span: span{i, i + len(text)}, listed: i+len(text) < end}
}

// whole extends a value that was judged by its start.
func (v value) whole(s, stops string) span {
	if v.quoted || v.end-v.start < lookahead-3 {
		return v.span
	}
	return span{v.start, skip(s, v.start, len(s), func(c byte) bool { return isBare(c) && strings.IndexByte(stops, c) < 0 })}
}

func (v value) isSecret(s, name string, level secrecy) bool {
	text := s[v.start:v.end]
	if len(text) < 4 || !v.quoted && !v.notCode && isCode(text) || isPlaceholder(text) || isLocation(text) || strings.EqualFold(text, name) {
		return false
	}
	if !v.quoted && strings.HasPrefix(text, dashes) {
		return false // the start of a key block, which has its own rule
	}
	allCapitals := count(name, isLower) == 0
	if strings.ContainsAny(text, " \t") {
		// A passphrase, unless it is a label, a message or code between two strings.
		return level == passwordName && isAlnum(text[0]) && isAlnum(text[len(text)-1]) && all(text, func(c byte) bool { return c < 0x80 }) &&
			(isLower(text[0]) || count(text, isDigit) > 0) && !anyOf(strings.ToLower(text), strings.Contains, "password", "must", "required", "invalid", " is ", "(")
	}
	digits, letters := count(text, isDigit), count(text, isLetter)
	switch level {
	case passwordName:
		if v.literal {
			return digits+letters > 0 && (allCapitals || !isName(text))
		}
		return len(text) >= 6 && !isTechnicalTerm(text) && (digits > 0 && !isName(text) || isRandom(text) || letters > 0 && strings.ContainsAny(text[1:len(text)-1], "!@#$%^&*"))
	case tokenName:
		if v.literal {
			return len(text) >= 8 && letters > 0 && (digits > 0 || isRandom(text) || allCapitals && !isName(text) || hasSuffixFold(name, "secret") && !isName(text)) ||
				allCapitals && len(text) >= 6 && digits > 0 && letters > 0 || digits >= 16
		}
		return len(text) >= 8 && letters > 0 && (isRandom(text) || digits > 2 || digits > 0 && strings.Contains(text, "-"))
	default:
		// Hashes and UUIDs are common values of keys, except in the environment.
		hashLike := all(text, func(c byte) bool { return isHex(c) || c == '-' })
		if hashLike {
			return allCapitals && len(text) >= 24 && !anyOf(name, strings.Contains, "CACHE", "GPG")
		}
		return len(text) >= 16 && all(text, isTokenChar) && isRandom(text) && count(text, isUpper) > 0 && longestRun(text, isBase64) >= 16
	}
}

// isName recognises identifiers made of words: user_password, newPassword, PASSWORD_FIELD.
func isName(text string) bool {
	if !all(text, isDotted) || isRandom(text) {
		return false
	}
	digits := count(text, isDigit)
	if digits > 0 {
		return digits == 1 && anyOf(text[:len(text)-1], hasSuffixFold, "password", "pwd", "pass") && isLower(text[0]) && len(text) != len("password1")
	}
	joined := strings.ContainsAny(text, "_.") || count(text[1:], isUpper) > 0
	return joined && anyOf(strings.ToLower(text), strings.Contains, "pass", "pwd", "token", "key", "secret") &&
		!anyOf(text, hasPrefixFold, "super", "my", "top")
}

// isCode recognises a bare value that is an expression.
func isCode(text string) bool {
	if strings.ContainsRune("([{<", rune(text[0])) {
		return true
	}
	text = strings.TrimLeft(text, "&*!@:")
	end := skip(text, 0, len(text), isWord)
	if end == 0 || isDigit(text[0]) || isRandom(text[:end]) {
		return false
	}
	rest := text[end:]
	if anyOf(rest, strings.HasPrefix, "(", "[", "<", "{", "::", "->", "?.", "!(", "!.") {
		return true
	}
	// A field, such as config.db.password.
	member := skip(rest, 0, len(rest), func(c byte) bool { return isWord(c) || c == '.' || c == '?' || c == '!' })
	return byteAt(rest, 0) == '.' && !isDigit(byteAt(rest, 1)) && member > 1 && !isRandom(rest[:member]) &&
		(member == len(rest) || strings.ContainsRune("([,)", rune(rest[member])))
}

// isReference recognises text that stands for a value kept elsewhere, or hidden already.
func isReference(text string) bool {
	if text == "" || strings.Trim(text, "*xX.#-_•…") == "" {
		return true
	}
	first, last := text[0], text[len(text)-1]
	switch {
	case anyOf(text, strings.Contains, "${", "$(", "{{", "#{"), anyOf(text, strings.HasPrefix, redacted, "$env:", "%(", "\\("):
		return true
	case first == '$':
		return all(text[1:], isWord) && (count(text, isLower) == 0 || count(text, isDigit) == 0) || strings.Contains(text, "->")
	case first == '%':
		return last == '%' || len(text) == 2
	}
	return first == '<' && last == '>' || first == '{' && last == '}' || first == '[' && last == ']'
}

// isPlaceholder recognises references, types and the example values of documentation.
func isPlaceholder(text string) bool {
	if isReference(text) || anyOf(text, strings.Contains, "...", "…", "***", redacted) {
		return true
	}
	lower := strings.ToLower(text)
	switch strings.TrimRight(lower, ".?!:") {
	case "true", "false", "null", "none", "undefined", "string", "number", "boolean", "bool", "bytes", "text", "varchar", "secretstr",
		"required", "optional", "password", "secret", "token", "hidden", "masked", "redacted", "empty", "unset", "todo", "unknown",
		"changeme", "change-me", "change_me", "example", "value", "await", "function", "incorrect", "inherit", "include":
		return true
	}
	if isRandom(text) {
		return false
	}
	// The name of an environment variable.
	if strings.Contains(text, "_") && all(text, func(c byte) bool { return isUpperNum(c) || c == '_' }) && count(text, isDigit) < 3 {
		return true
	}
	return anyOf(lower, strings.Contains, "your", "placeholder", "xxxx", "replace", "-here", "_here")
}

// isLocation recognises paths and URLs.
func isLocation(text string) bool {
	if strings.Contains(text, "://") || anyOf(text, strings.HasPrefix, "./", "../", "~/", "arn:", `\`) || anyOf(text[1:], strings.HasPrefix, `:\`, ":/") {
		return true
	}
	return text[0] == '/' && (!all(text, isBase64) || !isRandom(text))
}

// isRandom reports whether text switches between capitals, small letters and
// digits more often than words and identifiers do.
func isRandom(text string) bool {
	switches, characters := 0, 0
	for i := range len(text) {
		c, before := text[i], byteAt(text, i-1)
		if !isAlnum(c) {
			continue
		}
		characters++
		if isAlnum(before) && (isDigit(c) != isDigit(before) || isUpper(c) && isLower(before)) {
			switches++
		}
	}
	return characters >= 8 && switches >= 4 && switches*9 >= characters*2
}
