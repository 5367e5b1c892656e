// Package transcript reads coding agents' transcripts, a bounded chunk at
// a time, and turns them into entries grouped by exchange.
package transcript

import (
	"path/filepath"
	"strings"

	"aforesaid/internal/agent"
)

// A format is one agent's way of keeping transcripts.
type format struct {
	agent string
	// stray, if set, reports whether a path, written with slashes, is among the
	// other files that the agent keeps in those folders.
	stray func(path string) bool
	// claims reports whether only this agent writes such a record. The first
	// record to be claimed settles a file's format.
	claims func(rec object) bool
	// parser returns the state in which a file begins.
	parser func() parser
}

// A parser turns records into entries. Its exported fields are saved in the
// cursor as JSON, so they must stay small and hold no conversation text.
type parser interface {
	parse(c *conversation, rec object)
}

var formats = []format{
	{agent.Claude, claudeStray, claudeClaims, func() parser { return new(claude) }},
	{agent.Codex, nil, codexClaims, func() parser { return new(codex) }},
	{agent.Gemini, geminiStray, geminiClaims, func() parser { return new(gemini) }},
	{agent.Qwen, qwenStray, qwenClaims, func() parser { return new(qwen) }},
	{agent.Copilot, copilotStray, copilotClaims, func() parser { return new(copilot) }},
	{agent.Cursor, cursorStray, cursorClaims, func() parser { return new(cursorAgent) }},
	{agent.Pi, nil, piClaims, func() parser { return new(pi) }},
}

// Root is a folder under which an agent keeps transcripts, at any depth.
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
	name := withoutArchiveExt(filepath.Base(path))
	// Hidden files are editors' locks and macOS's resource forks.
	if strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".jsonl") && !geminiDocument.MatchString(name) {
		return false
	}
	path = filepath.ToSlash(path)
	for _, f := range formats {
		if f.stray != nil && f.stray(path) {
			return false
		}
	}
	return true
}

func withoutArchiveExt(name string) string { return strings.TrimSuffix(name, ".zst") }
