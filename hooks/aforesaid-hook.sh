#!/bin/sh
# Runs the hook stub wherever it is installed, with this script's arguments and
# input. It always succeeds: agents drop the prompt when a hook fails.
for stub in "$(command -v aforesaid-hook)" "$HOME/.local/bin/aforesaid-hook" \
	"${GOBIN:-$HOME/go/bin}/aforesaid-hook" /usr/local/bin/aforesaid-hook /usr/bin/aforesaid-hook \
	"${LOCALAPPDATA:-/nonexistent}/Programs/aforesaid/aforesaid-hook.exe"; do
	if [ -f "$stub" ] && [ -x "$stub" ]; then
		"$stub" "$@" 2>/dev/null
		break
	fi
done
exit 0
