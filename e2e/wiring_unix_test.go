//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	run := func(script string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
		cmd.Env = append(slices.Clone(u.Env), "GOMEMLIMIT=2GB", "PATH="+filepath.Dir(u.Hook))
		return cmd.CombinedOutput()
	}
	if out, _ := run("aforesaid-hook"); !strings.Contains(string(out), "GOMEMLIMIT") {
		t.Fatalf("the runtime accepts the limit: %s", out)
	}
	for _, command := range commands {
		if out, err := run(command); err != nil || len(out) > 0 {
			t.Errorf("%s: %v\n%s", command, err, out)
		}
	}
}
