package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const ledgerRemote = "git@example.com:acme/ledger.git"

// clone makes a repository with that remote, or gives an existing one a new remote.
func (u *user) clone(name, address string) string {
	u.t.Helper()
	dir := u.folder(name, true)
	u.write(filepath.Join(dir, ".git", "config"), "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = "+address+"\n")
	return dir
}

// workIn stores a new session in a folder of the user's home, which need not exist.
// With a remote it is a session of Codex, which records that.
func (u *user) workIn(name, remote, prompt string) *world.Transcript {
	u.t.Helper()
	tr := u.Transcript(world.Claude, name+prompt, filepath.Join(u.UserHome, name))
	if remote != "" {
		tr = u.Transcript(world.Codex, name+prompt, tr.Cwd)
		tr.Remote = remote
	}
	u.say(tr, prompt)
	u.sync()
	return tr
}

// wantProjects takes the number of sessions in each project, by its name and folder.
func (u *user) wantProjects(want map[string]int) {
	u.t.Helper()
	got := map[string]int{}
	for _, p := range u.projects() {
		got[p.Name+" in "+filepath.ToSlash(strings.TrimPrefix(p.Root, u.UserHome+string(filepath.Separator)))] += p.Sessions
	}
	if !maps.Equal(got, want) {
		u.t.Errorf("the projects are %v, want %v", got, want)
	}
}

func TestClonesOfOneRemoteAreOneProject(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.teach("first", u.clone("ledger", ledgerRemote))
	second := u.clone("review/copy", "https://ada:zqpassword@Example.com/acme/ledger")
	namesake := u.clone("play/ledger", "git@example.com:other/ledger.git")
	if !u.recallsIn(second) || u.recallsIn(namesake) {
		t.Error("only a clone should have the first one's recall")
	}
	u.workIn("review/copy", "", "Tidy the imports.")
	u.workIn("play/ledger", "", "Tidy the imports.")
	u.workIn(".codex/worktrees/a1/ledger", "https://ada:zqtoken@example.com/acme/ledger.git", "Tidy the imports.")
	u.wantProjects(map[string]int{"ledger in ledger": 3, "play/ledger in play/ledger": 1})
	u.wantNoTrace("zqpassword", "zqtoken")

	fresh := withDaemon(t)
	fresh.imports(u.export())
	fresh.askers = u.askers // the archive says what those were given
	if !fresh.recallsIn(fresh.clone("elsewhere", ledgerRemote)) {
		t.Error("after an import, a clone on another machine has no recall")
	}
}

func TestClonesThatGitMakesOfALocalRepositoryAreOneProject(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.git(u.folder("ledger", false), "init")
	u.git(u.UserHome, "clone", "ledger", "second")
	u.teach("first", u.project())
	u.workIn("second", "", "Tidy the imports.")
	u.wantProjects(map[string]int{"ledger in ledger": 2})
}

func TestWorktreesDeletedBeforeTheFirstImportJoinTheirRepository(t *testing.T) {
	t.Parallel()
	sessions := [][2]string{
		{"ledger", ""}, {".codex/worktrees/a1/ledger/src", ledgerRemote}, {".codex/worktrees/b2/ledger", ledgerRemote},
		{"ledger.worktrees/tax", ""}, {"ledger-worktrees/vat", ""}, {"ledger/.worktrees/7", ""}, {"ledger-fix/src", ""},
		{"gone", ""}, {"gone/.worktrees/1", ""}, {"gone/.claude/worktrees/2/src", ""},
		{".worktrees/loose", ""}, {"ledger-old", ""},
	}
	for _, order := range []string{"repository first", "repository last"} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			u := withDaemon(t)
			u.clone("ledger", ledgerRemote)
			u.write("ledger/.git/worktrees/ledger-fix/gitdir", filepath.Join(u.UserHome, "ledger-fix", ".git")+"\n")
			sessions := slices.Clone(sessions)
			if order == "repository last" {
				slices.Reverse(sessions)
				sessions = append([][2]string{{".codex/worktrees/c3/ledger", ledgerRemote}}, sessions...)
			} else {
				sessions = append(sessions, [2]string{".codex/worktrees/c3/ledger", ledgerRemote})
			}
			for _, s := range sessions {
				u.workIn(s[0], s[1], "Tidy the imports.")
			}
			u.wantProjects(map[string]int{"ledger in ledger": 8, "gone in gone": 3, "loose in .worktrees/loose": 1, "ledger-old in ledger-old": 1})
		})
	}
}

func TestADeletedWorktreeIsUnderTheRulesOfItsRepository(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.must(u.Configure("exclude = ['~/excluded']\n"))
	u.must(u.Start())
	for _, name := range []string{"excluded", "disabled", "paused", "named"} {
		u.clone(name, "git@example.com:acme/"+name)
	}
	u.write("disabled/.aforesaid.toml", "enabled = false\n")
	u.write("named/.aforesaid.toml", "workspace = 'acme'\nproject = 'billing'\n[capture]\nignore_paths = ['private']\n")
	u.run(0, "pause", "--project="+filepath.Join(u.UserHome, "paused"))
	u.workIn(".codex/worktrees/early/named", "git@example.com:acme/named", "Discuss zqearly")
	for _, name := range []string{"excluded", "disabled", "paused", "named"} {
		u.workIn(name, "", "Tidy the imports.")
		u.workIn(name+".worktrees/a", "", "Discuss zq"+name)
		tr := u.workIn(".codex/worktrees/a/"+name, "git@example.com:acme/"+name, "Discuss zq"+name)
		u.must(tr.Append(tr.Command("cat private/keys", "zqignored")))
	}
	u.sync()
	u.wantKept("zqearly", "zqnamed")
	u.wantNoTrace("zqexcluded", "zqdisabled", "zqpaused", "zqignored")
	u.wantProjects(map[string]int{"billing in named": 4})
}

