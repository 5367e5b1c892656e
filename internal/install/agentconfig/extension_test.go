package agentconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/base/paths"
)

func TestPiGetsAnExtensionThatIsReadBackUpdatedAndRemoved(t *testing.T) {
	opts, file := sandbox(t, "pi")
	opts.Home = paths.Home(filepath.Join(t.TempDir(), "it's $1 `x` };"))
	apply(t, Install(opts))
	current := read(file)
	report := inspect(opts.Home, file)
	if len(report.Hooks) != 4 || len(report.Missing) > 0 || report.Hooks[0].Stub != opts.Stub || report.Hooks[0].Home != opts.Home.String() {
		t.Errorf("read back %+v", report.Hooks)
	}
	write(t, file, strings.Replace(current, "tool_result", "older", 1))
	if apply(t, Install(opts)); read(file) != current {
		t.Errorf("not brought up to date: %s", read(file))
	}
	apply(t, Uninstall(opts))
	if _, err := os.Stat(filepath.Dir(file)); err == nil {
		t.Errorf("uninstall left %q", read(file))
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
