package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aforesaid/internal/base/look"
)

// These bound the work on one call. Words past the bounds are still compared as written.
const (
	maxLookups = 128
	maxGlobs   = 8
	maxDirs    = 8
	maxNesting = 3
)

// IgnoresCall reports whether a tool call made in dir names an ignored path,
// among its files or in its input: a shell command or a summary of arguments.
// In doubt it says yes, as a dropped call costs less than a leak.
// It fails if the answer depends on a folder that does not answer.
func (p Location) IgnoresCall(looks *look.Set, dir string, files []string, input string) (bool, error) {
	if len(p.Ignore) == 0 {
		return false, nil
	}
	c := call{rules: compile(looks, p.Ignore), dirs: []string{slashes(cmp.Or(dir, p.Dir))}, seen: map[string]bool{}}
	if c.isIgnored(files, input) {
		return true, nil
	}
	return false, c.rules.unknown
}

func (c *call) isIgnored(files []string, input string) bool {
	for _, file := range files {
		if file != "" && c.rules.covering(absolute(c.dirs[0], file), true) != "" {
			return true
		}
	}
	// A summary may be one path with spaces in it.
	if !strings.Contains(input, "\n") && isAbs(slashes(input)) && c.names(input) || c.scan(input, 0, false) {
		return true
	}
	// Arguments in JSON hold their command escaped.
	return strings.Contains(input, `\`) && c.scan(strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, " ", `\/`, "/").Replace(input), 0, false)
}

// A call is the state of the search through one tool call.
type call struct {
	rules *matcher
	// dirs are all that the command has been in, since a cd in a subshell does not last.
	dirs  []string
	seen  map[string]bool
	globs int
}

// scan checks the words of text. In prose, only those that look like paths count.
func (c *call) scan(text string, depth int, prose bool) bool {
	previous := ""
	for _, word := range shellWords(text) {
		message := prose || slices.Contains([]string{"-m", "-am", "--message", "--title", "--body", "description"}, previous)
		if (!prose || strings.ContainsAny(word, `/\.`)) && c.names(word) {
			return true
		}
		if depth < maxNesting && strings.ContainsAny(word, wordBreaks) {
			if c.scan(word, depth+1, message) {
				return true
			}
		} else {
			// As in --file=path, HEAD:path, path:12, @path and {a,b}.
			for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(wordBreaks+`=:,@{}[]"'`, r) }) {
				if (!prose || strings.ContainsAny(part, `/\.`)) && (c.names(part) || len(part) > 2 && part[0] == '-' && c.names(part[2:])) {
					return true
				}
			}
			if _, value, _ := strings.Cut(word, "="); value != "" && c.names(value) {
				return true
			}
		}
		if len(c.dirs) < maxDirs && slices.Contains([]string{"cd", "pushd", "-C", "Set-Location", "workdir", "cwd"}, previous) {
			c.dirs = union(c.dirs, []string{path.Clean(absolute(c.dirs[len(c.dirs)-1], word)), path.Clean(absolute(c.dirs[0], word))})
		}
		if word != ":" && word != "--" {
			previous = strings.Trim(word, "{:")
		}
	}
	return false
}

// names reports whether word, taken as a path or a glob, is ignored.
func (c *call) names(word string) bool {
	if word == "" || len(word) > maxPathBytes {
		return false
	}
	for _, dir := range c.dirs {
		name := absolute(dir, word)
		if c.seen[name] {
			continue
		}
		c.seen[name] = true
		if c.rules.covering(name, len(c.seen) <= maxLookups) != "" {
			return true
		}
		// Each further star multiplies the folders that would be listed.
		if !strings.ContainsAny(word, "*?[") || strings.Count(path.Dir(slashes(word)), "*") > 2 || c.globs >= maxGlobs {
			continue
		}
		c.globs++
		matches, err := expand(c.rules.looks, path.Clean(name))
		c.rules.note(err)
		if slices.ContainsFunc(matches, func(match string) bool { return c.rules.covering(slashes(match), false) != "" }) {
			return true
		}
	}
	return false
}

const wordBreaks = " \t\r\n;|&<>()`"

// shellWords splits text as a shell would, but keeps the backslashes of Windows
// paths, and reads on past a quote that is never closed.
func shellWords(text string) (words []string) {
	var word strings.Builder
	end := func() {
		if word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	for i := 0; i < len(text); i++ {
		c, rest := text[i], text[i+1:]
		switch {
		case c == '\\' && rest != "" && strings.IndexByte(" ()&'", rest[0]) >= 0:
			word.WriteByte(rest[0])
			i++
		case c == '"' || c == '\'':
			if n := strings.IndexByte(rest, c); n >= 0 {
				word.WriteString(rest[:n])
				i += n + 1
			} else {
				end()
			}
		case strings.IndexByte(wordBreaks, c) >= 0,
			// Between the quoted strings of JSON.
			(c == ':' || c == ',') && i > 0 && text[i-1] == '"':
			end()
		default:
			word.WriteByte(c)
		}
	}
	end()
	return words
}
