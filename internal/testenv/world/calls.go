package world

// Call returns Claude Code's lines for a tool call and its result.
func (t *Transcript) Call(tool string, input Object, output string, failed bool) string {
	id := "call_" + t.nextID()
	return t.assistant(Object{"type": "tool_use", "id": id, "name": tool, "input": input}) +
		t.User([]Object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}}, nil)
}

// Refusal returns Claude Code's lines for a call that the person declined, with what they said.
func (t *Transcript) Refusal(tool string, input Object, said string) string {
	return t.Call(tool, input, "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the user said:\n"+said, true)
}

// FailedCommand returns Claude Code's lines for a shell command that failed.
func (t *Transcript) FailedCommand(command, output string) string {
	return t.Call("Bash", Object{"command": command}, "Exit code 1\n"+output, true)
}

// Edit returns Claude Code's lines for a change to a file.
func (t *Transcript) Edit(path, replacement string) string {
	return t.Call("Edit", Object{"file_path": path, "old_string": "old", "new_string": replacement}, "Updated: "+replacement, false)
}
