package picker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

// The query, the rule above the preview and the keys have a line each.
const fixedLines = 3

const prompt = "> "

func (m *model) listHeight() int {
	if m.reading {
		return 1
	}
	return min(max((m.height-fixedLines)*2/5, 1), 15)
}

func (m *model) previewHeight() int { return max(m.height-fixedLines-m.listHeight(), 0) }

// paint keeps bold, dim and underlined text under NO_COLOR, so that a match still stands out.
func (m *model) paint(style term.Style, text string) string {
	switch {
	case m.color:
	case style == term.Highlight:
		style = "1;4"
	case style != term.Bold && style != term.Dim:
		style = term.Normal
	}
	if style == term.Normal || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[m"
}

func (m *model) paintMatches(style term.Style, text string, matched marks) string {
	var out strings.Builder
	done := 0
	for _, at := range matched.in(text) {
		out.WriteString(m.paint(style, text[done:at[0]]) + m.paint(term.Highlight, text[at[0]:at[1]]))
		done = at[1]
	}
	return out.String() + m.paint(style, text[done:])
}

// fit clips or pads plain text to exactly width columns.
func fit(text string, width int) string {
	text = term.Clip(text, max(width, 0)) // ansi.TruncateWc goes by graphemes to see if text fits
	return text + strings.Repeat(" ", max(width-ansi.StringWidthWc(text), 0))
}

// fill cuts or pads lines to exactly height.
func fill(lines []string, height int) []string {
	return append(lines, make([]string, height)...)[:height]
}

// Text is measured character by character, as Bubble Tea does on most terminals. unjoin
// removes the invisible characters that make some terminals give an emoji another width.
var unjoin = strings.NewReplacer("\u200d", "", "\ufe0f", "")

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	var first string
	var list []string
	if m.menu != nil {
		first, list = m.menuLines()
	} else {
		var column int
		first, column = m.queryLine()
		list, view.Cursor = m.listLines(), tea.NewCursor(column, 0)
	}
	lines := slices.Concat([]string{first}, fill(list, m.listHeight()), []string{m.rule()}, fill(m.previewLines(), m.previewHeight()), []string{m.keys()})
	for i, text := range lines {
		lines[i] = ansi.TruncateWc(unjoin.Replace(text), m.width, "…")
	}
	view.Content = strings.Join(lines, "\n")
	return view
}

func (m *model) queryLine() (text string, cursor int) {
	var scopes string
	for _, scope := range m.Query.Scopes() {
		if scope == m.Query.Scope {
			scopes += m.paint(term.Cyan, "["+scope+"]")
		} else {
			scopes += m.paint(term.Dim, " "+scope+" ")
		}
	}
	count := fmt.Sprintf("%d/%d", min(m.row+1, len(m.found.Rows)), len(m.found.Rows))
	if m.stale {
		count = "…"
	} else if m.found.More() {
		count += "+"
	}
	right := m.paint(term.Dim, fmt.Sprintf(" %7s ", count)) + scopes
	room := max(m.width-len(prompt)-ansi.StringWidthWc(right), 10)
	text, cursor = m.input.view(room)
	style := term.Normal
	if text == "" {
		text, style = "Type what was said", term.Dim
	}
	return m.paint(term.Cyan, prompt) + m.paint(style, fit(text, room)) + right, len(prompt) + cursor
}

func (m *model) listLines() (lines []string) {
	switch {
	case m.err != nil:
		return m.paragraph(term.Red, "The search failed: "+m.err.Error())
	case len(m.found.Rows) == 0 && !m.stale:
		return m.paragraph(term.Normal, m.nothing())
	}
	widths := m.columnWidths()
	for i := m.top; i < min(m.top+m.listHeight(), len(m.found.Rows)); i++ {
		lines = append(lines, m.rowLine(m.found.Rows[i], i == m.row, widths))
	}
	return lines
}

// columns holds widths. A column with none is left out.
type columns struct{ agent, project int }

// columnWidths leaves the titles whatever the other columns do not need.
func (m *model) columnWidths() (widths columns) {
	if m.width < 60 {
		return widths
	}
	for _, row := range m.found.Rows {
		widths.agent = max(widths.agent, ansi.StringWidthWc(term.AgentOf(row.Session)))
		if m.Query.Scope == ScopeAll {
			widths.project = max(widths.project, ansi.StringWidthWc(term.Path(row.Session.Project)))
		}
	}
	return columns{min(widths.agent, 10), min(widths.project, m.width/5)}
}

func (m *model) paragraph(style term.Style, text string) (lines []string) {
	for _, text := range term.Wrap(text, m.width-2) {
		lines = append(lines, "  "+m.paint(style, text))
	}
	return lines
}

func (m *model) nothing() string {
	text := "No session matches"
	if strings.TrimSpace(m.Query.Text) == "" {
		text = "No sessions"
	}
	switch m.Query.Scope {
	case ScopeProject:
		return text + " in this project. Ctrl-R changes the scope."
	case ScopeBranch:
		return text + " on the branch " + m.Query.Branch + ". Ctrl-R changes the scope."
	}
	return text + "."
}

