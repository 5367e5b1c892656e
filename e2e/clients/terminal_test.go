package clients

import (
	"strings"
	"time"

	"aforesaid/internal/testenv/world"
)

// A terminal is a session that a person would have, in the agent's own interface.
type terminal struct {
	*session
	pane *world.Terminal
}

func (u *user) openTerminal(a agent) *terminal {
	u.t.Helper()
	t := u.inTerminal(u.open(a), append([]string{a.name}, a.interactive...)...)
	t.await(a.ready)
	return t
}

// inTerminal makes it wide, so that no line is wrapped, and tall, so that none scrolls away.
func (u *user) inTerminal(s *session, command ...string) *terminal {
	return &terminal{s, u.Terminal(u.t, 250, 150, command...)}
}

func (t *terminal) tmux(args ...string) string { return t.pane.Tmux(args...) }
func (t *terminal) screen() string             { return t.pane.Screen() }
func (t *terminal) shows(text string) bool     { return strings.Contains(t.screen(), text) }
func (t *terminal) await(text string)          { t.pane.Await(text) }

// send types a prompt, waits until the screen has stopped changing, and returns the agent's requests.
func (t *terminal) send(prompt string, script ...reply) []request {
	t.user.t.Helper()
	t.user.model.load(script)
	t.tmux("send-keys", "-l", prompt)
	t.await(prompt)
	t.settle() // a key that follows at once counts as pasted
	t.tmux("send-keys", "Enter")
	t.await(script[0].text)
	t.settle()
	t.prompts++
	return t.user.model.load(nil)
}

// Every agent animates the screen while a turn lasts.
func (t *terminal) settle() {
	const quiet = 2 * time.Second
	last, since := "", time.Now()
	world.Eventually(func() bool {
		if now := t.screen(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > quiet
	})
}
