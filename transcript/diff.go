package transcript

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// The arguments in which the agents' tools give an edit.
var (
	oldArgument   = regexp.MustCompile(`(?i)^old_?(?:str|string|text)$`)
	newArgument   = regexp.MustCompile(`(?i)^new_?(?:str|string|text)$`)
	patchArgument = regexp.MustCompile(`^(?:input|patch|patchText|diff|unified_diff)$`)
)

// diffOf writes an edit's arguments as the hunks of a diff. It looks into nested
// objects, since one call may hold several edits. It leaves out the content of a
// new file, which would make the history a copy of the files.
func diffOf(args object, depth int) string {
	const maxDepth = 3
	var before, after string
	var diff strings.Builder
	for _, arg := range args {
		switch value := gjson.Parse(arg.raw); {
		case oldArgument.MatchString(arg.name):
			before = value.Str
		case newArgument.MatchString(arg.name):
			after = value.Str
		case patchArgument.MatchString(arg.name):
			diff.WriteString(hunksOf(value.Str))
		case value.Type == gjson.JSON && depth < maxDepth:
			for _, nested := range value.Array() {
				diff.WriteString(diffOf(asObject(nested), depth+1))
			}
		}
	}
	if before == "" || before == after || looksEncoded(after) {
		return diff.String()
	}
	return diff.String() + hunk(before, after)
}

// hunk keeps a few of the lines that both texts begin and end with.
func hunk(before, after string) string {
	const context = 2
	lines := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	old, changed := lines(before), lines(after)
	shared := min(len(old), len(changed))
	head, tail := 0, 0
	for head < shared && old[head] == changed[head] {
		head++
	}
	for head+tail < shared && old[len(old)-1-tail] == changed[len(changed)-1-tail] {
		tail++
	}
	var out strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			out.WriteString(sign + line + "\n")
		}
	}
	out.WriteString("@@\n")
	write(" ", old[max(0, head-context):head])
	write("-", old[head:len(old)-tail])
	write("+", changed[head:len(changed)-tail])
	write(" ", old[len(old)-tail:][:min(tail, context)])
	return out.String()
}

// hunksOf drops what surrounds the hunks of a patch. In Codex's format, the line that names a file starts one.
func hunksOf(patch string) string {
	var out strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		switch {
		case hasAnyPrefix(line, "*** Add File: ", "*** Update File: ", "*** Delete File: "):
			inHunk = strings.HasPrefix(line, "*** Update")
			out.WriteString("@@ " + strings.TrimPrefix(line, "*** "))
		case strings.HasPrefix(line, "@@"):
			inHunk = !strings.HasPrefix(line, "@@ -0,0 ")
			out.WriteString(line)
		case inHunk && hasAnyPrefix(line, " ", "+", "-"):
			out.WriteString(line)
		}
	}
	return out.String()
}
