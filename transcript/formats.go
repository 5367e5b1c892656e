// Package transcript reads coding agents' transcripts, a bounded chunk at
// a time, and turns them into entries grouped by exchange.
package transcript

import (
	"path/filepath"
	"strings"
)

// A format is one agent's way of keeping transcripts.
type format struct {
	agent string
	// dirs lists the folders in which the agent keeps them.
	dirs func(userHome string, getenv func(string) string) []string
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
	{"claude", claudeDirs, claudeStray, claudeClaims, func() parser { return new(claude) }},
	{"codex", codexDirs, nil, codexClaims, func() parser { return new(codex) }},
	{"gemini", geminiDirs, geminiStray, geminiClaims, func() parser { return new(gemini) }},
	{"qwen", qwenDirs, qwenStray, qwenClaims, func() parser { return new(qwen) }},
	{"copilot", copilotDirs, copilotStray, copilotClaims, func() parser { return new(copilot) }},
	{"cursor", cursorDirs, cursorStray, cursorClaims, func() parser { return new(cursorAgent) }},
	{"pi", piDirs, nil, piClaims, func() parser { return new(pi) }},
}

// Root is a folder under which an agent keeps transcripts, at any depth.
type Root struct{ Agent, Dir string }

// Roots lists every agent's folders, whether or not they exist. An agent's own
// variable, such as CLAUDE_CONFIG_DIR or CODEX_HOME, replaces its default.
func Roots(userHome string, getenv func(string) string) []Root {
	var roots []Root
	for _, f := range formats {
		for _, dir := range f.dirs(userHome, getenv) {
			roots = append(roots, Root{f.agent, dir})
		}
	}
	return roots
}

// agentDirs joins each of subs to an agent's home: override if that is set, and
// otherwise the folder called name in the user's home.
func agentDirs(userHome, override, name string, subs ...string) []string {
	home := override
	if home == "" {
		home = "~/" + name
	}
	if home == "~" || strings.HasPrefix(filepath.ToSlash(home), "~/") {
		if userHome == "" {
			return nil
		}
		home = filepath.Join(userHome, home[1:])
	}
	dirs := make([]string, len(subs))
	for i, sub := range subs {
		dirs[i] = filepath.Join(home, sub)
	}
	return dirs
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
