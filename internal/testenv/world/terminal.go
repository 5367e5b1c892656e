package world

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Terminal is a real one, kept by a tmux server of its own.
type Terminal struct {
	t            testing.TB
	env          []string
	tmux, socket string
}

// Terminal runs a command in Dir. Its last screen stays until the test ends. Without tmux the test is skipped.
func (w *World) Terminal(t testing.TB, columns, rows int, command ...string) *Terminal {
	t.Helper()
	tmux, err := exec.LookPath("tmux")
	if err != nil {
		t.Skip("needs tmux")
	}
	dir, err := os.MkdirTemp(w.UserHome, "tmux")
	if err != nil {
		t.Fatal(err)
	}
	term := &Terminal{t, append(slices.Clone(w.Env), "LANG=C.UTF-8"), tmux, filepath.Join(dir, "s")}
	term.Tmux(append([]string{
		"-f", os.DevNull, "set", "-g", "status", "off", ";", "new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "-c", w.Dir,
		"/bin/sh", "-c", `"$@"; echo "[exit $?]"; read -r _`, "sh",
	}, command...)...)
	t.Cleanup(func() { term.Tmux("kill-server") })
	return term
}

// Tmux runs one of its commands, and returns the output.
func (term *Terminal) Tmux(args ...string) string {
	term.t.Helper()
	cmd := exec.Command(term.tmux, append([]string{"-u", "-S", term.socket}, args...)...)
	cmd.Env = term.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// Press takes keys by tmux's names, and types any other argument as text.
func (term *Terminal) Press(keys ...string) { term.Tmux(append([]string{"send-keys"}, keys...)...) }

// Screen returns the text in sight, with lines that the terminal wrapped joined again.
func (term *Terminal) Screen() string { return term.Tmux("capture-pane", "-p", "-J") }

// Await returns the first screen that has all the texts.
func (term *Terminal) Await(texts ...string) (screen string) {
	term.t.Helper()
	if !Eventually(func() bool {
		screen = term.Screen()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	}) {
		term.t.Fatalf("%q never appeared:\n%s", texts, strings.TrimSpace(screen))
	}
	return screen
}