func TestClonesThatMarkersNameApartStayApart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	markers := []string{"project = 'billing'", "", "project = 'payroll'", "workspace = 'acme'", ""}
	for i, marker := range markers {
		name := fmt.Sprint("clone", i)
		u.write(filepath.Join(u.clone(name, ledgerRemote), ".aforesaid.toml"), marker)
		u.workIn(name, "", "Tidy the imports.")
	}
	u.upgradeProjects()
	u.wantProjects(map[string]int{"billing in clone0": 1, "clone1 in clone1": 2, "payroll in clone2": 1, "clone3 in clone3": 1})

	u.write("clone4/.aforesaid.toml", "workspace = 'home'")
	u.workIn("clone4", "", "Sort the imports.")
	if list := u.projects(); len(list) != 5 {
		t.Errorf("a marker did not take a clone out of its project: %+v", list)
	}
}

func TestAFolderUsedForAnotherRepositoryDoesNotJoinTheTwo(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for i, step := range [][2]string{
		{"ledger", ledgerRemote}, {"shop", "git@example.com:acme/shop"},
		{"scratch", ledgerRemote}, {"scratch", "git@example.com:acme/shop"},
		{"ledger", "git@example.com:newowner/ledger"}, {"moved", "git@example.com:newowner/ledger"},
		{"ledger", "git@example.com:acme/shop"},
	} {
		u.clone(step[0], step[1])
		u.workIn(step[0], "", fmt.Sprint("Take step ", i))
	}
	u.wantProjects(map[string]int{"ledger in ledger": 5, "shop in shop": 2})
}

// upgradeProjects restarts the daemon as if its projects had been stored by format 2.
func (u *user) upgradeProjects() {
	u.t.Helper()
	u.queryDatabase("UPDATE meta SET value = 0 WHERE key = 'projects_joined' RETURNING key")
	u.must(u.Start())
	u.sync()
}

func TestJoiningStoredProjectsKeepsPausesPurgesAndExclusions(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	names := []string{"ledger", "purged", "paused", "excluded"}
	var transcripts []*world.Transcript
	for _, name := range names {
		u.folder(name, true)
		transcripts = append(transcripts, u.workIn(name, "", "Discuss zqold"+name))
	}
	u.run(0, "project", "purge", "purged", "--yes")
	u.run(0, "pause", "--project=paused")
	u.must(u.Configure("exclude = ['~/excluded']\n"))
	for _, name := range names {
		u.clone(name, ledgerRemote)
	}
	u.upgradeProjects()
	u.wantProjects(map[string]int{"ledger in ledger": 3})
	if pauses := u.sync().Pauses; len(pauses) != 1 || pauses[0].Project != "ledger" {
		t.Errorf("the pauses are %+v", pauses)
	}

	u.workIn("paused", "", "Discuss zqduring")
	fresh := u.Transcript(world.Claude, "fresh", u.clone("fresh", ledgerRemote))
	u.must(u.Stop())
	u.spool(fresh, object{"transcript_path": "", "last_assistant_message": "About zqspooled."})
	if paths, err := u.FilesContaining("zqspooled"); len(paths) > 0 || err != nil {
		t.Errorf("a new clone's reply was spooled during the pause: %v (%v)", paths, err)
	}
	u.must(u.Start())
	u.run(0, "resume", "--project=ledger")

	unread := u.Transcript(world.Claude, "unread", transcripts[1].Cwd)
	u.must(unread.Append(unread.Exchange("Discuss zqbeforepurge", "Done.")))
	u.workIn("excluded", "", "Discuss zqkeptout")
	u.workIn("purged", "", "Discuss zqafter")
	u.reread(transcripts[:2]...)
	u.wantKept("zqoldledger", "zqoldpaused", "zqafter")
	u.wantNoTrace("zqoldpurged", "zqduring", "zqbeforepurge", "zqkeptout")
}

func TestChangingIntoANestedRepositoryKeepsTheSessionsProject(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.teach("teacher", u.folder("ledger", true))
	nested, named := u.folder("ledger/vendor/theme", true), u.folder("ledger/vendor/fonts", true)
	u.write(filepath.Join(named, ".aforesaid.toml"), "project = 'fonts'\n")
	u.must(os.Mkdir(filepath.Join(u.project(), "src"), 0o700))
	tr := u.workIn("ledger/src", "", "Update the theme.")
	tr.Cwd = nested
	u.say(tr, "Discuss zqnested")
	u.sync()
	if got := u.tell(rpc.Event{Name: rpc.EventPrompt, Cwd: nested, Prompt: brokerQuestion}, tr).Context; !strings.Contains(got, "wombat") {
		t.Errorf("after the change of folder, the session is given %q", got)
	}
	if u.recallsIn(nested) {
		t.Error("a session that begins in the nested repository has the outer one's recall")
	}
	tr.Cwd = named
	u.say(tr, "Discuss zqnamed")

	// A session that begins above its repositories belongs to none of them.
	above := u.workIn(".", "", "Look around.")
	above.Cwd = u.project()
	u.say(above, "Discuss zqentered")
	u.sync()
	for word, want := range map[string]string{"zqnested": "ledger", "zqnamed": "fonts", "zqentered": "ledger"} {
		if got := u.only(word).Project; got != want {
			t.Errorf("%s is in %s, want %s", word, got, want)
		}
	}
}
