package pages

import (
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/text/plain"
)

var (
	// verbatim finds code spans, and the words that some renderers make links
	// of even when they are escaped.
	verbatim = regexp.MustCompile("`[^`]+`|[^\\s`]*(?i://|@|www\\.|mailto:)[^\\s`]*")
	// listMark ends where a backslash keeps a line from opening a list or a rule.
	listMark = regexp.MustCompile(`^(?:\d+[.)]|[-+])`)
	// aligned finds a line whose spacing matters: indented code, or a table's row.
	aligned = regexp.MustCompile(`^(?:\t| {4}|\s*\|)`)
	// strong finds bold words, but not the stars of 2**8 or of **/*.go.
	strong = regexp.MustCompile(`\B\*\*[^\s*/](?:[^*]*[^\s*/])?\*\*\B`)
	// headingMark opens a heading.
	headingMark = regexp.MustCompile(`^#{1,6} +\S`)
)

// prose is as safe as fenced, but gives paragraphs that wrap. Only
// its code is set in blocks, and the fences are ours. Headings and bold words,
// which can neither link nor load, are kept.
func prose(text string) string {
	var out strings.Builder
	var block []string
	fence := ""
	flush := func() {
		if fence != "" || slices.ContainsFunc(block, aligned.MatchString) {
			out.WriteString(fenced(strings.Join(block, "\n")))
		} else if len(block) > 0 {
			for i, line := range block {
				block[i] = proseLine(strings.TrimSpace(line))
			}
			out.WriteString("\n" + strings.Join(block, "  \n") + "\n")
		}
		block = nil
	}
	for line := range strings.SplitSeq(plain.Text(text), "\n") {
		bare := strings.TrimSpace(line)
		rest := strings.TrimLeft(bare, "`")
		ticks := bare[:len(bare)-len(rest)]
		switch {
		case fence != "" && rest == "" && len(ticks) >= len(fence):
			flush()
			fence = ""
		case fence == "" && len(ticks) >= 3 && !strings.Contains(rest, "`"):
			flush()
			fence = ticks
		case fence == "" && bare == "":
			flush()
		case fence == "" && block == nil && headingMark.MatchString(line):
			_, heading, _ := strings.Cut(bare, " ")
			out.WriteString("\n#### " + proseLine(strings.TrimSpace(heading)) + "\n") // below the speaker's
		default:
			block = append(block, line)
		}
	}
	flush()
	return out.String()
}

// proseLine escapes one line, with its code and addresses as code spans.
func proseLine(line string) string {
	var out strings.Builder
	if mark := listMark.FindString(line); mark != "" {
		out.WriteString(mark[:len(mark)-1] + `\` + mark[len(mark)-1:])
		line = line[len(mark):]
	}
	// Stars in code are not emphasis.
	masked := verbatim.ReplaceAllStringFunc(line, func(code string) string { return strings.Repeat("'", len(code)) })
	at := 0
	for _, span := range strong.FindAllStringIndex(masked, -1) {
		out.WriteString(withCode(line[at:span[0]]) + "**" + withCode(line[span[0]+2:span[1]-2]) + "**")
		at = span[1]
	}
	return out.String() + withCode(line[at:])
}

// withCode escapes all of line but its code and addresses.
func withCode(line string) string {
	var out strings.Builder
	at := 0
	for _, span := range verbatim.FindAllStringIndex(line, -1) {
		out.WriteString(escaped(line[at:span[0]]))
		if strings.HasSuffix(out.String(), "`") {
			out.WriteByte(' ') // two backticks together would close nothing
		}
		out.WriteString("`" + strings.Trim(line[span[0]:span[1]], "`") + "`")
		at = span[1]
	}
	return out.String() + escaped(line[at:])
}
