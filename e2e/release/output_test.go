package release

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"aforesaid/internal/testenv/tinybert"
)

// useDaemon runs each command that prints what the daemon answers.
func (u *user) useDaemon(old release) {
	u.t.Helper()
	u.makeHistory(old)
	for _, command := range []string{"sessions", "handoff", "why", "usage", "project list", "status", "reindex", "service status"} {
		u.json(command)
	}
	for _, word := range keptWords {
		u.json("show", u.found(word)[0])
	}
	u.json("why", question)
	u.json("project show", ".", "private/a.txt")
	u.json("import", u.path("archive.jsonl"))
	u.json("hybrid on", "--model", tinybert.New(1).Folder(u.t))
	u.json("hybrid off")
}

// useTheRest runs the commands that start daemons of their own build.
func (u *user) useTheRest() {
	u.t.Helper()
	u.servePage("web")
	u.servePage("demo")
	u.addAgents()
	u.json("install", "--no-service", "--dry-run")
	u.install()
	u.doctor()
	u.must(u.Stop())
	u.write(".aforesaid/memory.db", "This is no database, though it is long enough for the header of one.")
	u.json("recover", "--yes")
	u.json("uninstall", "--dry-run")
	u.json("uninstall")
}

// servePage runs a command that prints a link and goes on until it is interrupted.
func (u *user) servePage(command string) {
	u.t.Helper()
	cmd := u.command(u.CLI, command, "--no-open", "--json")
	stdout, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	var value object
	u.must(json.NewDecoder(stdout).Decode(&value))
	u.printed.addFields(command+" --json ", value)
	u.must(cmd.Process.Signal(os.Interrupt))
	u.must(cmd.Wait())
}

// byChance matches the fields that appear only if a hook or the embedder was late. checkMethods covers them.
var byChance = regexp.MustCompile(`\.delivery\.\w+\.(last|reason)|fallback\b|\.late\b`)

// checkOutput does the same work with the release, with today's programs, and
// with the release's CLI and stub on today's daemon.
func checkOutput(t *testing.T, old release) {
	before, now, mixed := old.newUser(t), newUser(t), newUser(t)
	for _, u := range []*user{before, now, mixed} {
		u.must(u.Configure(historySettings))
		u.must(u.Start())
	}
	mixed.Binaries = old.Binaries
	wantOutput := func(u *user) {
		t.Helper()
		maps.DeleteFunc(before.printed, func(fact string, _ bool) bool { return byChance.MatchString(fact) })
		wantFacts(t, before.printed, u.printed)
	}

	before.useDaemon(old)
	pid := mixed.json("status")["pid"]
	mixed.useDaemon(old)
	wantOutput(mixed)
	if mixed.json("status")["pid"] != pid {
		t.Error("the release's CLI did not stay with today's daemon")
	}

	before.useTheRest()
	now.useDaemon(old)
	now.useTheRest()
	wantOutput(now)

	for _, command := range before.commands("") {
		if slices.Contains(before.completions(command, "-"), "--json") && !before.printed.hasPrefix(command+" --json ") {
			t.Errorf("the release has %s --json, which this check does not run", command)
		}
	}
}
