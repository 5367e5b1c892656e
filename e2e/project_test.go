package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func (u *user) projects() []rpc.Project {
	u.t.Helper()
	return printed[rpc.ProjectListResult](u, 0, "project", "list").Projects
}

func (u *user) git(dir string, args ...string) {
	u.t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		u.t.Skip("git is not installed")
	}
	cmd := exec.Command(program, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(slices.Clone(u.Env), "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		u.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestWorktreesAndSubfoldersShareRecallAndNamesakesDoNot(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	repo, namesake, tree := u.folder("work/api", false), u.folder("play/api", false), filepath.Join(u.UserHome, "trees", "fix")
	sub := u.folder("work/api/src", false)
	u.git(repo, "init")
	u.git(namesake, "init")
	u.git(repo, "commit", "--allow-empty", "-m", "Begin")
	u.git(repo, "worktree", "add", tree)
	tr := u.teach("in the worktree", tree)
	for _, dir := range []string{repo, sub, namesake} {
		u.say(u.Transcript(world.Claude, dir, dir), "Tidy the imports.")
	}
	check := func(when string) {
		u.sync()
		for dir, want := range map[string]bool{repo: true, sub: true, tree: true, filepath.Join(tree, "src"): true, namesake: false} {
			hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "quokka", Cwd: dir, Scope: "project"}).Hits
			if u.recallsIn(dir) != want || len(hits) > 0 != want {
				t.Errorf("%s, recall in %s should be %v", when, dir, want)
			}
		}
		if list := u.projects(); len(list) != 2 || list[0].Name == list[1].Name {
			t.Errorf("%s, the projects are %+v", when, list)
		}
	}
	check("at first")
	u.git(repo, "worktree", "remove", tree)
	u.say(tr, "One more thing.")
	u.reread(tr)
	check("with the worktree deleted")
}

func TestProjectShowNamesMarkersAndTestsPaths(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.folder("ledger", true)
	u.write("ledger/.aforesaid.toml", "workspace = 'acme'\nproject = 'billing'\n")
	u.write("ledger/web/.aforesaid.toml", "[capture]\nignore_paths = ['private/**', '~/notes/**']\n")
	u.Dir = filepath.Join(u.UserHome, "ledger", "web")
	u.wantIn(u.run(0, "project", "show", ".", "private/a,b.txt", "main.go"), "billing", "acme",
		filepath.FromSlash("~/ledger/.aforesaid.toml"), filepath.FromSlash("~/ledger/web/.aforesaid.toml"), "a,b.txt: ignored", "main.go: no rule")
	shown := printed[rpc.ProjectShowResult](u, 0, "project", "show", "--path", "~/notes/a,b.md", "--path", "../private/a")
	if len(shown.Paths) != 2 || !shown.Paths[0].Ignored || shown.Paths[1].Ignored || shown.Capture != "on" {
		t.Errorf("%+v", shown)
	}
	u.wantIn(u.run(1, "project", "show", ".aforesaid.toml"), "--path")
	if list := u.projects(); len(list) > 0 {
		t.Errorf("looking made %+v", list)
	}
}

func TestProjectsAreFoundByNameIDOrFolderButNotByATypo(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	dir := u.folder("ledger", true)
	u.teach("a", dir)
	id := u.projects()[0].ID
	u.Dir = dir
	u.wantIn(u.run(1, "project", "purge", "legder", "--yes"), "legder")
	u.Dir = u.UserHome
	u.run(2, "project", "move", "ledger")
	u.run(2, "project", "purge")
	u.run(0, "project", "move", "ledger", "--name", "books", "--workspace", "acme", "--yes")

	renamed := filepath.Join(u.UserHome, "accounts")
	u.must(os.Rename(dir, renamed))
	for _, name := range []string{"books", "acme/books", id, dir, "ledger", "./ledger", "~/ledger"} {
		if got := printed[rpc.Erasure](u, 0, "project", "purge", name, "--dry-run"); got.Done || got.Project.ID != id || len(got.IDs) != 31 {
			t.Errorf("%s leads to %+v", name, got.Project)
		}
	}
	u.wantIn(u.run(1, "project", "move", "books", "accounts"), "accounts", "--yes")
	if u.recallsIn(renamed) {
		t.Error("the preview moved it")
	}
	u.run(0, "project", "move", "books", "accounts", "--yes")
	if list := u.projects(); len(list) != 1 || list[0].ID != id || list[0].Root != renamed || !u.recallsIn(renamed) {
		t.Errorf("after the move: %+v", list)
	}
}

func TestAMalformedMarkerHoldsItsProjectUntilMended(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	dir := u.folder("ledger", true)
	u.teach("teacher", dir)
	path := u.write("ledger/.aforesaid.toml", "# rules\n[capture]\nignore_path = ['private/**']\n")
	tr, other := u.claude("held"), u.Transcript(world.Claude, "other", u.folder("shop", true))
	u.must(tr.Append(tr.Prompt("Discuss zqheld"), tr.Command("cat private/a.txt", "zqignored"), tr.Reply("Done.")))
	u.say(other, "Discuss zqother")
	for range 2 {
		u.restart()
		u.sync()
		u.wantKept("zqother")
		u.wantNoTrace("zqheld", "zqignored")
		u.wantIn(u.run(0, "status"), "capture is held", path, "line 3")
	}
	u.wantIn(u.run(0, "project", "show", dir), "held", "line 3")
	if u.recallsIn(dir) {
		t.Error("a held project is given memories")
	}
	type report struct {
		Checks []struct{ Name, Result, Detail, Repair string }
	}
	if checks := printed[report](u, 1, "doctor").Checks; !strings.Contains(fmt.Sprint(checks), "{capture fail capture is held, and will catch up: "+path+", line 3") {
		t.Errorf("doctor found %+v", checks)
	}

	u.write(path, "# rules\n[capture]\nignore_paths = ['private/**']\n")
	u.eventually("capture catches up unasked", func() bool { return len(u.search("zqheld")) == 1 })
	u.wantNoTrace("zqignored")
	if warnings := u.sync().Warnings; len(warnings) > 0 {
		t.Errorf("%q", warnings)
	}
}

