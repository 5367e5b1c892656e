//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/install/doctor"
)

// withHome is the same user in a shell that has a Claude Code profile and a home of its own.
func (u installer) withHome(home, profile string) installer {
	w, other := *u.World, *u.user
	w.Home = u.at(home)
	w.Env = append(slices.Clone(u.Env), "AFORESAID_HOME="+w.Home, "CLAUDE_CONFIG_DIR="+u.at(profile))
	other.World = &w
	u.t.Cleanup(func() { u.must(w.Close()) })
	return installer{&other}
}

func TestASecondHomeKeepsAProfileSeparate(t *testing.T) {
	u := newInstaller(t)
	u.writeFact()
	u.must(os.Rename(u.at(".claude"), u.at("work")))
	personal := u.claude("personal")
	u.must(personal.Append(exchanges(personal, 30, 31)))
	u.put(".gemini/settings.json", "{}")
	before := u.snapshot("")
	work := u.withHome("work memory", "work")

	u.cli(0, "install")
	gemini := u.text(".gemini/settings.json")
	u.says(work.cli(0, "install"), "21 exchanges", "its hooks serve ~/.aforesaid")
	if u.text(".gemini/settings.json") != gemini {
		t.Error("the second home took over hooks that it was not asked to")
	}
	work.healthy()
	work.cli(0, "service", "stop")
	u.cli(0, "--home", work.Home, "sync") // as a service starts it: without the profile's variable
	work.recallsThrough(u.wired("work/settings.json")["UserPromptSubmit"][0].Command, "UserPromptSubmit")
	if u.sync(); len(u.search("quokka")) > 0 || len(u.sessions()) != 1 || len(work.sessions()) != 1 {
		t.Errorf("one home has %+v, and the other %+v", u.sessions(), work.sessions())
	}

	work.cli(0, "install", "--agent", "gemini")
	u.cli(0, "install")
	if !strings.Contains(u.text(".gemini/settings.json"), work.Home) {
		t.Error("hooks that were handed over did not stay so")
	}
	u.cli(0, "install", "--agent", "gemini")

	u.says(u.cli(0, "uninstall", "--purge", "--yes"), "The programs stay")
	work.healthy()
	work.cli(0, "uninstall", "--purge", "--yes")
	u.unchangedSince(before, "")
}

func TestInstallKeepsAServiceThatItCannotReach(t *testing.T) {
	t.Parallel()
	u := newInstaller(t)
	u.put(".claude/settings.json", "{}")
	var state struct{ Definition string }
	u.must(json.Unmarshal([]byte(u.cli(0, "service", "status", "--json")), &state))
	unit := strings.TrimPrefix(state.Definition, u.UserHome)
	u.put(unit, "as installed at login\n")

	u.finds(doctor.Warn, "service:", "reaches no service manager")
	if out := u.cli(0, "install", "--dry-run"); strings.Contains(out, "-as installed") {
		t.Errorf("the preview deletes the service:\n%s", out)
	}
	u.says(u.cli(0, "install"), "service is kept", "login session")
	u.says(u.text(unit), "as installed")
	u.cli(0, "install", "--no-service")
	if _, err := os.Stat(state.Definition); err == nil {
		t.Error("--no-service left the service")
	}
}
