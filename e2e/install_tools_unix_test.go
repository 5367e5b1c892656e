//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/base/disk"
)

const claudeSettings, claudeSkill = ".claude/settings.json", ".claude/skills/aforesaid/SKILL.md"

func (u installer) wantAllowed(rules ...string) {
	u.t.Helper()
	var settings struct{ Permissions struct{ Allow []string } }
	u.must(json.Unmarshal([]byte(u.text(claudeSettings)), &settings))
	if !slices.Equal(settings.Permissions.Allow, rules) {
		u.t.Errorf("allowed: %q, want %q", settings.Permissions.Allow, rules)
	}
}

func TestInstallAllowsTheReadOnlyToolsOnRequest(t *testing.T) {
	t.Parallel()
	const recall, get = "mcp__aforesaid__recall", "mcp__aforesaid__get"
	u := newInstaller(t)
	const theirs = "{\n\t\"permissions\": {\"allow\": [\"Bash(ls)\", \"" + get + "\"]}\n}\n"
	u.put(claudeSettings, theirs)
	u.says(u.cli(0, "install", "--no-service"), "install --allow-tools")
	u.wantAllowed("Bash(ls)", get)
	u.says(u.cli(0, "install", "--no-service", "--allow-tools"), "hooks and permissions added")
	u.wantNotIn(u.cli(0, "install", "--no-service"), "--allow-tools")
	u.wantAllowed("Bash(ls)", get, recall)
	u.cli(0, "install", "--no-service", "--allow-tools=false")
	u.wantAllowed("Bash(ls)", get)
	u.cli(0, "install", "--no-service", "--allow-tools")
	u.cli(0, "uninstall", "--agent", "claude")
	if got := u.text(claudeSettings); got != theirs {
		t.Errorf("the settings are now %s", got)
	}

	// A file that has been edited since loses only what was added.
	u.put(claudeSettings, "{}")
	u.cli(0, "install", "--no-service", "--allow-tools")
	u.wantAllowed(recall, get)
	u.put(claudeSettings, strings.Replace(u.text(claudeSettings), "{", `{"model": "opus",`, 1))
	u.cli(0, "install", "--no-service")
	u.cli(0, "uninstall", "--agent", "claude")
	if got := strings.Join(strings.Fields(u.text(claudeSettings)), ""); got != `{"model":"opus"}` {
		t.Errorf("the settings are now %s", got)
	}

	// A rule that the user takes out stays out, and is theirs if they put it back.
	u.cli(0, "install", "--no-service", "--allow-tools")
	u.put(claudeSettings, "{}")
	u.wantNotIn(u.cli(0, "install", "--no-service"), "--allow-tools")
	u.put(claudeSettings, strings.Replace(u.text(claudeSettings), "{", `{"permissions": {"allow": ["`+get+`"]},`, 1))
	u.cli(0, "uninstall", "--agent", "claude")
	u.wantAllowed(get)

	u.cli(0, "install", "--no-service", "--allow-tools")
	u.must(os.Remove(u.at(claudeSettings)))
	if u.cli(0, "uninstall", "--agent", "claude"); disk.Exists(u.at(claudeSettings)) {
		t.Error("uninstall brought back a deleted file")
	}

	const odd = `{"permissions": {"allow": "all"}}`
	u.put(claudeSettings, odd)
	u.says(u.cli(1, "install", "--no-service", "--allow-tools"), "allow")
	if got := u.text(claudeSettings); got != odd {
		t.Errorf("the settings are now %s", got)
	}
}

func TestInstallShipsASkillAndLeavesAnEditedOne(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	u.put(claudeSettings, "{}")
	u.says(u.cli(0, "install", "--no-service", "--dry-run"), "would add skill")
	if disk.Exists(u.at(claudeSkill)) {
		t.Error("a dry run wrote the skill")
	}
	u.says(u.cli(0, "install", "--no-service"), "skill added")
	u.says(u.text(claudeSkill), "name: aforesaid", "`recall`")
	u.cli(0, "install", "--no-service", "--no-mcp")
	if disk.Exists(u.at(".claude/skills")) {
		t.Error("the skill outlived the tools")
	}
	u.put(claudeSkill, "my own")
	u.cli(0, "install", "--no-service")
	u.cli(0, "uninstall")
	u.says(u.text(claudeSkill), "my own")
}
