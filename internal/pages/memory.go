package pages

import (
	"fmt"
	"strings"

	"aforesaid/internal/store"
)

// Markdown is one memory as a page of its own, in which stored text is inert.
func Markdown(m store.Memory, title string) string {
	var out strings.Builder
	facts := []string{m.Kind + " `" + m.ID + "`", stamp(m.Time)}
	for _, fact := range []string{m.Agent, m.ProjectName, m.Branch, m.Path} {
		if fact != "" {
			facts = append(facts, inline(fact))
		}
	}
	fmt.Fprintf(&out, "# %s\n\n%s\n", inline(title), strings.Join(facts, " · "))
	renderEntries(&out, m)
	return out.String()
}
