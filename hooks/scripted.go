package hooks

import (
	"slices"
	"strings"

	"aforesaid/internal/base/process"
	"aforesaid/rpc"
)

// isScripted reports whether a script runs the agent and reads its output. No
// payload tells, so this goes by the process that called the hook.
func (d dialect) isScripted(event string, env environment, caller process.Process) bool {
	signs := d.Scripts
	if key, value, ok := strings.Cut(signs.Variable, "="); ok && env.get(key) == value {
		return true
	}
	program := caller.Program()
	isAgent := slices.Contains(d.Programs, process.Name(program)) || signs.Package != "" && strings.Contains(program, "/"+signs.Package+"/")
	if !isAgent || slices.ContainsFunc(signs.AppArgs, caller.HasArgs) {
		return false
	}
	// An interface may not have taken the terminal yet, or may have given it back.
	inTurn := event != rpc.EventSessionStart && event != rpc.EventSessionEnd
	return slices.ContainsFunc(signs.Args, caller.HasArgs) || signs.WithoutInterface && inTurn && caller.IgnoresKeys()
}
