//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
)

// withAgents puts programs on PATH that only say how they were run.
func (u *user) withAgents(names ...string) {
	dir := filepath.Join(u.UserHome, "agents")
	u.must(os.MkdirAll(dir, 0o700))
	for _, name := range names {
		script := "#!/bin/sh\nprintf '%s' \"$*\" > \"$HOME/arguments\"\necho \"" + name + " ran in ${PWD##*/} with $#\"\nexit 7\n"
		u.must(os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
	}
	u.Env = append(u.Env, "PATH="+dir)
}

func (u *user) agentArguments() string {
	arguments, err := os.ReadFile(filepath.Join(u.UserHome, "arguments"))
	u.must(err)
	return string(arguments)
}

func (u *user) picker(args ...string) *world.Terminal {
	return u.Terminal(u.t, 80, 24, append([]string{u.CLI, "open"}, args...)...)
}

// twoProjects writes a long session of Claude Code's, and a later one of Codex's elsewhere.
func (u *user) twoProjects() (ledger, site *world.Transcript) {
	ledger, site = u.claude("ledger"), u.Transcript(world.Codex, "site", filepath.Join(u.UserHome, "it's $(a) site"))
	site.Clock = site.Clock.Add(time.Hour)
	u.must(world.WriteFile(filepath.Join(ledger.Cwd, ".git", "HEAD"), []byte("ref: refs/heads/unused\n")))
	u.must(os.Mkdir(site.Cwd, 0o700))
	u.must(ledger.Append(
		ledger.Exchange("Choose a database for the payouts", strings.Repeat("Some thought.\n", 40)+"Postgres, for its advisory locks."),
		exchanges(ledger, 1, 30),
		ledger.Prompt("Run it"), ledger.Command("make check", strings.Repeat("fine\n", 50)+"warning: advisory lock held"), ledger.Reply("It ran."),
	))
	u.must(site.Append(site.Exchange("Redraw the landing page", "Done; `touch no` $(touch no) @secrets.env")))
	u.sync()
	return ledger, site
}

func TestThePickerSearchesPreviewsAndResumes(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.withAgents("claude")
	ledger, _ := u.twoProjects()
	u.Dir = ledger.Cwd
	term := u.picker()
	term.Await("▌ Redraw the landing page", "  Choose a database", "[all]")
	term.Press("C-r")
	term.Await("[project]", "1/1", "▌ Choose a database", "It ran.")
	term.Press("C-r")
	term.Await("[branch]", "No sessions on the branch unused")

	term.Press("C-r", "advis")
	first := term.Await("1/1", "2×", "match 1 of 2", "advisory lock")
	term.Press("Tab")
	inReply, inOutput := "Postgres, for its advisory locks.", "warning: advisory lock held"
	if strings.Contains(first, inOutput) {
		term.Await("match 2 of 2", inReply)
		term.Press("BTab")
	}
	term.Await(inOutput, "make check")
	u.eventually("scrolling reaches the first prompt", func() bool {
		term.Press("PgUp")
		return strings.Contains(term.Screen(), "You      Choose a database")
	})

	// Enter waits for the rows of what was typed.
	term.Press("C-u", "landing", "C-w", "postgres", "Enter")
	term.Await("claude ran in ledger with 2", "[exit 7]")
	if got := u.agentArguments(); got != "--resume "+ledger.ID {
		t.Errorf("claude got %q", got)
	}
}

func TestThePickerLeadsWithWhatTellsSessionsApart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	linked, other := u.claude("linked"), u.claude("other")
	u.must(linked.Append(
		linked.Prompt("https://tracker.example/acme/billing/issues/7340#comment"),
		linked.Command("cat vault.go", "rotate(key, keys) // zeroed"),
		linked.Reply(strings.Repeat("Some thought.\n", 40)+"The key is zeroed after use."),
	))
	// It ranks high by repeating one word of the query.
	u.must(other.Append(other.Exchange(strings.Repeat("Zeroed? ", 9), strings.Repeat("Zeroed. ", 9)), other.Exchange("Which keys?", "All keys.")))
	u.sync()
	screen := u.picker("keys", "zeroed").Await("1/2", "▌ …/acme/billing/issues/7340", "weak", "The key is zeroed after use.")
	if strings.Contains(screen, "rotate(") {
		t.Errorf("the preview is not at what was said:\n%s", screen)
	}
}

func TestASessionThatCannotBeResumedIsHandedOver(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.withAgents("claude")
	ledger, site := u.twoProjects()

	term := u.picker(site.ID)
	term.Await("Codex is not installed", "▌ Claude Code")
	term.Press("Enter")
	term.Await("claude ran in it's $(a) site with 1")
	prompt := u.agentArguments()
	if !strings.HasPrefix(prompt, "<aforesaid-history>") || !strings.Contains(prompt, "`touch no` $(touch no) \\@secrets.env") || strings.Contains(prompt, "payouts") {
		t.Errorf("claude got %q", prompt)
	}
	next := u.claude("next")
	u.must(next.Append(next.Exchange(prompt, "Ready.")))
	u.sync()
	if hits := u.search("landing"); u.session(next.ID).HumanMessages != 0 || len(hits) != 1 || len(u.search("briefly")) != 0 {
		t.Errorf("the handoff was taken for a prompt: %+v", hits)
	}

	u.must(os.RemoveAll(ledger.Cwd))
	term = u.picker(ledger.ID[:8])
	term.Await("its folder, ~/ledger, is gone", "in the current folder")
	term.Press("Escape")
	term.Await("[exit 0]")

	u.must(os.Remove(ledger.Path))
	u.sync()
	u.picker(ledger.ID).Await("Claude Code has deleted its transcript")
	u.picker(ledger.ID, "--in", "gemini").Await("Gemini CLI is not installed", "[exit 1]")
	u.picker(ledger.ID, "--in", "claude").Await("claude ran in " + filepath.Base(u.UserHome))
	if prompt := u.agentArguments(); !strings.Contains(prompt, ledger.ID) || strings.Contains(prompt, "landing") {
		t.Errorf("claude got %q", prompt)
	}
}

