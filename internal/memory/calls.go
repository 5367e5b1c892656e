package memory

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/clienttext"
	"aforesaid/internal/text/redact"
	"aforesaid/internal/text/shell"
	"aforesaid/transcript"
)

// This file stores tool calls, and what their results say. Transcripts, hooks and
// the correction of stored text all come through it.

var actions = map[transcript.Action]string{
	transcript.ActionRun:  store.ActionRun,
	transcript.ActionRead: store.ActionRead,
	transcript.ActionEdit: store.ActionEdit,
}

// EntryOf returns a hook's call in the shape of a stored one, to compare the two. It is not redacted.
func EntryOf(call, result transcript.Entry) store.Entry {
	return store.Entry{Role: store.RoleTool, Tool: call.Tool, Action: actions[call.Action], Input: call.Text, Text: result.Text}
}

func (c Change) putCall(at store.Slot, tool, action, input string, files []string) error {
	return c.Tx.PutCall(at, store.Call{
		Tool:   c.Redactor.Text(tool),
		Action: action,
		Input:  c.Redactor.Output(input, false, store.InputLimit),
		Files:  c.Redactor.Output(strings.Join(files, "\n"), false, redact.ObservationLimit),
	})
}

func (c Change) putPlan(call store.KeyedEntry, plan string) error {
	return c.Tx.PutSaid(call.After("plan:"+call.Key), store.Said{Role: store.RoleReply, Action: store.ActionPlan, Text: c.Redactor.Prompt(plan)})
}

// putDiff stores what an edit changes as its output, unless it is known not to have
// been made. An output that an earlier release stored is never replaced.
func (c Change) putDiff(call store.KeyedEntry, diff string) error {
	if !mayHaveWorked(call.Outcome) || call.Text != "" && !call.HasDiff() {
		return nil
	}
	return c.Tx.PutResult(call, call.Outcome, c.Redactor.Output(diff, false, redact.ObservationLimit-len(call.Input)))
}

func mayHaveWorked(outcome string) bool {
	return outcome != store.OutcomeFailed && outcome != store.OutcomeRefused
}

// putResult completes a stored call with its outcome, and stores what else the
// result holds: the person's words, a plan, commits and pull requests.
func (c Change) putResult(call store.KeyedEntry, result transcript.Entry) error {
	output := result.Text
	told := clienttext.ReadResult(call.Tool, call.Input, output, result.Failed)
	outcome := c.outcomeOf(call.Entry, result, told)
	if len(told.Said) > 0 || told.Plan != "" {
		output = call.Text // the rest is the client's formula, which stays only if an earlier release stored it
	}
	if call.HasDiff() && mayHaveWorked(outcome) {
		output = call.Text
	}
	err := c.Tx.PutResult(call, outcome, c.Redactor.Output(output, outcome == store.OutcomeFailed, redact.ObservationLimit-len(call.Input)))
	if told.Plan != "" {
		err = cmp.Or(err, c.putPlan(call, told.Plan))
	}
	for i, said := range told.Said {
		remark := store.Said{Role: store.RolePrompt, Action: store.ActionFeedback, Input: c.Redactor.Prompt(said.Question), Text: c.Redactor.Prompt(said.Text)}
		if !told.Refused || said.Question != "" {
			remark.Action = store.ActionAnswer
		}
		err = cmp.Or(err, c.Tx.PutSaid(call.After(fmt.Sprint(call.Key, "/said/", i)), remark))
	}
	if call.Action != store.ActionRun {
		return err
	}
	for _, commit := range shell.Commits(call.Input, output) {
		err = cmp.Or(err, c.annotate(call.After(commit.Hash), store.ActionCommit, commit.Hash, commit.Subject))
	}
	for _, pull := range shell.PullRequests(call.Input, output) {
		err = cmp.Or(err, c.putPullRequest(call.After(""), pull))
	}
	return err
}

func (c Change) outcomeOf(call store.Entry, result transcript.Entry, told clienttext.Result) string {
	switch {
	case told.Refused:
		return store.OutcomeRefused
	case told.Unfinished, result.Unfinished:
		return store.OutcomeUnknown
	case call.Action == store.ActionRun:
		return map[shell.Outcome]string{
			shell.Passed: store.OutcomeOK, shell.Failed: store.OutcomeFailed, shell.Unknown: store.OutcomeUnknown,
		}[c.judged.of(run{call.Input, result.Text, result.Failed})]
	case result.Failed:
		return store.OutcomeFailed
	}
	return store.OutcomeOK
}

// annotate stores a fact under the slot's key, which need only be unique among those of its kind.
func (c Change) annotate(at store.Slot, action, input, text string) error {
	const longest = 300
	at.Key = store.AnnotationKey(action, at.Key)
	return c.Tx.PutSaid(at, store.Said{
		Role: store.RoleAnnotation, Action: action, Input: c.Redactor.Text(input), Text: c.Redactor.Prompt(text).Head(longest),
	})
}

func (c Change) putPullRequest(at store.Slot, address string) error {
	at.Key = store.ID(address)
	return c.annotate(at, store.ActionPullRequest, path.Base(address), address)
}

// adoptDelegated moves sub-agents' calls to the exchanges that started them. Their
// files may be read in any order, so the calls wait with the report until then.
// With dropRest, those whose exchange is not stored are deleted.
func (c Change) adoptDelegated(session int64, dropRest bool) error {
	calls, err := c.Tx.DelegatedCalls(session)
	exchanges := map[int64]int64{} // by report
	for _, call := range calls {
		exchange, known := exchanges[call.Memory]
		if !known {
			if exchange, err = c.Tx.ExchangeDuring(call.Memory); err != nil {
				return err
			}
			exchanges[call.Memory] = exchange
		}
		switch {
		case exchange != 0:
			err = c.moveByTime(call, exchange)
		case dropRest:
			err = c.Tx.DeleteEntry(call)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// moveByTime never puts the entry after a reply. A sub-agent may work on after
// its parent's last reply, which remains the exchange's answer.
func (c Change) moveByTime(entry store.KeyedEntry, memory int64) error {
	before, err := c.Tx.StepBefore(memory, entry.Time)
	if err != nil {
		return err
	}
	to := before.After(entry.Key)
	to.Memory, to.Time = memory, entry.Time
	return c.Tx.MoveEntry(entry, to)
}
