// Package picker lets a person find a session on a full screen, and starts an
// agent on it. It is a client of the daemon. Stored text is made plain before it
// is drawn, and agents are started without a shell.
package picker

import (
	"context"
	"errors"
	"os"
	"slices"

	tea "charm.land/bubbletea/v2"

	"aforesaid/internal/agent"
	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
)

// Options say how the picker opens.
type Options struct {
	Query Query
	// Only, if set, is the one session on offer, and the picker opens at the choice of agent.
	Only *rpc.Session
	// In is the agent that Enter carries on in, if not the session's own.
	In agent.Agent
	// Printing is set if the command will not be run, so that nothing need be installed.
	Printing bool
}

// ErrCancelled says that the person left without choosing.
var ErrCancelled = errors.New("nothing was chosen")

// Run draws on standard error, so that the caller can print to a pipe.
func Run(ctx context.Context, client *rpc.Client, options Options) (Choice, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &model{Options: options, ctx: ctx, client: client, color: os.Getenv("NO_COLOR") == "", stopSearch: func() {}, preview: &preview{}}
	m.Query.Typing = true
	m.input.insert(options.Query.Text)
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithOutput(os.Stderr)).Run()
	if m.fatal != nil {
		return Choice{}, m.fatal
	}
	if errors.Is(err, tea.ErrInterrupted) || err == nil && m.chosen == nil {
		return Choice{}, ErrCancelled
	} else if err != nil {
		return Choice{}, err
	}
	return *m.chosen, nil
}

type model struct {
	Options
	ctx           context.Context
	client        *rpc.Client
	color         bool
	width, height int

	input input
	found Found
	// err is that of the latest search. fatal is one that no typing would end, and closes the picker.
	err, fatal error
	// hasFound is set once a search has worked, which shows that the filters are good.
	hasFound bool
	// searches counts the requests, of which only the latest is heeded. stopSearch cancels it.
	searches   int
	stopSearch context.CancelFunc
	// stale is set while the rows are those of an earlier query, and paging while more are on their way.
	stale, paging bool
	// waiting is a key that chooses, pressed before there was anything to choose.
	waiting string

	// row is the selected one, hit its previewed hit, and top the first in sight.
	row, hit, top int
	preview       *preview
	// reading gives the list's room to the preview.
	reading bool
	menu    *menu
	chosen  *Choice
}

// menu is the choice of an agent in which to carry on.
type menu struct {
	// reason says why the session cannot be resumed, if that opened the menu.
	reason   error
	agents   []agent.Agent
	selected int
}

type searched struct {
	number int
	found  Found
	err    error
}

func (m *model) Init() tea.Cmd {
	if m.Only == nil {
		return m.search(Found{})
	}
	m.found.Rows = []Row{{Session: *m.Only}}
	return tea.Batch(m.show(0, 0), m.choose("enter"))
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.preview.resize(m.width, m.previewHeight())
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		if m.menu == nil {
			m.input.insert(msg.Content)
			cmd = m.searchIfEdited()
		}
	case searched:
		if msg.number == m.searches {
			cmd = m.take(msg)
		}
	case previewed:
		msg.of.add(msg, m.width, m.previewHeight())
		if m.waiting != "" {
			cmd = m.choose(m.waiting)
		}
	}
	m.top = max(min(m.top, m.row), m.row-m.listHeight()+1)
	return m, cmd
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	m.waiting = ""
	switch key {
	case "ctrl+c":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	case "pgup":
		return m.scroll(min(2-m.previewHeight(), -1))
	case "pgdown":
		return m.scroll(max(m.previewHeight()-2, 1))
	case "shift+up":
		return m.scroll(-1)
	case "shift+down":
		return m.scroll(1)
	}
	if m.menu != nil {
		return m.pressInMenu(key)
	}
	switch key {
	case "esc", "ctrl+g":
		if !m.reading {
			return tea.Quit
		}
		m.reading = false
	case "enter", "ctrl+o":
		return m.choose(key)
	case "ctrl+t":
		m.reading = !m.reading
		m.preview.scroll(0, m.previewHeight())
	case "ctrl+r":
		scopes := m.Query.Scopes()
		m.Query.Scope = scopes[(slices.Index(scopes, m.Query.Scope)+1)%len(scopes)]
		return m.search(Found{})
	case "up", "ctrl+p", "ctrl+k":
		return m.move(-1)
	case "down", "ctrl+n", "ctrl+j":
		return m.move(1)
	case "tab":
		return m.nextHit(1)
	case "shift+tab":
		return m.nextHit(-1)
	default:
		m.input.edit(key)
		m.input.insert(msg.Text)
		return m.searchIfEdited()
	}
	return nil
}

