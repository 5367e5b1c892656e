package release

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// install wires the user's agents, and a project.
func (u *user) install() {
	u.t.Helper()
	u.json("install", "--no-service", "--tool-hooks")
	u.json("install", "--no-service", "--project="+u.path("ledger"))
}

// addAgents makes every agent present, some with settings of the user's own.
func (u *user) addAgents() {
	u.write(".claude/settings.json", "{\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}]}\n}\n")
	u.write(".codex/config.toml", "# mine\nmodel = 'mine'\n")
	for _, folder := range []string{".gemini", ".qwen", ".copilot", ".cursor", "ledger"} {
		u.folder(folder)
	}
}

// outsideHome returns the content of the user's other files, and "" for each folder.
func (u *user) outsideHome() map[string]string {
	files := map[string]string{}
	u.must(filepath.WalkDir(u.UserHome, func(path string, entry fs.DirEntry, err error) error {
		switch name := strings.TrimPrefix(path, u.UserHome); {
		case err != nil:
			return err
		case path == u.Home:
			return fs.SkipDir
		case entry.IsDir():
			files[name] = ""
		default:
			files[name] = u.read(name)
		}
		return nil
	}))
	return files
}

// doctor returns how many checks had each result, by their name and agent. It
// exits 1 even after a good install, since Codex has yet to trust the hooks.
func (u *user) doctor() map[finding]int {
	u.t.Helper()
	report := u.decode(u.Run("doctor", "--json").Stdout)
	u.printed.addFields("doctor --json ", report)
	counts := map[finding]int{}
	for _, check := range list(report["checks"]) {
		counts[finding{check["name"], check["agent"], check["result"]}]++
	}
	return counts
}

type finding struct{ name, agent, result any }

func (u *user) wantDoctorAgrees(before map[finding]int) {
	u.t.Helper()
	now := u.doctor()
	for f, count := range before {
		if f.result == "ok" && now[f] < count {
			u.t.Errorf("doctor found %v %d times, and finds it %d times", f, count, now[f])
		}
	}
	for f, count := range now {
		if f.result == "fail" && count > before[f] {
			u.t.Errorf("doctor newly finds %v", f)
		}
	}
}

func checkInstall(t *testing.T, old release) {
	for name, reinstall := range map[string]bool{"as released": false, "installed again": true} {
		t.Run(name, func(t *testing.T) {
			u := old.newUser(t)
			u.addAgents()
			original := u.outsideHome()
			u.install()
			before := u.doctor()

			u.Binaries = u.today
			if reinstall {
				u.json("install", "--no-service")
				if !strings.Contains(u.read(".claude/settings.json"), "PreToolUse") {
					t.Error("the choice of --tool-hooks is lost")
				}
			} else {
				// Until then, doctor rightly says that the daemon is of another build.
				delete(before, finding{"daemon", nil, "ok"})
				before[finding{"daemon", nil, "fail"}] = 1
			}
			u.wantDoctorAgrees(before)
			u.json("uninstall")
			left := u.outsideHome()
			for name, text := range left {
				if was, ok := original[name]; !ok || was != text {
					t.Errorf("uninstall left %s with %.500q", name, text)
				}
			}
			for name := range original {
				if _, ok := left[name]; !ok {
					t.Errorf("uninstall removed %s", name)
				}
			}
		})
	}
}
