package term

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Calls sums a memory's tool calls up in one line, which is empty if it has none.
func Calls(memory rpc.Memory) string {
	const toolsNamed, filesNamed = 3, 4
	uses := map[string]int{}
	var calls, failed int
	var changed []string
	for _, part := range memory.Parts {
		if part.Role != "tool" {
			continue
		}
		calls++
		uses[plain.CutLine(withoutServer(part.Tool), 40)]++
		if part.Outcome == "failed" {
			failed++
		}
		for _, file := range part.Changed {
			if name := plain.CutLine(path.Base(strings.ReplaceAll(file, `\`, "/")), 60); !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
		}
	}
	if calls == 0 {
		return ""
	}
	tools := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
	line := Count(calls, "tool call") + " (" + Some(tools, toolsNamed) + ")"
	if failed > 0 {
		line += fmt.Sprintf(", %d failed", failed)
	}
	if len(changed) > 0 {
		line += "; changed " + Some(changed, filesNamed)
	}
	return line
}

// withoutServer turns mcp__browser__click into click.
func withoutServer(tool string) string {
	if parts := strings.SplitN(tool, "__", 3); len(parts) == 3 && parts[0] == "mcp" {
		return parts[2]
	}
	return tool
}

// Some lists the first names, and counts the rest.
func Some(names []string, most int) string {
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Made names a session's commits and pull requests in one line, which is empty if it has none.
func Made(session rpc.Session) string {
	const most = 4
	var hashes, numbers, made []string
	for _, commit := range session.Commits {
		hashes = append(hashes, commit.Hash)
	}
	for _, address := range session.PullRequests {
		numbers = append(numbers, "#"+path.Base(address))
	}
	if len(hashes) > 0 {
		made = append(made, "committed "+Some(hashes, most))
	}
	if len(numbers) > 0 {
		made = append(made, "opened PR "+Some(numbers, most))
	}
	return plain.Line(strings.Join(made, "; "))
}