func (m *model) pressInMenu(key string) tea.Cmd {
	switch key {
	case "esc", "ctrl+g", "ctrl+o":
		if m.Only != nil {
			return tea.Quit
		}
		m.menu = nil
	case "up", "ctrl+p", "ctrl+k":
		m.menu.selected = max(m.menu.selected-1, 0)
	case "down", "ctrl+n", "ctrl+j":
		m.menu.selected = max(min(m.menu.selected+1, len(m.menu.agents)-1), 0)
	case "enter":
		if len(m.menu.agents) > 0 {
			m.chosen = &Choice{m.preview.page.Session, m.menu.agents[m.menu.selected]}
			return tea.Quit
		}
	}
	return nil
}

// selected is the zero Row if there is none.
func (m *model) selected() Row {
	if m.row < len(m.found.Rows) {
		return m.found.Rows[m.row]
	}
	return Row{}
}

// choose waits for the preview, which brings the whole session.
func (m *model) choose(key string) tea.Cmd {
	if m.stale || m.preview.opening() {
		m.waiting = key
		return nil
	}
	m.waiting = ""
	choice := Choice{m.preview.page.Session, m.In}
	if choice.Session.SessionID == "" {
		return nil
	}
	reason := choice.Obstacle()
	if key == "enter" && (reason == nil || m.Printing) {
		m.chosen = &choice
		return tea.Quit
	}
	if m.Printing {
		return nil
	}
	m.menu, m.reading = &menu{agents: Installed()}, false
	isOwn := func(a agent.Agent) bool { return a.Name == choice.Session.Agent }
	if key == "enter" {
		m.menu.reason = reason
		m.menu.selected = max(slices.IndexFunc(m.menu.agents, isOwn), 0)
	} else if len(m.menu.agents) > 1 && isOwn(m.menu.agents[0]) {
		m.menu.selected = 1
	}
	return nil
}

func (m *model) searchIfEdited() tea.Cmd {
	if m.input.String() == m.Query.Text {
		return nil
	}
	m.Query.Text = m.input.String()
	return m.search(Found{})
}

// search asks for the page that follows those in sofar.
func (m *model) search(sofar Found) tea.Cmd {
	m.stopSearch()
	ctx, cancel := context.WithCancel(m.ctx)
	m.searches++
	m.stopSearch, m.paging, m.stale = cancel, sofar.More(), !sofar.More()
	number, query := m.searches, m.Query
	return func() tea.Msg {
		defer cancel()
		found, err := Find(ctx, m.client, query, sofar)
		return searched{number, found, err}
	}
}

func (m *model) take(got searched) tea.Cmd {
	if got.err != nil && (!m.hasFound || control.HasCode(got.err, rpc.CodeUnavailable)) {
		m.fatal = got.err
		return tea.Quit
	}
	m.hasFound = true
	var show tea.Cmd
	isFirstPage := m.stale
	m.found, m.err, m.stale, m.paging = got.found, got.err, false, false
	if isFirstPage {
		show = m.show(0, 0)
	}
	return tea.Batch(show, m.searchIfNearEnd())
}

func (m *model) searchIfNearEnd() tea.Cmd {
	if m.stale || m.paging || m.err != nil || !m.found.More() || m.row+m.listHeight() <= len(m.found.Rows) {
		return nil
	}
	return m.search(m.found)
}

func (m *model) move(by int) tea.Cmd {
	if row := m.row + by; row >= 0 && row < len(m.found.Rows) {
		return tea.Batch(m.show(row, 0), m.searchIfNearEnd())
	}
	return nil
}

func (m *model) nextHit(by int) tea.Cmd {
	if n := len(m.selected().Hits); n > 0 {
		return m.show(m.row, (m.hit+by+n)%n)
	}
	return nil
}

// show selects a row, and previews it at one of its hits.
func (m *model) show(row, hit int) tea.Cmd {
	m.row, m.hit, m.preview = row, hit, &preview{}
	if len(m.found.Rows) == 0 {
		m.waiting = ""
		return nil
	}
	if hits := m.selected().Hits; len(hits) > 0 {
		m.preview.around, m.preview.matched = hits[hit].ID, marksOf(hits)
	}
	return m.preview.load(m.ctx, m.client, m.selected().Session, 0)
}

func (m *model) scroll(by int) tea.Cmd {
	if side := m.preview.scroll(by, m.previewHeight()); side != 0 {
		return m.preview.load(m.ctx, m.client, m.selected().Session, side)
	}
	return nil
}
