package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
)

// Markdown is one memory as a page of its own, in which stored text can neither link nor load anything.
func Markdown(m store.Memory, title string) string {
	var out strings.Builder
	facts := []string{m.Kind + " `" + m.ID + "`", formatTime(m.Time)}
	for _, fact := range []string{standing(m), m.Teammate, m.Agent, m.ProjectName, m.Branch, m.Path} {
		if fact != "" {
			facts = append(facts, proseLine(plain.Line(fact)))
		}
	}
	fmt.Fprintf(&out, "# %s\n\n%s\n", proseLine(heading(m, title)), strings.Join(facts, " · "))
	speaker := ""
	for rest := m.Entries; len(rest) > 0; {
		entry := rest[0]
		speaking := m.Agent
		if entry.Role == store.RolePrompt {
			speaking = cmp.Or(m.Teammate, "You")
		}
		if speaking != speaker && m.Kind == kinds.Exchange {
			fmt.Fprintf(&out, "\n### %s\n", proseLine(plain.Line(speaking)))
		}
		speaker = speaking
		run := 0
		for run < len(rest) && rest[run].Role == store.RoleTool {
			run++
		}
		if run > 0 {
			out.WriteString(toolCalls(rest[:run]))
		} else {
			out.WriteString(prose(entry.Shown()))
		}
		rest = rest[max(run, 1):]
	}
	return out.String()
}

// SessionHeading is the start of a page that holds a session's memories.
func SessionHeading(s store.ListedSession) string {
	facts := slices.DeleteFunc([]string{"session " + s.ID, formatTime(s.Started), agentOf(s.Session), s.ProjectName, s.Branch}, func(fact string) bool { return fact == "" })
	return fmt.Sprintf("# %s\n\n%s\n", proseLine(plain.Line(s.Title)), proseLine(plain.Line(strings.Join(facts, " · "))))
}

// heading shortens a title that runs on past the text's first line, since the
// whole text follows it.
func heading(m store.Memory, title string) string {
	const longest = 80
	title = plain.Line(title)
	if len(m.Entries) > 0 {
		first, _, _ := strings.Cut(strings.TrimSpace(m.Entries[0].Text), "\n")
		first = plain.Line(first)
		if first != "" && strings.HasPrefix(title, first) {
			title = first
		}
	}
	return plain.Cut(title, longest)
}

// toolCalls puts a run of tool calls behind one line, so that what was said stays
// easy to find. No stored text goes into the HTML itself.
func toolCalls(calls []store.Entry) string {
	var body strings.Builder
	counts := map[string]int{}
	for _, call := range calls {
		counts[cmp.Or(call.Outcome, store.OutcomeUnknown)]++
		fmt.Fprintf(&body, "\n%s%s\n%s", proseLine(plain.Line(call.Tool)), outcomeMark(" **%s**", call), fenced(call.Input+"\n"+call.Text))
	}
	summary := english.Plural(len(calls), "tool call", "")
	for _, outcome := range []string{store.OutcomeFailed, store.OutcomeRefused, store.OutcomeUnknown} {
		if counts[outcome] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[outcome], outcome)
		}
	}
	return "\n<details><summary>" + summary + "</summary>\n" + body.String() + "\n</details>\n<p></p>\n"
}
