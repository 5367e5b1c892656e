package transcript

import (
	"cmp"
	"regexp"
	"strings"
)

// Gemini CLI and Qwen Code both keep messages as the Gemini API's parts.

// partTexts returns the texts of the parts that are not thoughts, and whether any is a file.
func partTexts(parts []object) (said []string, media bool) {
	for _, part := range parts {
		if text := part.str("text"); text != "" && !part.flag("thought") {
			said = append(said, text)
		}
		media = media || part.has("inlineData") || part.has("fileData")
	}
	return said, media
}

// withoutReferences drops the files that the client appends for an @path.
func withoutReferences(said []string) []string {
	for i, text := range said {
		if i > 0 && strings.HasPrefix(strings.TrimSpace(text), "--- Content from referenced files ---") {
			return said[:i]
		}
	}
	return said
}

// shellNote begins the record of a command that the person ran with "!".
const shellNote = "I ran the following shell command:\n```"

// partCalls emits the calls among parts.
func partCalls(c *conversation, parts []object) {
	for _, part := range parts {
		if call := part.object("functionCall"); call != nil {
			c.call(id(call.str("id")), describeCall(call.str("name"), arguments(call, "args")))
		}
	}
}

// partResults emits the results among parts, and reports whether there were any.
func partResults(c *conversation, parts []object, callID string, failed bool) (found bool) {
	for _, part := range parts {
		if response := part.object("functionResponse"); response != nil {
			found = true
			body := response.object("response")
			text := cmp.Or(body.get("output").String(), contentText(body.get("content")))
			if body.has("error") {
				text = body.get("error").String()
			}
			output, exited := unwrapPartOutput(response.str("name"), text)
			c.result(cmp.Or(id(response.str("id")), callID), output, failedIf(failed || exited || body.has("error")))
		}
	}
	return found
}

var (
	processGroup = regexp.MustCompile(`\n?Process Group PGID: \S+$`)
	badExitCode  = regexp.MustCompile(`\nExit Code: -?[1-9]\d*(?:\n(?:Signal|Background PIDs): .*)*$`)
)

// unwrapPartOutput removes what the client adds to a tool's output, and reports
// whether that shows a command that failed.
func unwrapPartOutput(tool, output string) (text string, failed bool) {
	if inner, ok := strings.CutPrefix(output, "<untrusted_context>"); ok {
		output = strings.TrimSpace(strings.TrimSuffix(inner, "</untrusted_context>"))
	}
	if actions[tool] != ActionRun {
		return output, false
	}
	output, _ = cutEnding(output, processGroup)
	_, failed = cutEnding(output, badExitCode)
	return strings.TrimPrefix(output, "Output: "), failed
}
