package handoff

import (
	"slices"
	"testing"

	"aforesaid/internal/store"
)

func TestAnAgentsToDoListIsFollowed(t *testing.T) {
	for name, calls := range map[string][]store.Entry{
		"whole lists, the last cut short": {
			{Tool: "TodoWrite", Input: `todos: [{"content":"Old","status":"pending"}]`},
			{Tool: "TodoWrite", Input: `todos: [{"content":"a","status":"completed"},{"content":"b {x}","status":"in_progress"},{"content":"c","status":"pending"},{"content":"d","sta`},
		},
		"a plan": {{Tool: "update_plan", Input: "explanation: x\n" + `plan: [{"step":"b {x}","status":"in_progress"},{"step":"c","status":"pending"}]`}},
		"single tasks": {
			{Tool: "TaskCreate", Input: "subject: a", Text: "Task #4 created"}, {Tool: "TaskCreate", Input: "subject: b {x}\ndescription: y", Text: "Task #5 created"},
			{Tool: "TaskCreate", Input: "subject: c", Text: "Task #6 created"}, {Tool: "TaskUpdate", Input: "taskId: 4\nstatus: completed"},
			{Tool: "TaskUpdate", Input: "taskId: 5\nstatus: in_progress"}, {Tool: "TaskUpdate", Input: "taskId: 6\nstatus: completed", Outcome: store.OutcomeFailed},
		},
	} {
		exchanges := []store.Memory{{Entries: calls}, {}, {}, {}}
		if got := summarise(exchanges[:1], "").plan; !slices.Equal(got, []string{"b {x} (begun)", "c"}) {
			t.Errorf("%s: %q remain", name, got)
		}
		if got := summarise(exchanges, "").plan; got != nil {
			t.Errorf("%s: an abandoned list gives %q", name, got)
		}
	}
}