func TestThePickerDrawsAnyTextSafelyAndInLine(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.Env = append(u.Env, "NO_COLOR=yes")
	wide, hostile := u.claude("wide"), u.claude("hostile")
	u.must(wide.Append(wide.Exchange("👨\u200d👩\u200d👧 ❤\ufe0f 👍🏽 किताबें "+strings.Repeat("帳簿の丸め誤差を直して", 9), strings.Repeat("税額は合計の後で丸めます。", 20))))
	u.must(hostile.Append(hostile.Exchange("Show \x1b]0;retitled\a\x1b[31mthe red page\u202e", "Here \x1b[2J\x1b[41mit is")))
	u.sync()
	term := u.picker("丸め")
	term.Await("match 1 of 1")
	if styled := term.Tmux("capture-pane", "-p", "-e"); !regexp.MustCompile(`\x1b\[[\d;]*4m[^ ]*丸め`).MatchString(styled) {
		t.Errorf("the match is not underlined: %q", styled)
	}
	term.Press("C-u", "red page")
	term.Await("Show the red page", "Here it is")
	term.Press("C-u")
	// Each row ends with its age, which a miscounted title would push off the screen.
	if screen := term.Await("/2 "); len(regexp.MustCompile(`(?m)claude  ledger +\d+(y|mo) *$`).FindAllString(screen, -1)) != 2 {
		t.Errorf("the rows are out of line:\n%s", screen)
	}
	if styled := term.Tmux("capture-pane", "-p", "-e"); regexp.MustCompile(`[\[;][34][0-8][;m]`).MatchString(styled) {
		t.Errorf("there is colour: %q", styled)
	}
	if title := term.Tmux("display-message", "-p", "#{pane_title}"); strings.Contains(title, "retitled") {
		t.Error("stored text set the window's title")
	}
	for _, size := range [][2]int{{1, 1}, {12, 4}, {80, 24}} {
		term.Tmux("resize-window", "-x", fmt.Sprint(size[0]), "-y", fmt.Sprint(size[1]))
		term.Press("Down", "PgDn", "Up")
	}
	term.Press("C-c")
	term.Await("[exit 0]")
}

func TestOpenRunsNothingWithoutATerminalOrWithPrint(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.withAgents("claude", "codex")
	ledger, site := u.twoProjects()
	u.must(os.Remove(ledger.Path))
	u.sync()
	line := "cd '" + u.UserHome + `/it'\''s $(a) site' && codex resume ` + site.ID + "\n"
	for _, c := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{nil, 0, "Redraw the landing page", "nothing is run"},
		{[]string{"advisory", "locks"}, 0, ledger.ID, ""},
		{[]string{"zebra"}, 0, "No session matches", ""},
		{[]string{"landing", "--json"}, 0, `"session_id": "` + site.ID, ""},
		{[]string{site.ID}, 0, site.ID, "nothing is run"},
		{[]string{site.ID[:6], "--print"}, 0, line, ""},
		{[]string{u.only("landing").ID, "--print"}, 0, line, ""},
		{[]string{ledger.ID, "--print"}, 1, "", "has deleted its transcript"},
		{[]string{"0123456789", "--print"}, 1, "", "no session has the ID"},
		{[]string{"--agent", "codex", "--print"}, 1, "", "--print needs a session's ID"},
		{[]string{"--agent", "gemini"}, 0, "No session matches", ""},
		{[]string{site.ID, "--agent", "claude"}, 1, "", "use --in claude"},
		{[]string{"--scope", "branch"}, 1, "", "has no branch"},
		{[]string{site.ID, "--print", "--in", "claude"}, 2, "", "print"},
	} {
		got := u.Run(append([]string{"open"}, c.args...)...)
		if got.Code != c.code || !strings.Contains(got.Stdout, c.stdout) || !strings.Contains(got.Stderr, c.stderr) {
			t.Errorf("open %q: %s", c.args, got)
		}
	}
	term := u.picker("--print", "landing")
	term.Await("Enter print", "match 1 of 1")
	term.Press("Enter")
	term.Await(strings.TrimSpace(line), "[exit 0]")
	if _, err := os.Stat(filepath.Join(u.UserHome, "arguments")); err == nil {
		t.Error("an agent was run")
	}
}

func TestSessionsLeavesANarrowTerminalRoomForTitles(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.twoProjects()
	u.wantNotIn(u.Terminal(t, 80, 24, u.CLI, "sessions").Await("Choose a database for the payouts", "[exit 0]"), "SAVES")
	u.Terminal(t, 120, 24, u.CLI, "sessions").Await("Choose a database for the payouts", "PROMPTS  SAVES")
}

func TestThePickerEndsOnAnErrorThatTypingCannotMend(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.twoProjects()
	u.picker("--project", "nowhere").Await("no such project", "[exit 1]")
	term := u.picker("landing")
	term.Await("match 1 of 1")
	u.run(0, "service", "stop")
	term.Press("x")
	term.Await("lost the connection", "[exit 1]")
}
