package agentconfig

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
)

// onWindows is a variable so that tests can write and run its hooks anywhere.
var onWindows = runtime.GOOS == "windows"

// shellFor returns the shell that an agent's hooks are written for.
func shellFor(a agent.Agent) agent.Shell {
	switch {
	case !onWindows:
		return agent.POSIX
	case a.Hooks.WindowsShell != agent.GitBash:
		return a.Hooks.WindowsShell
	case gitBash() == "":
		return agent.NoShell
	}
	// Releases that need Git Bash do not know "args", and would drop them.
	return agent.POSIX
}

// gitBash looks where Claude Code does, or returns "". A bash on PATH may be WSL's.
func gitBash() string {
	places := []string{os.Getenv("CLAUDE_CODE_GIT_BASH_PATH")}
	for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)"} {
		places = append(places, filepath.Join(os.Getenv(variable), "Git", "bin", "bash.exe"))
	}
	if git, err := exec.LookPath("git"); err == nil {
		places = append(places, filepath.Join(git, "..", "..", "bin", "bash.exe"))
	}
	for _, path := range places {
		if filepath.IsAbs(path) && disk.Exists(path) {
			return path
		}
	}
	return ""
}

// Cmd runs the hook as its agent would. It takes the payload on standard input.
func (h Hook) Cmd(ctx context.Context, a agent.Agent) *exec.Cmd {
	command, powerShell := h.Command, firstOnPath("pwsh", "powershell")
	switch sh := shellFor(a); {
	case h.Args != nil:
		return exec.CommandContext(ctx, command, h.Args...)
	case !onWindows:
		return exec.CommandContext(ctx, posixShell, "-c", command)
	case sh == agent.POSIX:
		return exec.CommandContext(ctx, gitBash(), "-c", command)
	case sh == agent.PipedPowerShell:
		command = "[Console]::In.ReadToEnd() | & { $input | " + command + " }"
		fallthrough
	case sh == agent.NamedPowerShell:
		powerShell = firstOnPath("powershell", "pwsh")
	}
	return exec.CommandContext(ctx, powerShell, "-NoProfile", "-NonInteractive", "-Command", command)
}

func firstOnPath(preferred, other string) string {
	if _, err := exec.LookPath(preferred); err == nil {
		return preferred
	}
	return other
}
