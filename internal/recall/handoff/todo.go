package handoff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

// todoList is the to-do list that an agent keeps with its own tools.
type todoList []task

type task struct {
	id, text, status string
	// touched is the exchange that last added or updated it.
	touched int
}

// taskTool adds one step, and gives its number only in its output.
const taskTool = "TaskCreate"

var (
	// A stored call may be cut short, so its steps are read one by one.
	flatObject = pattern.Lazy(`\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}`)
	taskNumber = pattern.Lazy(`#(\d+)`)
)

// follow applies a tool call of an exchange, and reports whether that was about the list.
func (p *todoList) follow(call store.Entry, exchange int) bool {
	if call.Outcome == store.OutcomeFailed {
		return false
	}
	switch name := strings.ToLower(call.Tool); {
	case call.Tool == taskTool:
		if number := taskNumber().FindStringSubmatch(call.Text); number != nil {
			*p = append(*p, task{number[1], argument(call, "subject"), "pending", exchange})
		}
	case name == "taskupdate":
		if at := slices.IndexFunc(*p, func(s task) bool { return s.id == argument(call, "taskId") }); at >= 0 {
			(*p)[at].status = cmp.Or(argument(call, "status"), (*p)[at].status)
			(*p)[at].touched = exchange
		}
	case name == "update_plan", strings.Contains(name, "todo") && strings.Contains(name, "write"):
		*p = nil
		for _, object := range flatObject().FindAllString(call.Input, -1) {
			var s struct{ Content, Step, Description, Status string }
			if json.Unmarshal([]byte(object), &s) == nil {
				*p = append(*p, task{text: cmp.Or(s.Content, s.Step, s.Description), status: s.Status, touched: exchange})
			}
		}
	default:
		return false
	}
	return true
}

func argument(call store.Entry, name string) string {
	for line := range strings.Lines(call.Input) {
		if value, ok := strings.CutPrefix(line, name+": "); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// remaining lists the first few steps that are not done. One that was last
// touched before an exchange is left out, since it may only have been left unticked.
func (p todoList) remaining(since int) (steps []string) {
	const most = 5
	for _, s := range p {
		if text := plain.CutLine(s.text, 140); text != "" && s.touched >= since && len(steps) < most {
			switch strings.ToLower(s.status) {
			case "in_progress":
				steps = append(steps, text+" (begun)")
			case "pending":
				steps = append(steps, text)
			}
		}
	}
	return steps
}
