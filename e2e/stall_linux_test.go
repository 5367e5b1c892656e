package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// block makes every other process wait when it opens the file, as a consent dialog does on macOS.
func (u *user) block(path string) (release func()) {
	u.t.Helper()
	file, err := os.Open(path)
	u.must(err)
	release = func() { _ = file.Close() }
	u.t.Cleanup(release)
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		u.t.Skipf("this file system gives no leases: %v", err)
	}
	return release
}

func (u *user) namesStalled(dir string) bool {
	return slices.ContainsFunc(call(u, rpc.Status, rpc.Empty{}).Warnings, func(line string) bool { return strings.Contains(line, dir+" does not answer") })
}

func TestAStalledFolderStopsNoOtherAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, file := range []string{".aforesaid.toml", ".git/config", ".git/HEAD", "AGENTS.md", "docs/plan.md"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			u := withDaemon(t)
			stuck, free := u.folder("stuck", true), u.folder("free", true)
			for _, name := range []string{"a", "b", "c"} {
				u.say(u.Transcript(world.Claude, name, stuck), "Always run the zqearlier linter before you commit.")
			}
			u.sync()
			path := u.write(filepath.Join("stuck", file), "# zqblocked\n")
			release := u.block(path)
			stalled := stuck
			if file == "docs/plan.md" {
				stalled = filepath.Dir(path)
				u.must(u.Configure("ingest_dirs = ['~/stuck/docs']\n"))
			}

			// There are more of these than the database has connections.
			var waiting sync.WaitGroup
			for range 8 {
				waiting.Go(func() {
					_, _ = world.Call(u.World, rpc.HookEvent, rpc.Event{Name: rpc.EventSessionStart, Agent: "claude", SessionID: "new", Cwd: stuck})
					_, _ = world.Call(u.World, rpc.RuleSuggest, rpc.RuleParams{Cwd: stuck})
				})
			}
			u.sync()
			waiting.Wait()
			u.eventually("status names the folder", func() bool { return u.namesStalled(stalled) })

			u.say(u.Transcript(world.Claude, "waits", stuck), "Discuss zqwaits")
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventPrompt, Agent: "generic", SessionID: "hooks", Cwd: stuck, Prompt: "Discuss zqhooked"})
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventStop, Agent: "generic", SessionID: "hooks", Cwd: stuck, Reply: "Done."})
			u.say(u.Transcript(world.Claude, "goes on", free), "Discuss zqgoeson")
			call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "A zqnoted fact.", Cwd: free})
			u.sync()
			u.wantKept("zqgoeson", "zqnoted")
			if hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "zqearlier", Cwd: stuck, Scope: "project"}).Hits; len(hits) == 0 {
				t.Error("the stalled project's history is not found")
			}
			if stalled == stuck {
				u.wantNoHits("zqwaits")
				u.wantNoHits("zqhooked")
			}
			if !u.namesStalled(stalled) {
				t.Fatal("the others went on only once the system had broken the lease")
			}

			release()
			u.eventually("it catches up unasked", func() bool {
				return len(u.search("zqwaits")) == 1 && len(u.search("zqhooked")) == 1 && (stalled == stuck || len(u.search("zqblocked")) == 1)
			})
			if u.namesStalled(stalled) {
				t.Error("status still names the folder")
			}
		})
	}
}

func TestARuleInAStalledFolderHolds(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	release := u.block(u.write("ledger/.aforesaid.toml", "enabled = false"))
	u.say(u.claude("a"), "Discuss zqdisabled")
	u.sync()
	if !u.namesStalled(u.project()) {
		t.Error("status does not name the folder")
	}
	u.restart() // a look that never returns does not hold up a stop
	release()
	u.eventually("the folder answers", func() bool { u.sync(); return !u.namesStalled(u.project()) })
	u.wantNoTrace("zqdisabled")
}

func TestAHookIsSpooledWithoutItsTextWhileItsFolderIsStalled(t *testing.T) {
	u := withDaemon(t)
	u.must(u.Stop())
	release := u.block(u.write("ledger/.aforesaid.toml", "# no rules"))
	tr := u.elsewhere("a", 3)
	u.sendUntil(tr.Payload("Stop", nil), "a stop is spooled", func() bool { return u.counts().Spooled > 0 })
	before := u.counts().Spooled
	stop := object{"hook_event_name": "Stop", "session_id": "b", "cwd": tr.Cwd, "last_assistant_message": "zqunruled"}
	u.eventually("a stop with no transcript is spooled", func() bool { u.hook("generic", stop); return u.counts().Spooled > before })
	if paths, err := u.FilesContaining("zqunruled"); err != nil || len(paths) > 0 {
		t.Errorf("the reply is in %v (%v)", paths, err)
	}
	release()
	u.must(u.Start())
	u.wantHumans(tr, 3)
}
