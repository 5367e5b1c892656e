// Package transcript reads coding agents' transcripts, a bounded chunk at
// a time, and turns them into entries grouped by exchange.
package transcript

import (
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
)

// A format is one agent's way of keeping transcripts.
type format struct {
	agent string
	// recognises reports whether only this agent writes such a record. The first
	// record to be recognised settles a file's format.
	recognises func(rec object) bool
	// newParser returns the state in which a file begins.
	newParser func() parser
	// isOtherFile, if set, reports whether a path, written with slashes, is among
	// the other files that the agent keeps beside its transcripts.
	isOtherFile func(path string) bool
	// hookOutput, if set, unwraps a tool's output as a hook reports it, and
	// reports whether it shows a failure. The default is Claude Code's.
	hookOutput func(tool, output string) (text string, failed bool)
}

// A parser turns records into entries. Its exported fields are saved in the
// cursor as JSON, so they must stay small and hold no conversation text.
type parser interface {
	parse(c *conversation, rec object)
}

var formats = []format{
	{agent.Claude, isClaudeRecord, func() parser { return new(claude) }, isOtherClaudeFile, nil},
	{agent.Codex, isCodexRecord, func() parser { return new(codex) }, nil, codexHookOutput},
	{agent.Gemini, isGeminiRecord, func() parser { return new(gemini) }, isOtherGeminiFile, unwrapPartOutput},
	{agent.Qwen, isQwenRecord, func() parser { return new(qwen) }, isOtherQwenFile, unwrapPartOutput},
	{agent.Copilot, isCopilotRecord, func() parser { return new(copilot) }, isOtherCopilotFile, copilotOutput},
	{agent.Cursor, isCursorRecord, func() parser { return new(cursorAgent) }, isOtherCursorFile, nil},
	{agent.Pi, isPiRecord, func() parser { return new(pi) }, nil, nil},
}

// formatWhere returns the first format that matches, or the zero format.
func formatWhere(matches func(format) bool) format {
	if i := slices.IndexFunc(formats, matches); i >= 0 {
		return formats[i]
	}
	return format{}
}

// Root is a folder under which an agent keeps transcripts, at any depth, or else its database.
type Root struct{ Agent, Dir string }

// Roots lists every agent's folders, whether or not they exist. An agent's own
// variable, such as CLAUDE_CONFIG_DIR or CODEX_HOME, replaces its default.
func Roots(userHome string, getenv func(string) string) []Root {
	var roots []Root
	for _, a := range agent.All {
		for _, dir := range a.Folders.TranscriptDirs(userHome, getenv) {
			roots = append(roots, Root{a.Name, dir})
		}
	}
	return roots
}

// Candidate reports, from the path alone, whether a file could be a transcript.
func Candidate(path string) bool {
	if kind := storeOf(path); kind.read != nil {
		return !kind.onRequest
	}
	name := withoutZstdExt(filepath.Base(path))
	// Hidden files are editors' locks and macOS's resource forks.
	if strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".jsonl") && !geminiDocument.MatchString(name) {
		return false
	}
	path = filepath.ToSlash(path)
	return !IsOtherFolder(path) && !slices.ContainsFunc(formats, func(f format) bool { return f.isOtherFile != nil && f.isOtherFile(path) })
}

func withoutZstdExt(name string) string { return strings.TrimSuffix(name, ".zst") }
