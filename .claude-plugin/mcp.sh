#!/bin/sh
# The Claude Code plugin's MCP server: runs aforesaid wherever it is installed.
for cli in "$(command -v aforesaid)" "$HOME/.local/bin/aforesaid" \
	"${GOBIN:-$HOME/go/bin}/aforesaid" /usr/local/bin/aforesaid /usr/bin/aforesaid \
	"${LOCALAPPDATA:-/nonexistent}/Programs/aforesaid/aforesaid.exe"; do
	if [ -f "$cli" ] && [ -x "$cli" ]; then
		exec "$cli" mcp --plugin
	fi
done
echo "aforesaid is not installed. Run 'aforesaid install --agent pi', then restart Claude Code." >&2
exit 1
