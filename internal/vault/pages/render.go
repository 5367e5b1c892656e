package pages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
)

// generated opens every page. A file without it is the user's, and is left alone.
const generated = "---\ngenerated_by: aforesaid\n"

const warning = "> Generated from the database: edits here are overwritten.\n"

func header(revision id) string { return generated + "revision: r" + revision.String() + "\n" }

// scalar quotes any text as YAML, of which JSON is a part.
func scalar(text string) string {
	quoted, _ := json.Marshal(plain.Line(text)) // a string always encodes
	return string(quoted)
}

// inline escapes text for a line of Markdown.
func inline(text string) string { return escaped(plain.Line(text)) }

func escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>!#|$%=~&:", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fenced makes text a code block: no link in it is followed, and no image loaded.
func fenced(text string) string {
	text = strings.TrimSpace(plain.Text(text))
	if text == "" {
		return ""
	}
	longest, run := 2, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return "\n" + fence + "text\n" + text + "\n" + fence + "\n"
}

func formatTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func renderPage(w io.Writer, p page, s store.Revised, memories []store.Memory) {
	renderHeading(w, p, s)
	if p.number > 1 {
		fmt.Fprintf(w, "\nContinued from [[%s|page %d]].\n", p.name(p.number-1), p.number-1)
	}
	for _, m := range memories {
		if m.Partial && p.long == 0 {
			m.Entries = m.Entries[:min(len(m.Entries), 1)]
			renderMemory(w, m)
			fmt.Fprintf(w, "\nThis %s is long, and has [[%s|pages of its own]].\n", m.Kind, p.ofLong(m.Num, m.ID).name(1))
		} else {
			renderMemory(w, m)
		}
	}
	if !p.last {
		fmt.Fprintf(w, "\nContinued on [[%s|page %d]].\n", p.name(p.number+1), p.number+1)
	}
}

func renderHeading(w io.Writer, p page, s store.Revised) {
	fmt.Fprintf(w, "%sagent: %s\nsession_id: %s\nproject: %s\nstarted: %s\n",
		header(p.revision), scalar(s.Agent), scalar(s.ID), scalar(s.Project.Name), s.Started.Format(time.RFC3339))
	if p.last && p.long == 0 { // these change with every exchange
		fmt.Fprintf(w, "updated: %s\nhuman_messages: %d\n", s.Updated.Format(time.RFC3339), s.HumanMessages)
	}
	fmt.Fprintf(w, "---\n\n# %s in %s, %s\n\n%s", inline(agentOf(s.Session)), inline(s.Project.Name), formatTime(s.Started), warning)
}

func agentOf(s store.Session) string {
	if s.Teammate != "" {
		return s.Teammate + "'s " + s.Agent
	}
	return s.Agent
}

func renderMemory(w io.Writer, m store.Memory) {
	if m.Kind == kinds.Note { // it has a file of its own
		fmt.Fprintf(w, "\n## %s, note [[%s]]\n", formatTime(m.Time), vault.Name(m.Note.File))
		return
	}
	fmt.Fprintf(w, "\n## %s, %s `%s`\n", formatTime(m.Time), strings.TrimSpace(standing(m)+" "+m.Kind), m.ID)
	renderEntries(w, m)
}

// standing is empty for current work.
func standing(m store.Memory) string {
	switch {
	case m.Undone:
		return "undone"
	case m.Sender == store.SenderImport:
		return "imported"
	case m.Muted:
		return "muted"
	}
	return ""
}

// outcomeMark puts how a call ended into format. It is empty for one that succeeded.
func outcomeMark(format string, call store.Entry) string {
	switch call.Outcome {
	case store.OutcomeOK:
		return ""
	case store.OutcomeUnknown, "":
		return fmt.Sprintf(format, "outcome unknown")
	}
	return fmt.Sprintf(format, call.Outcome)
}

func renderEntries(w io.Writer, m store.Memory) {
	for _, entry := range m.Entries {
		switch entry.Role {
		case store.RolePrompt:
			fmt.Fprintf(w, "\n**%s**\n%s", inline(cmp.Or(m.Teammate, "You")), fenced(entry.Shown()))
		case store.RoleReply:
			fmt.Fprintf(w, "\n**%s**\n%s", inline(m.Agent), fenced(entry.Text))
		case store.RoleTool:

			fmt.Fprintf(w, "\nTool: %s%s\n%s", inline(entry.Tool), outcomeMark(" (%s)", entry), fenced(entry.Input+"\n"+entry.Text))
		default:
			fmt.Fprint(w, fenced(entry.Text))
		}
	}
}

// renderIndex gives the names that the folders, keyed by id, do not show.
func renderIndex(projects []store.Project, latest map[int64][]string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s---\n\n# aforesaid\n\n%s", generated, warning)
	workspace := ""
	for _, p := range projects {
		if p.Workspace != workspace {
			workspace = p.Workspace
			fmt.Fprintf(&out, "\n## Workspace %s\n", inline(workspace))
		}
		fmt.Fprintf(&out, "\n### %s\n\nFolder `%s`, for %s ^%s\n\n", inline(p.Name), filepath.ToSlash(vault.ProjectDir("", p.Workspace, p.ID)), inline(p.Root), p.ID)
		out.WriteString(strings.Join(latest[p.Num], ""))
	}
	return out.String()
}

func (s *session) renderListing(v store.View) (string, error) {
	stored, err := v.RevisedSession(s.num)
	if stored.Num == 0 || err != nil {
		return "", err
	}
	title, err := handoff.Title(v, s.num)
	return fmt.Sprintf("- [[%s|%s, %s]] %s\n", s.opening.name(1), formatTime(stored.Started), inline(agentOf(stored.Session)), inline(title)), err
}
