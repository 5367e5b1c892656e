package hooks

import (
	"strings"

	"aforesaid/rpc"
)

// maxInputBytes keeps an event within what the daemon accepts.
const maxInputBytes = 2 << 20

// value returns the first of the fields that is present.
func (p payload) value(keys ...string) any {
	for _, key := range keys {
		if p[key] != nil {
			return p[key]
		}
	}
	return nil
}

// tool returns the call that the payload tells of, or nil.
func (p payload) tool() *rpc.ToolUse {
	// Qwen sends both ids, and writes the first in its transcript.
	tool := &rpc.ToolUse{ID: p.text("tool_call_id", "tool_use_id"), Name: p.text("tool_name", "toolName")}
	if input := p.value("tool_input", "toolArgs"); input != nil {
		tool.Input = asJSON(input)
	}
	// Without all its arguments, nobody could tell whether it names an ignored path.
	if tool.Name == "" || len(tool.Input) > maxInputBytes {
		return nil
	}
	tool.Output, tool.Failed = toolOutput(p.value("tool_response", "tool_result", "toolResult", "tool_output"))
	if problem, _ := toolOutput(p.value("error", "error_message")); problem != "" {
		tool.Output, tool.Failed = problem, true
	}
	tool.Output = clip(tool.Output)
	return tool
}

// toolOutput returns the text that the model was given, as near as a response tells.
func toolOutput(response any) (text string, failed bool) {
	switch response := response.(type) {
	case nil:
		return "", false
	case string:
		return response, false
	case []any:
		var parts []string
		for _, block := range response {
			if part, _ := toolOutput(block); part != "" {
				parts = append(parts, part)
			}
		}
		return strings.Join(parts, "\n"), false
	case map[string]any:
		return objectOutput(response)
	}
	return asJSON(response), false
}

func objectOutput(r payload) (text string, failed bool) {
	problem, _ := toolOutput(r["error"])
	failed = problem != "" && r["error"] != false || r["success"] == false || r.flag("isError") || r.flag("is_error") || r.flag("interrupted") ||
		r.flag("exit_code") || r.flag("exitCode") || r.text("result_type", "resultType") == "failure"
	content := r.value("llmContent", "text_result_for_llm", "textResultForLlm", "file", "content", "output", "text", "message")
	switch {
	case r.value("structuredPatch", "originalFile", "base64", "inlineData") != nil, r["type"] == "image", r["type"] == "audio", r.flag("isImage"):
		return "", failed // a whole file or a picture, of which the model is told little
	case r.value("stdout", "stderr") != nil:
		return strings.TrimSpace(r.text("stdout") + "\n" + r.text("stderr")), failed
	case content != nil:
		text, _ = toolOutput(content)
		return text, failed
	case len(r) == 0:
		return "", false
	}
	return asJSON(r), failed
}

func asJSON(value any) string {
	text, _ := encode(value) // it was decoded from JSON
	return strings.TrimSpace(string(text))
}