// writer is a session that keeps talking. Its exchanges are numbered from zero.
type writer struct {
	*world.Transcript
	written atomic.Int64
}

func (w *writer) word(n int) string { return fmt.Sprintf("zq%sn%04dx", w.ID[:6], n) }

// amidWriters runs change while a session in each folder writes, and returns
// how many exchanges each had finished just before it, and just after.
func (u *user) amidWriters(dirs []string, change func()) (writers []*writer, before, after []int) {
	u.t.Helper()
	var running sync.WaitGroup
	var stop atomic.Bool
	defer running.Wait()
	defer stop.Store(true)
	for i, dir := range dirs {
		w := &writer{Transcript: u.Transcript(world.Shape(i/4), fmt.Sprint("writer ", i), dir)}
		writers = append(writers, w)
		running.Go(func() {
			for n := 0; !stop.Load(); n++ {
				lines := said(w.Transcript, "Discuss "+w.word(n))
				if err := w.Append(lines); err != nil {
					u.t.Error(err)
					return
				}
				w.written.Add(1)
				if n%4 == 0 {
					if _, err := world.Call(u.World, rpc.HookEvent, rpc.Event{Name: rpc.EventStop, Agent: w.Agent(), SessionID: w.ID, TranscriptPath: w.Path, Cwd: dir}); err != nil {
						u.t.Error(err)
					}
				}
				time.Sleep(25 * time.Millisecond)
			}
		})
	}
	counts := func() (written []int) {
		for _, w := range writers {
			written = append(written, int(w.written.Load()))
		}
		return written
	}
	goOn := func() {
		from := slices.Max(counts())
		u.eventually("every session writes more", func() bool { return slices.Min(counts()) > from+5 })
	}
	goOn()
	before = counts()
	change()
	after = counts()
	goOn()
	return writers, before, after
}

// storedOf returns the numbers of a writer's exchanges that are stored, in order.
func (u *user) storedOf(w *writer) (numbers []int) {
	u.t.Helper()
	for n := range int(w.written.Load()) {
		for _, hit := range u.search(w.word(n)) {
			if hit.Kind == "exchange" && strings.Contains(hit.Snippet, w.word(n)) {
				numbers = append(numbers, n)
			}
		}
	}
	if got := u.session(w.ID).Exchanges; got != len(numbers) {
		u.t.Errorf("the session has %d exchanges, but search finds %d", got, len(numbers))
	}
	return numbers
}

func span(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func TestPurgeCutsEightWritingSessionsCleanly(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	doomed, spared := u.folder("ledger", true), u.folder("shop", true)
	writers, before, after := u.amidWriters([]string{doomed, doomed, doomed, spared, doomed, doomed, doomed, spared}, func() {
		u.run(0, "project", "purge", doomed, "--yes")
	})
	u.restart()
	u.sync()
	for i, w := range writers {
		stored, written, cut := u.storedOf(w), int(w.written.Load()), 0
		if w.Cwd == doomed {
			// One exchange may have been under way as the purge returned.
			if cut = written - len(stored); cut < before[i] || cut > after[i]+1 {
				t.Errorf("session %d lost %d exchanges, but the purge ran from %d to %d", i, cut, before[i], after[i])
				continue
			}
			u.wantNoTrace(w.word(0), w.word(cut-1))
		}
		if !slices.Equal(stored, span(cut, written)) {
			t.Errorf("session %d has %v of its %d exchanges", i, stored, written)
		}
	}
}

func TestMoveLosesNothingOfEightWritingSessions(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	from, to, apart := u.folder("old", true), u.folder("new", true), u.folder("shop", true)
	var moved rpc.MoveResult
	writers, _, _ := u.amidWriters([]string{from, from, to, apart, from, from, to, apart}, func() {
		moved = printed[rpc.MoveResult](u, 0, "project", "move", from, to, "--yes")
	})
	u.sync()
	want := map[string]int{}
	for i, w := range writers {
		written := int(w.written.Load())
		if stored := u.storedOf(w); !slices.Equal(stored, span(0, written)) {
			t.Errorf("session %d has %v of its %d exchanges", i, stored, written)
		}
		want[map[string]string{from: to, to: to, apart: apart}[w.Cwd]] += written
		hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: w.word(0), Cwd: to, Scope: "project"}).Hits
		if found := slices.ContainsFunc(hits, func(hit rpc.Hit) bool { return hit.SessionID == w.ID }); found != (w.Cwd != apart) {
			t.Errorf("from the new folder, session %d is found: %v", i, found)
		}
	}
	list := u.projects()
	for _, p := range list {
		if len(list) != 2 || p.Exchanges != want[p.Root] || p.Root == to && (p.ID != moved.Before.ID || p.Sessions != 6) || moved.Merged == nil {
			t.Errorf("after %+v there are %+v, want %v", moved, list, want)
		}
	}
}
