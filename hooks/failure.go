package hooks

import (
	"slices"
	"strings"

	"aforesaid/rpc"
)

// signsOfFailure are in what most commands print when they cannot run.
var signsOfFailure = []string{
	"error:", "error ", "err!", "fatal:", "usage:", "not found", "no such ", "no module", "no rule", "no matches", "not set", "must be set", "is not ",
	"unknown ", "unrecogni", "illegal ", "invalid ", "missing ", "denied", "refused", "cannot ", "could not ", "unable ", "failed", "already in use",
}

// mayHaveFailed keeps the calls that succeeded from the daemon, for an agent that
// reports all calls through one event.
func (d dialect) mayHaveFailed(event rpc.Event) bool {
	const ends = 1000
	tool := event.Tool
	if tool.Failed {
		return true
	}
	tail := strings.ToLower(tool.Output[max(len(tool.Output)-ends, 0):])
	if d.Hooks.HidesExitStatus {
		if status, known := codexExitStatus(event.TranscriptPath, tool.ID); known {
			return status != 0
		}
		text := strings.ToLower(tool.Output[:min(len(tool.Output), ends)]) + tail
		return slices.ContainsFunc(signsOfFailure, func(sign string) bool { return strings.Contains(text, sign) })
	}
	at := strings.LastIndex(tail, "exit code")
	return at >= 0 && !strings.HasPrefix(strings.TrimLeft(tail[at+len("exit code"):], ": "), "0")
}
