#!/bin/sh
# The Claude Code plugin's hook. It stands down where "aforesaid install" has
# wired Claude Code too, so that no event is answered twice.
grep -qs 'aforesaid-hook.* --agent claude --home' "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
	"${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json" && exit 0
exec sh "$(dirname "$0")/aforesaid-hook.sh" --agent claude --failures
