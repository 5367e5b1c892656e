//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

// Go's runtime can refuse to start before the stub has any say, and then exits 2.
func TestEveryDocumentedWiringFailsOpen(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	u.cli(0, "install", "--agent", "claude", "--no-service")
	commands := []string{u.wired(".claude/settings.json")["UserPromptSubmit"][0].Command}

	pages, err := filepath.Glob(filepath.Join(testenv.Checkout(), "docs", "*", "*.md"))
	u.must(err)
	example := regexp.MustCompile(`(?m)^.*aforesaid-hook'? --agent .*$`)
	for _, page := range append(pages, filepath.Join(testenv.Checkout(), "README.md")) {
		text, err := os.ReadFile(page)
		u.must(err)
		for _, line := range example.FindAllString(string(text), -1) {
			if name, _, isFunction := strings.Cut(line, "() {"); isFunction {
				line += "; " + name
			}
			commands = append(commands, strings.ReplaceAll(line, "/home/me/.local/bin/", ""))
		}
	}
	if len(commands) < 3 {
		t.Fatalf("found only %q", commands)
	}
	limits := []string{"export GOMEMLIMIT=2GB"}
	if runtime.GOOS == "linux" { // macOS does not enforce a limit on the address space
		limits = append(limits, "ulimit -v 524288")
	}
	for _, limit := range limits {
		run := func(script string) ([]byte, error) {
			cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", limit+"; "+script)
			cmd.Env = append(slices.Clone(u.Env), "PATH="+filepath.Dir(u.Hook))
			return cmd.CombinedOutput()
		}
		if out, err := run("aforesaid-hook"); err == nil || !strings.Contains(string(out), "fatal error") {
			t.Fatalf("the runtime starts after %s: %v\n%s", limit, err, out)
		}
		for _, command := range commands {
			if out, err := run(command); err != nil || len(out) > 0 {
				t.Errorf("%s; %s: %v\n%s", limit, command, err, out)
			}
		}
	}
}
