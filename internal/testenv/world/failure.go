package world

// FailedCommand returns Claude Code's lines for a shell command that failed.
func (t *Transcript) FailedCommand(command, output string) string {
	id := "call_" + t.nextID()
	return t.assistant(Object{"type": "tool_use", "id": id, "name": "Bash", "input": Object{"command": command}}) +
		t.User([]Object{{"type": "tool_result", "tool_use_id": id, "is_error": true, "content": "Exit code 1\n" + output}}, nil)
}

// Edit returns Claude Code's lines for a change to a file.
func (t *Transcript) Edit(path, replacement string) string {
	id := "call_" + t.nextID()
	return t.assistant(Object{"type": "tool_use", "id": id, "name": "Edit", "input": Object{"file_path": path, "old_string": "old", "new_string": replacement}}) +
		t.User([]Object{{"type": "tool_result", "tool_use_id": id, "content": "Updated: " + replacement}}, nil)
}
