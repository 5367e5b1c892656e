package agent

import (
	"regexp"
	"strings"
	"sync"
)

// Claude Code writes notes to itself in projects/FOLDER/memory, where FOLDER is
// named after the repository's path. The pattern's group is the path up to FOLDER.
var claudeMemory = sync.OnceValue(func() *regexp.Regexp {
	const folder = `(?:[/\\]\.claude[/\\]projects[/\\][^/\\]+|[/\\]projects[/\\](?:-|[A-Za-z]--)[A-Za-z0-9-]*)`
	return regexp.MustCompile(`^(.*` + folder + `)[/\\]memory[/\\](?:.*[/\\])?[^./\\][^/\\]*\.md$`)
})

// ClaudeMemoryFolder returns the project's folder of transcripts if path is one
// of Claude Code's own memory files, and otherwise "".
func ClaudeMemoryFolder(path string) string {
	if !strings.HasSuffix(path, ".md") {
		return ""
	}
	if match := claudeMemory().FindStringSubmatch(path); match != nil {
		return match[1]
	}
	return ""
}

// ClaudeFolderName returns the name of the folder that Claude Code keeps for dir.
// It puts a dash for each UTF-16 unit that is no ASCII letter or digit.
func ClaudeFolderName(dir string) string {
	var name []byte
	for _, r := range dir {
		switch {
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9':
			name = append(name, byte(r))
		case r > 0xffff:
			name = append(name, "--"...)
		default:
			name = append(name, '-')
		}
	}
	return string(name)
}
