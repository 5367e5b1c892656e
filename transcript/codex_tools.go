package transcript

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/pattern"
)

// codexTools pairs the items and events of one tool call, which share its id.
type codexTools struct {
	Called recent `json:",omitempty"`
	// Ended are calls whose outcome an event gave. It says more than the item.
	Ended recent `json:",omitempty"`
	// Script is a call of the JavaScript tool through which newer models call
	// the others. It is kept only if no event tells what the script did.
	Script   span   `json:",omitzero"`
	ScriptID string `json:",omitzero"`
	// Scripts are the recent calls that run a script or wait for one.
	Scripts recent `json:",omitempty"`
}

// toolItem reads item if it is about a tool, and reports whether it is.
func (p *codex) toolItem(c *conversation, kind string, item object) bool {
	t := &p.Tools
	callID, name := id(item.str("call_id")), item.str("name")
	switch kind {
	case "function_call":
		args := item.object("arguments")
		if args == nil {
			args, _ = parseObject(strings.TrimSpace(item.str("arguments")))
		}
		if name == "wait" && args.has("cell_id") {
			t.Scripts.add(callID)
			break
		}
		if space := item.str("namespace"); strings.HasPrefix(space, "mcp__") {
			name = strings.TrimSuffix(space, "__") + "__" + name
		}
		if name == "write_stdin" {
			c.notePoll(args.get("session_id").String(), callID)
		}
		p.call(c, callID, describeCall(name, args))
	case "custom_tool_call":
		if name == "exec" {
			p.modelTurn(c)
			t.Script, t.ScriptID = c.at, callID
			t.Scripts.add(callID)
			break
		}
		p.call(c, callID, describeCall(name, object{{"input", item.raw("input")}}))
	case "local_shell_call":
		p.call(c, callID, describeCall("shell", item.object("action")))
	case "function_call_output", "custom_tool_call_output":
		if t.Ended.has(callID) {
			break
		}
		output, isError := codexOutput(item.get("output"))
		if p.jobOutput(c, callID, item, output) {
			break
		}
		if t.Scripts.has(callID) {
			if callID != t.ScriptID || strings.HasPrefix(output, "Script running") {
				break
			}
			script := c.reread(t.Script).object("payload").str("input")
			e, own := describeScript(script)
			p.call(c, callID, e)
			if own {
				output = ""
			}
		}
		c.result(callID, output, failedIf(isError))
	default:
		return false
	}
	return true
}

var (
	runningLine = pattern.Lazy(`(?m)^Process running with session ID (\d+)`)
	codexHeader = pattern.Lazy(`^(?s:.{0,400}?)\nOutput:`)
)

// jobOutput reads the output of a command that outlasts its call, or of a poll
// of one, and reports whether item is either.
func (p *codex) jobOutput(c *conversation, callID string, item object, output string) bool {
	header := codexHeader().FindString(contentText(item.get("output")))
	running := runningLine().FindStringSubmatch(header)
	j := c.polledJob(callID)
	switch {
	case j == nil && running != nil:
		c.startJob(running[1], callID)
		c.result(callID, output, unfinished)
		return true
	case j == nil || header == "":
		return false
	}
	c.result(callID, "", succeeded)
	if !p.Tools.Ended.has(j.Call) {
		var whole strings.Builder
		for _, part := range j.Output {
			earlier, _ := codexOutput(c.reread(part).object("payload").get("output"))
			whole.WriteString(earlier)
		}
		ended := unfinished
		if code := exitLine.FindStringSubmatch(header); code != nil {
			ended = statusOf(code[1])
		}
		c.result(j.Call, whole.String()+output, ended)
	}
	if running == nil {
		c.endJob(j.ID)
	} else if output != "" {
		j.Output = lastN(append(j.Output, c.at), maxJobParts)
	}
	return true
}

// scriptString matches a JavaScript string, and the property that it is given to.
var scriptString = regexp.MustCompile(`(?s)(?:(\w+)["']?\s*:\s*)?("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`)")

var scriptEscapes = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\'`, "'", `\\`, `\`)

// describeScript makes the Entry for a script from its strings, and reports
// whether it may print our own stored text.
func describeScript(script string) (e Entry, own bool) {
	e = Entry{Tool: "exec", Text: script}
	own = strings.Contains(script, "aforesaid__")
	for _, match := range scriptString.FindAllStringSubmatch(quotedProperty.ReplaceAllString(script, "$1:"), -1) {
		text := scriptEscapes.Replace(match[2][1 : len(match[2])-1])
		if namesPath(match[1]) {
			e.addFile(text)
		}
		e.addPatchFiles(text)
		// The bare name may be one word of a command, or name our MCP server.
		own = own || text == "aforesaid" || ownoutput.IsOwnTool("", text)
	}
	return e, own
}

