package transcript

import (
	"strings"

	"aforesaid/internal/text/clienttext"
	"aforesaid/internal/text/pattern"
)

// Codex can import another agent's session. It writes the turns as its own, with
// the time of the import, and each tool call and result as a reply.

func isImportedTurn(turn string) bool { return strings.HasPrefix(turn, "external-import-") }

var importedTool = pattern.Lazy(`(?s)\[external_agent_tool_(?:call|result)\b.*?(?:\[/external_agent_tool_(?:call|result)\]|\z)`)

// withoutImportedTools leaves out the calls and results. They do not say which
// files they named, so ignored paths could not be kept out of them.
func withoutImportedTools(reply string) string {
	return strings.TrimSpace(strings.TrimSuffix(importedTool().ReplaceAllString(reply, ""), clienttext.ImportMarker))
}
