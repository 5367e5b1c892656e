package transcript

import (
	"cmp"
	"strings"

	agents "aforesaid/internal/agent"

	"github.com/tidwall/gjson"
)

// ToolUse returns the entries that an agent's transcript would have for a tool
// call that one of its hooks reported. args is JSON, and output is the text that
// the model was given. Without a callID, they have no Key.
func ToolUse(agent, callID, tool, args, output string, failed bool) (call, result Entry) {
	if !validJSON(args) {
		args = string(gjson.AppendJSONString(nil, args))
	}
	parsed := arguments(object{{"args", args}}, "args")
	if strings.EqualFold(tool, "apply_patch") && parsed.has("command") {
		parsed = object{{"input", parsed.raw("command")}}
	}
	exited := false
	if unwrap := formatWhere(func(f format) bool { return f.agent == agent }).hookOutput; unwrap != nil {
		output, exited = unwrap(tool, output)
	} else {
		output = trimElements(output, "system-reminder")
	}

	c := conversation{thread: &thread{Session: "hook"}}
	key := id(cmp.Or(callID, "none"))
	c.call(key, describeCall(tool, parsed))
	ended := failedIf(failed || exited)
	// Codex's hooks do not say how a command exited.
	if ended == succeeded && (parsed.flag("run_in_background") || agent == agents.Codex && actions[strings.ToLower(tool)] == ActionRun) {
		ended = unfinished
	}
	c.result(key, output, ended)
	call, result = c.entries[0], c.entries[1]
	call.Exchange, result.Exchange = "", ""
	if callID == "" {
		call.Key, result.Key = "", ""
	}
	return call, result
}