// choiceLine marks the selection with a sign, which needs no colour.
func (m *model) choiceLine(text string, selected bool, matched marks) string {
	if selected {
		return m.paint(term.Cyan, "▌ ") + m.paintMatches(term.Bold, text, matched)
	}
	return "  " + m.paintMatches(term.Normal, text, matched)
}

// linkStart is alike in many titles, and pushes what tells them apart out of sight.
var linkStart = pattern.Lazy(`https?://[^/\s]+/\b`)

func (m *model) rowLine(row Row, selected bool, widths columns) string {
	s := row.Session
	var facts string
	if row.Weak() {
		facts = "  weak"
	} else if len(row.Hits) > 1 {
		facts = fmt.Sprintf(" %4d×", len(row.Hits))
	} else if len(row.Hits) == 1 {
		facts = "      "
	}
	if widths.agent > 0 {
		facts += " " + fit(term.AgentOf(s), widths.agent)
	}
	if widths.project > 0 {
		facts += "  " + fit(term.ClipStart(term.Path(s.Project), widths.project), widths.project)
	}
	facts += fmt.Sprintf(" %4s", term.ShortAge(time.Since(s.Updated)))
	title := fit(linkStart().ReplaceAllString(plain.Line(s.Title), "…/"), m.width-2-ansi.StringWidthWc(facts))
	return m.choiceLine(title, selected, marksOf(row.Hits)) + m.paint(term.Dim, facts)
}

func (m *model) menuLines() (title string, lines []string) {
	session := m.preview.page.Session
	if m.menu.reason != nil {
		lines = m.paragraph(term.Yellow, "It cannot be resumed: "+m.menu.reason.Error()+".")
	}
	title = m.paint(term.Bold, plain.Line(session.Title))
	if len(m.menu.agents) == 0 {
		return title, append(lines, m.paragraph(term.Normal, "No agent in which to carry on was found on PATH.")...)
	}
	lines = append(lines, m.paragraph(term.Normal, "Start a new session in "+startingPlace(session)+", with this one's handoff:")...)
	first := len(lines)
	for i, a := range m.menu.agents {
		lines = append(lines, m.choiceLine(a.Title, i == m.menu.selected, marks{}))
	}
	return title, lines[max(first+m.menu.selected+1-m.listHeight(), 0):]
}

// rule says which session is previewed, and where.
func (m *model) rule() string {
	row := m.selected()
	var left, right string
	if s := m.preview.page.Session; s.SessionID != "" {
		facts := []string{plain.Line(s.ShortID), s.Updated.Local().Format(time.DateOnly), term.Count(s.HumanMessages, "prompt")}
		if s.Resume == nil {
			facts = append(facts, "handoff only")
		}
		if branch := m.preview.branch(); branch != "" {
			facts = append(facts, plain.Line(branch))
		}
		left = "─ " + strings.Join(facts, " · ") + " "
	}
	if len(row.Hits) > 0 {
		right = fmt.Sprintf(" match %d of %d ─", m.hit+1, len(row.Hits))
	}
	left = term.Clip(left, max(m.width-ansi.StringWidthWc(right), 0))
	return m.paint(term.Cyan, left+strings.Repeat("─", max(m.width-ansi.StringWidthWc(left+right), 0))+right)
}

func (m *model) previewLines() (lines []string) {
	p := m.preview
	if p.err != nil {
		return m.paragraph(term.Red, p.err.Error())
	}
	shown := p.lines[min(p.top, len(p.lines)):min(p.top+m.previewHeight(), len(p.lines))]
	for i, l := range shown {
		speaker := l.speaker
		if i > 0 && shown[i-1].speaker == speaker {
			speaker = ""
		}
		lines = append(lines, m.paint(term.Cyan, fit(speaker, speakerColumns-1))+" "+m.paintMatches(l.style, l.text, p.matched))
	}
	return lines
}

// keys lists as many as fit, the most needed first.
func (m *model) keys() (text string) {
	keys := []string{"Enter resume", "^O other agent", "^R scope", "Tab next", "PgDn scroll", "^T zoom", "Esc quit"}
	switch {
	case m.menu != nil:
		keys = []string{"Enter start", "↑↓ choose", "PgDn scroll", "Esc cancel"}
	case m.Printing:
		keys = slices.Replace(keys, 0, 2, "Enter print")
	case m.In.Name != "":
		keys[0] = "Enter carry on in " + m.In.Name
	}
	for _, entry := range keys {
		key, action, _ := strings.Cut(entry, " ")
		if key == "Tab" && len(m.selected().Hits) < 2 {
			continue
		}
		if ansi.StringWidthWc(text+entry) <= m.width {
			text += key + " " + m.paint(term.Dim, action) + "  "
		}
	}
	return strings.TrimRight(text, " ")
}
