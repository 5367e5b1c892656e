package pages

import (
	"fmt"
	"strings"

	"aforesaid/internal/plain"
	"aforesaid/internal/store"
)

// Markdown is one memory as a page of its own, in which stored text is inert.
func Markdown(m store.Memory, title string) string {
	var out strings.Builder
	facts := []string{m.Kind + " `" + m.ID + "`", stamp(m.Time)}
	for _, fact := range []string{m.Agent, m.ProjectName, m.Branch, m.Path} {
		if fact != "" {
			facts = append(facts, spoken(plain.Line(fact)))
		}
	}
	fmt.Fprintf(&out, "# %s\n\n%s\n", spoken(plain.Line(title)), strings.Join(facts, " · "))
	speaker := ""
	for _, entry := range m.Entries {
		speaking := m.Agent
		if entry.Role == store.RolePrompt {
			speaking = "You"
		}
		if speaking != speaker && m.Kind == store.KindExchange {
			fmt.Fprintf(&out, "\n### %s\n", spoken(plain.Line(speaking)))
		}
		speaker = speaking
		if entry.Role != store.RoleTool {
			out.WriteString(prose(entry.Text))
			continue
		}
		outcome := ""
		if entry.Outcome == store.OutcomeFailed {
			outcome = " **failed**"
		}
		fmt.Fprintf(&out, "\n▸ %s%s\n%s", spoken(plain.Line(entry.Tool)), outcome, fenced(entry.Input+"\n"+entry.Text))
	}
	return out.String()
}
