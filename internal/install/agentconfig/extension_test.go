package agentconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
)

func TestAPluginIsReadBackUpdatedAndRemoved(t *testing.T) {
	for _, a := range agent.All {
		if a.Hooks.Layout != agent.Extension {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			opts, file := sandbox(t, a.Name)
			opts.Home = paths.Home(filepath.Join(t.TempDir(), "it's $1 `x` };"))
			apply(t, Install(opts))
			current := read(file)
			if strings.Contains(current, "./stub") || strings.Count(current, "\nexport ") != 1 || !strings.Contains(current, `"agent":"`+a.Name+`"`) {
				t.Errorf("want one whole file with one export, for this agent:\n%s", current)
			}
			report := inspect(opts.Home, file)
			if len(report.Hooks) != 4 || len(report.Missing) > 0 || report.Outdated || report.Hooks[0].Stub != opts.Stub || report.Hooks[0].Home != opts.Home.String() {
				t.Errorf("read back %+v", report)
			}
			write(t, file, "\ufeff"+strings.ReplaceAll(current, "\n", "\r\n"))
			if saved := inspect(opts.Home, file); saved.Outdated || len(saved.Hooks) != 4 {
				t.Errorf("saved with a BOM and CRLF, it has %d hooks, outdated %t", len(saved.Hooks), saved.Outdated)
			}
			write(t, file, current[:len(current)-100])
			if !inspect(opts.Home, file).Outdated {
				t.Error("a file that is cut short passes")
			}
			if apply(t, Install(opts)); read(file) != current {
				t.Errorf("not brought up to date: %s", read(file))
			}
			apply(t, Uninstall(opts))
			if _, err := os.Stat(filepath.Dir(file)); err == nil {
				t.Errorf("uninstall left %q", read(file))
			}
		})
	}
}

func TestOpenCodesPluginFollowsItsVariables(t *testing.T) {
	opts, _ := sandbox(t, agent.OpenCode)
	for _, moved := range [][2]string{{"XDG_CONFIG_HOME", "opencode/plugins"}, {"OPENCODE_CONFIG_DIR", "plugins"}} {
		dir := t.TempDir()
		t.Setenv(moved[0], dir)
		if changes := Install(opts); len(changes) != 1 || changes[0].File != filepath.Join(dir, moved[1], "aforesaid.ts") {
			t.Errorf("with %s, install plans %+v", moved[0], changes)
		}
	}
}

func TestAnExtensionOfTheUsersOwnIsKept(t *testing.T) {
	const theirs = "export default function () {}\n"
	opts, file := sandbox(t, "pi")
	write(t, file, theirs)
	changes := Install(opts)
	if len(changes) != 1 || changes[0].Err == nil {
		t.Fatalf("install plans %+v", changes)
	}
	if apply(t, Uninstall(opts)); read(file) != theirs {
		t.Errorf("uninstall left %q", read(file))
	}
}
