package transcript

import (
	"cmp"
	"strings"

	"aforesaid/internal/text/pattern"
)

var (
	claudeJob      = pattern.Lazy(`^Command [^\n]{0,200}?\bbackground[^\n]{0,40}?\bID: ([\w-]+)`)
	claudeExitCode = pattern.Lazy(`exit code (-?\d+)\)?$`)
)

// blockCalls emits the calls among content.
func blockCalls(c *conversation, content []object) {
	for _, b := range content {
		if b.str("type") != "tool_use" {
			continue
		}
		callID, tool, args := id(b.str("id")), b.str("name"), arguments(b, "input")
		if strings.HasSuffix(tool, "Output") {
			c.notePoll(cmp.Or(args.str("task_id"), args.str("bash_id")), callID)
		}
		c.call(callID, describeCall(tool, args))
	}
}

// blockResults emits the results among content, and reports whether there were any.
func blockResults(c *conversation, content []object, wrappers ...string) (found bool) {
	for _, b := range content {
		if b.str("type") != "tool_result" {
			continue
		}
		found = true
		callID, output := id(b.str("tool_use_id")), contentText(b.get("content"))
		if len(wrappers) > 0 {
			output = trimElements(output, wrappers...)
		}
		if started := claudeJob().FindStringSubmatch(output[:min(len(output), 300)]); started != nil {
			c.startJob(started[1], callID)
		} else if j := c.polledJob(callID); j != nil && !b.flag("is_error") {
			claudePoll(c, j, output)
			output = ""
		}
		c.result(callID, output, failedIf(b.flag("is_error")))
	}
	return found
}

// claudePoll gives a job's call what a poll has learnt of it.
func claudePoll(c *conversation, j *job, answer string) {
	header, _, _ := strings.Cut(answer, "<output>")
	output := inside(answer, "output") + inside(answer, "stdout") + "\n" + inside(answer, "stderr")
	ended := statusOf(inside(header, "exit_code"))
	c.result(j.Call, strings.TrimSpace(output), ended)
	if ended != unfinished {
		c.endJob(j.ID) // its notification says less
	}
}

// claudeNotification gives a job's call its outcome, if text tells of one's end.
// The job stays known, since a poll may follow for its output.
func claudeNotification(c *conversation, text string) {
	if !hasAnyPrefix(strings.TrimSpace(text), "<task-notification>", "<bash-notification>") {
		return
	}
	for notice := range strings.SplitAfterSeq(text, "-notification>\n<") {
		jobID := cmp.Or(inside("<"+notice, "task-id"), inside("<"+notice, "shell-id"))
		j := c.jobWhere(func(j job) bool { return j.ID == jobID })
		if j == nil {
			continue
		}
		summary := inside(notice, "summary")
		ended := map[string]status{"completed": succeeded, "failed": failed}[inside(notice, "status")]
		if code := claudeExitCode().FindStringSubmatch(summary); code != nil {
			ended = statusOf(code[1])
		}
		c.result(j.Call, summary, ended)
	}
}
