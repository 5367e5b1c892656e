package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// A ran is a command and its output. One with a leading "!" failed, "edit" is an edit, and "say" a prompt.
type ran [2]string

// worked adds a session, which is later than all before it.
func (u *user) worked(name string, calls ...ran) *world.Transcript {
	tr := u.claude(name)
	tr.Clock = tr.Clock.AddDate(0, 0, len(u.sessions()))
	lines := tr.Prompt("Carry on with " + name)
	for i, c := range calls {
		if c[0] == "say" {
			lines += tr.Reply("It failed.") + tr.Prompt(c[1])
			continue
		}
		id := fmt.Sprint(name, i)
		command, failed := strings.CutPrefix(c[0], "!")
		use, output := object{"type": "tool_use", "id": id, "name": "Bash", "input": object{"command": command}}, c[1]
		if command == "edit" {
			use["name"], use["input"] = "Edit", object{"file_path": "ledger.go"}
		}
		if failed {
			output = "Exit code 1\n" + output
		}
		lines += tr.Record("assistant", object{"message": object{"id": id, "role": "assistant", "content": []object{use}}})
		lines += tr.User([]object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}}, nil)
	}
	u.must(tr.Append(lines + tr.Reply("Done.")))
	u.sync()
	return tr
}

func (u *user) failure(session string, c ran) rpc.Event {
	input, err := json.Marshal(object{"command": strings.TrimPrefix(c[0], "!")})
	u.must(err)
	tool := &rpc.ToolUse{Name: "Bash", Input: string(input), Output: "Exit code 1\n" + c[1], Failed: true}
	return rpc.Event{Name: rpc.EventToolFailure, Agent: "claude", SessionID: session, Cwd: u.project(), Tool: tool}
}

func (u *user) fixFor(session string, c ran) string {
	return call(u, rpc.HookEvent, u.failure(session, c)).Context
}

var (
	noPytest = ran{"!pytest -q", "/bin/bash: line 1: pytest: command not found"}
	withUV   = ran{"uv run pytest -q", "4 passed in 0.2s"}
)

func TestOnlyEvidenceOfAFixIsOffered(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for n, c := range []struct {
		want  string
		calls []ran
	}{
		{"instead: `uv run pytest -q`", []ran{noPytest, {"which pytest; ls", "src"}, withUV}},
		{"instead: `python3 seed.py`", []ran{{"!python seed.py", "zsh: command not found: python"}, {"python3 seed.py 2>&1", "seeded"}}},
		{"instead: `tally sum --format json`", []ran{{"!tally sum --json", "error: unknown option '--json'"}, {"tally sum --format json", "{}"}}},
		{"after: `docker compose up -d db`", []ran{
			{"!npm test", "FAIL src/a.test.js\nError: connect ECONNREFUSED 127.0.0.1:5432\nTests: 1 failed"},
			{"docker compose up -d db", "Started"}, {"npm test", "Tests: 1 passed"},
		}},
		{"after: `export LEDGER_ENV=dev`", []ran{{"!./migrate", "error: LEDGER_ENV must be set"}, {"export LEDGER_ENV=dev && ./migrate", "ok"}}},
		{"after: `cd web`", []ran{{"!npm run bundle", `npm error Missing script: "bundle"`}, {"cd web && npm run bundle", "ok"}}},
		{"", []ran{{"!go test ./...", "--- FAIL: TestSum (0s)\n  error: not found\nFAIL"}, {"go test -short ./...", "ok  \tledger\t0.1s"}}},
		{"", []ran{{"!go build ./...", "./a.go:3:2: undefined: sum"}, {"go generate ./...", ""}, {"go build ./...", ""}}},
		{"", []ran{{"!npm run lint", "  3:1  error  Missing semicolon\n✖ 1 problem (1 error)"}, {"npm run fix", ""}, {"npm run lint", ""}}},
		{"", []ran{{"!./import", "error: no header row"}, {"edit", "ok"}, {"./prepare", ""}, {"./import", "ok"}}},
		{"", []ran{{"!./fetch", "error: timed out"}, {"sleep 5", ""}, {"./fetch", "ok"}}},
		{"", []ran{{"!cat notes.md", "cat: notes.md: No such file or directory"}, {"cat docs/notes.md", "hello"}}},
		{"", []ran{{"!tally post", "error: post needs an account"}, {"tally post --help", "usage"}}},
		{"", []ran{{"!wrap make docs", "wrap: unknown command 'make'"}, {"make site", "ok"}}},
		{"", []ran{{"!make tags", "make: No rule to make target 'tags'."}, {"cd web && make icons", "ok"}}},
		{"instead: `pnpm install`", []ran{{"!yarn install", "sh: yarn: command not found"}, {"say", "We use pnpm."}, {"pnpm install", "ok"}}},
		{"", []ran{{"!./audit", "error: no such table: audits"}, {"sqlite3 app.db < schema.sql", ""}, {"./audit", "ok"}}},
		{"", []ran{{"!git push", "error: failed to push some refs"}, {"git push -f", "ok"}}},
		{"", []ran{{"!git pull", "fatal: index.lock exists"}, {"rm .git/index.lock", ""}, {"git pull", "ok"}}},
		{"", []ran{{"!./serve", "error: address already in use"}, {"lsof -ti :80 | xargs kill", ""}, {"./serve", "ok"}}},
		{"", []ran{{"!./load", "error: table rates exists"}, {`psql -c "DROP TABLE rates" && ./load`, "ok"}}},
		{"", []ran{{"!./check", "error: fixtures are stale"}, {"tar xf fixtures.tar", ""}, {"./check", "ok"}}},
		{"", []ran{{"!./pack", "error: out is not empty"}, {"TMP=$(rm -r out) ./pack", "ok"}}},
	} {
		u.worked(fmt.Sprint("past", n), c.calls...)
		got := u.fixFor("now", c.calls[0])
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("after %q: got %q, want %q", c.calls[0][0], got, c.want)
		}
	}
}

