package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const (
	goFailure = "--- FAIL: TestLeapYear (0.00s)\n    accrual_test.go:12: want 366, got 365\nFAIL\nFAIL\tledger/accrual\t0.020s"
	goSuccess = "ok  \tledger/accrual\t0.020s"
)

func (u *user) wantNotIn(text string, unwanted ...string) {
	u.t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			u.t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

// views returns a memory as the command line, the MCP tool, an editor and the vault show it.
func (u *user) views(id string) []string {
	u.t.Helper()
	u.sync()
	var page string
	u.eventually("the vault has a page with "+id, func() bool {
		paths, _ := u.FilesContaining("`" + id + "`") // a page may be replaced meanwhile
		for _, path := range paths {
			if filepath.Ext(path) == ".md" {
				page = u.fileText(path)
			}
		}
		return page != ""
	})
	return []string{
		u.run(0, "show", id),
		u.mcp(u.UserHome, "").gives("get", object{"id": id}),
		call(u, rpc.MemoryGet, rpc.GetParams{ID: id, Markdown: true}).Markdown,
		page,
	}
}

func TestTheOutputDecidesWhereAPipeHidesTheStatus(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for name, c := range map[string]struct{ output, want, not string }{
		"failed":  {goFailure, "Failing: `go test ./accrual`: --- FAIL: TestLeapYear", "Passed"},
		"passed":  {goSuccess, "Passed: `go test ./accrual`", "Failing"},
		"unknown": {"collecting", "Goal: ", "go test"},
	} {
		tr := u.Transcript(world.Claude, name, u.folder(name, true))
		u.must(tr.Append(tr.Prompt("Correct the leap year accrual."), tr.Command("go test ./accrual 2>&1 | tail -8", c.output), tr.Reply("I changed the day count.")))
		handoff := u.handoffIn(tr.Cwd)
		u.wantIn(handoff, c.want)
		u.wantNotIn(handoff, c.not)
	}
}

func TestAPollGivesItsOutcomeToTheCommand(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.Transcript(world.CodexLegacy, "slow", u.project())
	use := func(id, tool, arguments, output string) string {
		return tr.Record("response_item", object{"payload": object{"type": "function_call", "name": tool, "call_id": id, "arguments": arguments}}) +
			tr.Record("response_item", object{"payload": object{"type": "function_call_output", "call_id": id, "output": output}})
	}
	u.must(tr.Append(tr.Prompt("Correct the leap year accrual."), use("c1", "exec_command", `{"cmd":"go test ./..."}`, "Process running with session ID 52\nOutput:\n")))
	u.wantNotIn(u.handoffIn(tr.Cwd), "Passed", "Failing")
	u.restart()
	u.must(tr.Append(use("c2", "write_stdin", `{"session_id":52,"chars":""}`, "Process exited with code 1\nOutput:\n"+goFailure), tr.Reply("The suite has run.")))
	u.wantIn(u.handoffIn(tr.Cwd), "Failing: `go test ./...`: --- FAIL: TestLeapYear")
}

func TestANotificationGivesItsOutcomeToTheCommand(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("background")
	launch := object{"type": "tool_use", "id": "toolu_7", "name": "Bash", "input": object{"command": "make check", "run_in_background": true}}
	u.must(tr.Append(tr.Prompt("Correct the leap year accrual."),
		tr.Record("assistant", object{"message": object{"role": "assistant", "content": []object{launch}}}),
		tr.User([]object{{"type": "tool_result", "tool_use_id": "toolu_7", "content": "Command running in background with ID: k7. Output is being written to: /tmp/k7.output"}},
			object{"toolUseResult": object{"backgroundTaskId": "k7"}}),
		tr.Reply("The checks are running.")))
	u.wantNotIn(u.handoffIn(tr.Cwd), "Passed", "Failing")
	u.must(tr.Append(tr.User("<task-notification>\n<task-id>k7</task-id>\n<tool-use-id>toolu_7</tool-use-id>\n<status>failed</status>\n"+
		"<summary>Background command \"make check\" failed with exit code 2</summary>\n</task-notification>", nil)))
	u.wantIn(u.handoffIn(tr.Cwd), "Failing: `make check`")
	u.wantHumans(tr, 1)
}

func TestNoViewShowsARefusedOrUnknownCallAsPassed(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("endings")
	u.must(tr.Append(tr.Prompt("Correct the leap year accrual."), tr.Command("go test ./... | tail -1", "collecting"),
		tr.Refusal("Bash", object{"command": "git push"}, "Wait for the auditors."), tr.Reply("I will wait.")))
	u.sync()
	for _, view := range u.views(u.only("accrual").ID) {
		u.wantIn(view, "outcome unknown", "refused", "Wait for the auditors.")
		u.wantNotIn(view, "failed", "(ok)")
	}
}

func TestASubAgentsWorkBelongsToItsParentsExchange(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"parent first", "parent last"} {
		u := withDaemon(t)
		tr := u.claude("parent")
		own := tr.Prompt("Move the accrual to the new calendar.")
		sub := *tr
		sub.Path = filepath.Join(strings.TrimSuffix(tr.Path, ".jsonl"), "subagents", "agent-a77.jsonl")
		own += tr.Call("Agent", object{"prompt": "Move it."}, "Launched.", false) + tr.Reply("The move is under way.")
		// It works on after its parent's reply.
		delegated := strings.NewReplacer(`"isSidechain":false`, `"isSidechain":true,"agentId":"a77"`, "call_", "sub_").Replace(sub.User("Move it.", nil) +
			sub.Edit(filepath.Join(tr.Cwd, "accrual", "days.go"), "x") + sub.FailedCommand("go test ./accrual", goFailure) + sub.Reply("Moved."))
		if order == "parent last" {
			u.must(sub.Append(delegated))
			u.sync()
		}
		u.must(tr.Append(own))
		if order == "parent first" {
			u.sync()
			u.must(sub.Append(delegated))
		}
		handoff := u.handoffIn(tr.Cwd)
		u.wantIn(handoff, "Files changed: accrual/days.go", "Failing: `go test ./accrual`", "Last answer: The move is under way.")
		u.wantNotIn(handoff, "no final answer")
		if hits := call(u, rpc.MemorySearch, rpc.SearchParams{File: "accrual/days.go"}).Hits; len(hits) != 1 || hits[0].ID != u.only("calendar").ID {
			t.Errorf("%s: the file leads to %+v", order, hits)
		}
	}
}

func TestFilesThatACommandNamesAreTouched(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("shell files")
	u.must(tr.Append(tr.Prompt("Correct the leap year accrual."), tr.Command("cat docs/rates.md", "4%"), tr.Command("sed -i s/365/366/ accrual/days.go", ""), tr.Reply("Corrected.")))
	u.wantIn(u.handoffIn(tr.Cwd), "Files changed: accrual/days.go\n")
	u.wantIn(u.run(0, "search", "--file", "rates.md"), "leap year")
}
