//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

// outputIn runs a tool that must succeed. A nil env is the test's own.
func (u *user) outputIn(dir string, env []string, tool string, args ...string) string {
	u.t.Helper()
	cmd := exec.Command(tool, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	out, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%s %v: %v\n%s%s", tool, args, err, out, &stderr)
	}
	return string(out)
}

// wantInstallToOutlive installs from dir, deletes it, and then searches and
// recalls with what the install left.
func (u *user) wantInstallToOutlive(dir string, install func()) {
	u.t.Helper()
	tr := u.claude("before the install")
	u.must(tr.Append(exchanges(tr, 1, 12), tr.Exchange("Which port does the zanzibar gateway listen on?", "The zanzibar gateway listens on port 7431.")))
	install()
	u.must(os.RemoveAll(dir))
	bin := filepath.Join(u.UserHome, ".local", "bin")
	u.CLI, u.Hook = filepath.Join(bin, "aforesaid"), filepath.Join(bin, "aforesaid-hook")
	u.serviceSays("restart", "Started")
	if result := u.Run("search", "zanzibar"); !strings.Contains(result.Stdout, "7431") {
		u.t.Errorf("search: %s", result)
	}
	if settings, err := os.ReadFile(filepath.Join(u.UserHome, ".claude", "settings.json")); !strings.Contains(string(settings), u.Hook) {
		u.t.Errorf("the hooks do not name %s: %v\n%s", u.Hook, err, settings)
	}
	if got := u.recall("Which port does the zanzibar gateway listen on?").Specific.Context; !strings.Contains(got, "7431") {
		u.t.Errorf("the hook recalled %q", got)
	}
}

// The programs lie side by side, as in an archive, and are linked with the
// release configuration's own flags.
func TestInstallFromAReleaseBuild(t *testing.T) {
	u, unpacked := newUser(t), t.TempDir()
	config, err := os.ReadFile(filepath.Join(testenv.Checkout(), ".goreleaser.yaml"))
	u.must(err)
	flags := regexp.MustCompile(`ldflags: \["(.*)"\]`).FindStringSubmatch(string(config))
	if flags == nil {
		t.Fatal(".goreleaser.yaml has no ldflags")
	}
	u.outputIn(testenv.Checkout(), nil, "go", "build", "-buildvcs=false", "-ldflags", strings.ReplaceAll(flags[1], "{{ .Version }}", "7.8.9"), "-o", unpacked, "./cmd/...")
	u.wantInstallToOutlive(unpacked, func() { u.outputIn(unpacked, u.Env, "./aforesaid", "install") })
	if got := u.Run("--version").Stdout; got != "aforesaid 7.8.9\n" {
		t.Errorf("--version printed %q", got)
	}
}

// This tests the last commit, so it notices a file that was never added.
func TestInstallFromAClone(t *testing.T) {
	if _, err := os.Stat(filepath.Join(testenv.Checkout(), ".git")); err != nil {
		t.Skip("the source is not a git checkout")
	}
	u, clone := newUser(t), t.TempDir()
	u.outputIn(clone, nil, "git", "clone", "--quiet", "--depth=1", "file://"+testenv.Checkout(), ".")
	var tools map[string]string
	u.must(json.Unmarshal([]byte(u.outputIn(testenv.Checkout(), nil, "go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE")), &tools))
	goDir := filepath.Join(tools["GOROOT"], "bin")
	env := append([]string{"GOCACHE=" + tools["GOCACHE"], "GOMODCACHE=" + tools["GOMODCACHE"], "GOPROXY=off", "XDG_CONFIG_HOME=" + t.TempDir()}, u.Env...)
	env = append(env, "PATH="+goDir)
	u.wantInstallToOutlive(clone, func() { u.outputIn(clone, env, filepath.Join(goDir, "go"), "run", "./cmd/aforesaid", "install") })
}