func TestAFixIsFramedShownRecordedAndGivenOnce(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	long := strings.Repeat("é", 80)
	failed := ran{"!pytest " + long, "sh: 1: pytest: not found " + long + long}
	past := u.worked("past", failed, ran{"uv run pytest " + long, "1 passed in 1s"})
	id := u.only("pytest").ID
	got := call(u, rpc.HookEvent, u.failure("now", failed))
	if len(got.Context) > 600 || ownoutput.Strip(got.Context) != "" || !strings.Contains(got.Context, "\n["+id+"] ") || !strings.Contains(got.Context, "`uv run pytest "+long+"`") {
		t.Errorf("%d bytes: %q", len(got.Context), got.Context)
	}
	if !strings.HasPrefix(got.Notice, `aforesaid recalled a fix: "uv run pytest`) {
		t.Errorf("the notice is %q", got.Notice)
	}
	off, elsewhere := u.failure("off", failed), u.failure("elsewhere", failed)
	off.Settings, elsewhere.Cwd = map[string]string{"failure_recall": "false"}, u.UserHome
	for _, event := range []rpc.Event{u.failure("now", failed), u.failure(past.ID, failed), off, elsewhere} {
		if got := call(u, rpc.HookEvent, event); got.Context != "" || got.Notice != "" {
			t.Errorf("session %s was told %+v", event.SessionID, got)
		}
	}
	log, usage := call(u, rpc.RecallLog, rpc.RecallLogParams{}).Prompts, call(u, rpc.RecallUsage, rpc.UsageParams{})
	if len(log) != 1 || log[0].Outcome != "fix" || log[0].Given[0].ID != id || usage.Prompts != 0 || usage.Outcomes["fix"] != 1 {
		t.Errorf("the ledger has %+v, in all %+v", log, usage)
	}
	if n := len(u.sessions()); n != 1 {
		t.Errorf("asking for fixes left %d sessions", n)
	}
}

func TestAFixIsNotRepeatedAfterACompactionOrARestart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.worked("past", noPytest, withUV)
	for agent, tool := range map[string]string{"claude": "Bash", "cursor": "Shell"} {
		failure := u.failure(agent, noPytest)
		failure.Agent, failure.Tool.Name = agent, tool
		u.wantIn(call(u, rpc.HookEvent, failure).Context, withUV[0])
		call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventPreCompact, Agent: agent, SessionID: agent, Cwd: u.project()})
		u.wantNotIn(call(u, rpc.HookEvent, failure).Context, withUV[0])
		u.restart()
		u.wantNotIn(call(u, rpc.HookEvent, failure).Context, withUV[0])
	}
}

func TestAFixIsWithdrawn(t *testing.T) {
	t.Parallel()
	noDB, startDB := ran{"!./report", "error: connection refused"}, ran{"./start-db", "started"}
	for name, withdraw := range map[string]func(u *user, past *world.Transcript, id string){
		"muted":     func(u *user, _ *world.Transcript, id string) { u.Run("mute", id) },
		"forgotten": func(u *user, _ *world.Transcript, id string) { u.Run("forget", id, "--yes") },
		"undone": func(u *user, past *world.Transcript, _ string) {
			u.must(past.Append(past.User("Do something else.", object{"parentUuid": nil}) + past.Reply("Done.")))
		},
		"refused": func(u *user, _ *world.Transcript, _ string) {
			u.worked("later", ran{"!./start-db", "error: no such service"})
		},
		"in vain": func(u *user, _ *world.Transcript, _ string) { u.worked("later", noDB, startDB, noDB) },
	} {
		t.Run(name, func(t *testing.T) {
			u := withDaemon(t)
			past := u.worked("past", noDB, startDB, ran{"./report", "3 rows"})
			if u.fixFor("before", noDB) == "" {
				t.Fatal("no fix to begin with")
			}
			withdraw(u, past, u.only("rows").ID)
			u.sync()
			if got := u.fixFor("after", noDB); got != "" {
				t.Errorf("still told %q", got)
			}
		})
	}
}

func TestAFailureOfThreeSessionsIsToldAtTheStart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const line = "] In 3 recent sessions `pytest -q` failed with \"pytest: command not found\". This worked instead: `uv run pytest -q`"
	start := func(session, setting string) string {
		event := rpc.Event{Name: rpc.EventSessionStart, Agent: "claude", SessionID: session, Cwd: u.project(), Settings: map[string]string{"failure_recall": setting}}
		return call(u, rpc.HookEvent, event).Context
	}
	for n := 1; n <= 3; n++ {
		u.worked(fmt.Sprint("past", n), noPytest, noPytest, withUV)
		if got := start(fmt.Sprint("now", n), "true"); strings.Contains(got, "recent sessions `") != (n == 3) || n == 3 && !strings.Contains(got, line) {
			t.Errorf("after %d sessions: %q", n, got)
		}
	}
	if got := start("off", "false"); strings.Contains(got, line) {
		t.Errorf("turned off: %q", got)
	}
	// A test that fails says nothing against the way in which it was run.
	u.worked("red", ran{"!" + withUV[0], "FAILED test_a.py::test_sum\n1 failed in 0.1s"})
	if got := u.fixFor("next", ran{"!pytest tests/a", "zsh: pytest: command not found"}); !strings.Contains(got, withUV[0]) {
		t.Errorf("another form of the command was told %q", got)
	}
}
