//go:build unix

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestInstallUpgradesHooksThatLackTheFailureEvent(t *testing.T) {
	t.Parallel()
	const file, older = ".gemini/settings.json", "lack AfterTool"
	u := newInstaller(t)
	u.cli(0, "install", "--no-service", "--agent", "gemini")
	first := u.text(file)
	var settings map[string]object
	u.must(json.Unmarshal([]byte(first), &settings))
	delete(settings["hooks"], "AfterTool")
	text, err := json.Marshal(settings)
	u.must(err)
	u.put(file, string(text))
	u.says(u.Run("doctor").Stdout, older)

	for _, step := range []struct {
		flag         string
		onlyFailures bool
	}{{"--no-service", true}, {"--tool-hooks", false}, {"--no-service", false}, {"--tool-hooks=false", true}} {
		u.cli(0, "install", "--agent", "gemini", "--no-service", step.flag)
		hooks := u.wired(file)["AfterTool"]
		if len(hooks) != 1 || strings.Contains(hooks[0].Command, "--failures") != step.onlyFailures || strings.Contains(u.text(file), "run_shell_command") != step.onlyFailures {
			t.Errorf("after %s: %s", step.flag, u.text(file))
		}
	}
	if out := u.Run("doctor").Stdout; strings.Contains(out, older) {
		t.Errorf("doctor still warns: %s", out)
	}
}