var quotedProperty = regexp.MustCompile(`"(\w+)":`)

// toolEvent reads event if it is about a tool, and reports whether it is.
func (p *codex) toolEvent(c *conversation, kind string, event object) bool {
	var (
		e      Entry
		output string
		failed bool
	)
	switch kind {
	case "exec_command_begin", "exec_command_end", "CommandExecution":
		if event.str("source") == "user_shell" {
			return true
		}
		e = describeCall("shell", object{{"command", event.raw("command")}})
		for _, part := range blocks(event.get("parsed_cmd")) {
			if part.str("type") == "read" {
				e.addFile(part.str("path"))
			}
		}
		output = cmp.Or(event.str("aggregated_output"), event.str("stdout")+event.str("stderr"))
		failed = event.get("exit_code").Int() != 0
	case "patch_apply_begin", "patch_apply_end", "FileChange":
		e = Entry{Tool: "apply_patch", Action: ActionEdit, Diff: diffOf(event.object("changes"), 0)}
		for _, change := range event.object("changes") {
			e.addFile(change.name)
			e.addFile(asObject(gjson.Parse(change.raw)).str("move_path"))
		}
		e.Text = strings.Join(e.Files, " ")
		output = event.str("stdout") + event.str("stderr")
		failed = event.get("success").Type == gjson.False
	case "mcp_tool_call_begin", "mcp_tool_call_end", "McpToolCall":
		call, result := event, event.object("result")
		if event.has("invocation") {
			call = event.object("invocation")
		}
		failed = result.has("Err") || event.has("error")
		output = result.str("Err") + event.object("error").str("message")
		if result.has("Ok") {
			result = result.object("Ok")
		}
		e = describeCall("mcp__"+call.str("server")+"__"+call.str("tool"), arguments(call, "arguments"))
		output += contentText(result.get("content"))
		failed = failed || result.flag("isError")
	case "web_search_end", "WebSearch":
		e = Entry{Tool: "web_search", Text: event.str("query")}
	default:
		return false
	}

	callID := id(cmp.Or(event.str("call_id"), event.str("id")))
	p.Tools.Script, p.Tools.ScriptID = span{}, ""
	p.call(c, callID, e)
	if !strings.HasSuffix(kind, "_begin") {
		status := event.str("status")
		c.result(callID, output, failedIf(failed || status == "failed" || status == "declined"))
		// Some clients blank the output in the event and leave it to the item.
		if output != "" || failed {
			p.Tools.Ended.add(callID)
		}
	}
	return true
}

func (p *codex) call(c *conversation, callID string, e Entry) {
	if !p.Tools.Called.repeats(callID) {
		p.modelTurn(c)
		c.call(callID, e)
	}
}

var exitLine = regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) (-?\d+)`)

func codexHookOutput(_, output string) (text string, failed bool) {
	return codexOutput(gjson.Result{Type: gjson.String, Str: output})
}

// codexOutput unwraps what a tool returned to the model.
func codexOutput(v gjson.Result) (output string, failed bool) {
	if wrapped := asObject(v); wrapped.has("content") {
		return contentText(wrapped.get("content")), wrapped.get("success").Type == gjson.False
	}
	output = contentText(v)
	switch {
	case strings.HasPrefix(output, `{"output"`):
		if wrapped, ok := parseObject(output); ok {
			return wrapped.str("output"), wrapped.object("metadata").get("exit_code").Int() != 0
		}
	case strings.HasPrefix(output, `[{"`) && containsAny(output, `"type":"image"`, `"type":"text"`) && validJSON(output):
		return contentText(gjson.Parse(output)), false
	case hasAnyPrefix(output, "Exit code:", "Chunk ID:", "Command:", "Wall time:", "Process exited"):
		if header, body, ok := strings.Cut(output, "\nOutput:"); ok {
			code := exitLine.FindStringSubmatch(header)
			return strings.TrimPrefix(body, "\n"), code != nil && code[1] != "0"
		}
	}
	return output, hasAnyPrefix(output, "aborted", "Script failed", "apply_patch verification failed", "failed ",
		"exec_command failed", "write_stdin failed", "exec command rejected", "patch rejected", "execution error")
}
