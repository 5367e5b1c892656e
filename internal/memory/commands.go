package memory

import (
	"slices"

	"aforesaid/internal/text/redact"
	"aforesaid/internal/text/shell"
	"aforesaid/transcript"
)

// Parsing commands needs no database, so a transcript's are parsed before the writer is taken.

// A run is a command with its result.
type run struct {
	command, output string
	exitedBadly     bool
}

// verdicts has the outcomes that were worked out ahead.
type verdicts map[run]shell.Outcome

func (v verdicts) of(r run) shell.Outcome {
	if outcome, known := v[r]; known {
		return outcome
	}
	return shell.Judge(r.command, r.output, r.exitedBadly)
}

// readCommands adds its files to each command among the entries, and judges those whose results are there too.
func readCommands(entries []transcript.Entry) verdicts {
	judged, commands := verdicts{}, map[string]string{}
	for i, entry := range entries {
		isResult := entry.Kind == transcript.ToolResult || entry.Kind == transcript.DelegatedResult
		if command, isRun := commands[entry.Key]; isResult && isRun {
			r := run{command, entry.Text, entry.Failed}
			judged[r] = judged.of(r)
		} else if entry.Action == transcript.ActionRun {
			entries[i].Files, commands[entry.Key] = withShellFiles(entry.Files, entry.Text), entry.Text
		}
	}
	return judged
}

// withShellFiles adds the files that a command plainly reads or writes.
func withShellFiles(files []string, command string) []string {
	read, written := shell.Files(redact.WithoutPrivate(command)) // its tags would be read as redirections
	for _, file := range slices.Concat(written, read) {
		if !slices.Contains(files, file) {
			files = append(slices.Clip(files), file)
		}
	}
	return files
}
