package redact

import "strings"

// secretFlags are the flags that take a secret only in certain commands.
var secretFlags = []struct {
	flags    string // separated by spaces; case matters
	commands []string
	// attached is set where the value follows the flag with no space.
	attached bool
}{
	{"-p", []string{"mysql ", "mysqldump ", "mysqladmin ", "mariadb ", "7z ", "7za "}, true},
	{"-p", []string{" login ", "mongo ", "mongosh ", "mongodump ", "mongorestore ", "cqlsh ", "cypher-shell "}, false},
	{"-P", []string{"sqlcmd ", "bcp ", "mosquitto_pub ", "mosquitto_sub ", "ipmitool ", "zip "}, false}, //nolint:misspell // the programs' names
	{"-a", []string{"redis-cli ", "valkey-cli "}, false},
	{"-w", []string{"ldapsearch ", "ldapadd ", "ldapmodify ", "ldapwhoami ", "add-generic-password ", "add-internet-password "}, false},
	{"-b --body --value --secret-string", []string{"secret set ", "secretsmanager ", "SecureString "}, false},
}

// findSecretFlag finds the value of one of those flags, which starts after the blank at index at.
func findSecretFlag(s string, at int) span {
	command := s[skipBack(s, at, lookahead, func(c byte) bool { return c != '\n' && c != ';' && c != '&' && c != '|' }) : at+1]
	if strings.HasSuffix(command, "sshpass ") && s[at+2] == 'p' { // a later -p is the port
		return argument(s, skip(s, at+len(" -p"), 1, isBlank))
	}
	for _, known := range secretFlags {
		for flag := range strings.FieldsSeq(known.flags) {
			end := at + 1 + len(flag)
			start := skip(s, end, 1, func(c byte) bool { return isBlank(c) || c == '=' })
			if strings.HasPrefix(s[at+1:], flag) && (start == end) == known.attached && anyOf(command, hasWords, known.commands...) {
				return argument(s, start)
			}
		}
	}
	return span{}
}

func hasWords(command, words string) bool {
	at := strings.Index(command, words)
	return at >= 0 && (words[0] == ' ' || startsWord(command, at))
}

// argument returns the value at i, unless it stands for one that is kept elsewhere.
func argument(s string, i int) span {
	v := valueAt(s, i, "")
	text := s[v.start:v.end]
	if len(text) < 3 || text[0] == '-' || text[0] == '<' || isReference(text) || isLocation(text) {
		return span{}
	}
	return v.whole(s, "")
}

// findPiped finds X in `echo X | command`, where the command reads a secret from its input.
func findPiped(s string, at int) span {
	i := skip(s, skip(s, at, 8, isLetter), 4, isBlank)
	for _, option := range [...]string{"-n ", "%s ", "'%s' ", `"%s" `, `'%s\n' `} {
		if strings.HasPrefix(s[i:], option) {
			i += len(option)
		}
	}
	v := valueAt(s, i, "|")
	pipe := skip(s, v.end, 6, func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' })
	if byteAt(s, pipe) != '|' || isReference(s[v.start:v.end]) {
		return span{}
	}
	reader := s[pipe:skip(s, pipe+1, lookahead, func(c byte) bool { return c != '\n' && c != ';' && c != '&' && c != '|' })]
	if !anyOf(reader, strings.Contains, "password-stdin", "--with-token", "sudo -S", "secret set ", "secret put ", "secret create ", "chpasswd", "--passphrase-fd") {
		return span{}
	}
	return v.span
}

// isBeingSet reports whether a command gives a value to the name at i with only a
// blank between them, as set, setenv and a Dockerfile's ENV do.
func isBeingSet(s string, i int) bool {
	for range 3 {
		end := skipBack(s, i, 4, isBlank)
		if end == i {
			return false
		}
		i = skipBack(s, end, 16, isBase64URL)
		switch word := s[i:end]; {
		case word == "set", word == "setx", word == "setenv", word == "SetEnv", word == "ENV":
			return true
		case !strings.HasPrefix(word, "-"):
			return false
		}
	}
	return false
}
