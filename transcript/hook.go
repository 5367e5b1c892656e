package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// ToolUse returns the entries that an agent's transcript would have for a tool
// call that one of its hooks reported. args is JSON, and output is the text that
// the model was given. Without a callID, they have no Key.
func ToolUse(agent, callID, tool, args, output string, failed bool) (call, result Entry) {
	quoted := func(text string) string { return string(gjson.AppendJSONString(nil, text)) }
	if !validJSON(args) {
		args = quoted(args)
	}
	parsed := arguments(object{{"args", args}}, "args")
	if strings.EqualFold(tool, "apply_patch") && parsed.has("command") {
		parsed = object{{"input", parsed.raw("command")}}
	}
	call = describeCall(tool, parsed)

	var exited bool
	switch agent {
	case "codex":
		output, exited = codexOutput(gjson.Result{Type: gjson.String, Str: output})
	case "gemini", "qwen":
		output, exited = responseText(object{{"name", quoted(tool)}, {"response", `{"output":` + quoted(output) + `}`}})
	case "copilot":
		_, exited = cutEnding(output, copilotBadExit)
		output, _ = cutEnding(output, copilotExit)
	default:
		output = trimElements(output, "system-reminder")
	}

	c := conversation{thread: &thread{Session: "hook"}}
	key := id(cmp.Or(callID, "none"))
	c.call(key, call)
	c.result(key, output, failed || exited)
	for i := range c.entries {
		if c.entries[i].Exchange = ""; callID == "" {
			c.entries[i].Key = ""
		}
	}
	return c.entries[0], c.entries[1]
}
