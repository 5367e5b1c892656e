package clients

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/testenv/world"
)

// A terminal is a session that a person would have, in the agent's own interface.
type terminal struct {
	*session
	socket string
}

func (u *user) openTerminal(a agent) *terminal {
	u.t.Helper()
	t := &terminal{session: u.open(a), socket: filepath.Join(u.UserHome, fmt.Sprint("tmux", len(u.sessions)))}
	// It is wide, so that no line is wrapped, and tall, so that none scrolls away.
	t.tmux(append([]string{"new-session", "-d", "-x", "250", "-y", "150", "-c", u.Dir, "env", a.name}, a.interactive...)...)
	u.t.Cleanup(func() { t.tmux("kill-server") })
	t.await(a.ready)
	return t
}

func (t *terminal) tmux(args ...string) string {
	u := t.user
	u.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", t.socket}, args...)...)
	cmd.Env = u.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("tmux %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

func (t *terminal) screen() string { return t.tmux("capture-pane", "-p") }

func (t *terminal) shows(text string) bool { return strings.Contains(t.screen(), text) }

func (t *terminal) await(text string) {
	t.user.t.Helper()
	if !world.Eventually(func() bool { return t.shows(text) }) {
		t.user.t.Fatalf("%q never appeared:\n%s", text, strings.TrimSpace(t.screen()))
	}
}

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
