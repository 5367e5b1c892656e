package remotes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestWorkOnOneMachineIsRecalledOnAnother(t *testing.T) {
	onEachStorage(t, func(t *testing.T, p *place) {
		laptop := newMachine(t, "laptop")
		tr := laptop.session("work")
		must(t, tr.Append(tr.Prompt("Why does the quince exporter time out on large invoices?"), tr.Edit(filepath.Join(laptop.project, "export.go"), "batch"),
			tr.Reply("The quince exporter held one transaction for all rows. It now commits every 500 invoices.")))
		laptop.run("rule", "add", "Never push to main.")
		laptop.want(laptop.add("home", p), 0, "Made the key")

		desktop := p.fleet("desktop")[0]
		if hit := desktop.only("quince"); hit.Machine != "laptop" || hit.Project != "ledger" || hit.ID != laptop.only("quince").ID {
			t.Errorf("it arrived as %+v", hit)
		}
		wantIn(t, desktop.hook("SessionStart", ""), "on the machine laptop", "Never push to main.", "export.go")
		wantIn(t, desktop.hook("UserPromptSubmit", "Why did the quince exporter time out on large invoices?"), "commits every 500")
		desktop.say("Rename the medlar table.", "Done.")
		sync(desktop, laptop)
		wantEqual(laptop, desktop)
		for _, m := range []*machine{laptop, desktop} {
			if projects := call(m, rpc.ProjectList, rpc.Empty{}).Projects; len(projects) != 1 || projects[0].Root != m.project {
				t.Errorf("%s has the projects %+v", m.name, projects)
			}
		}
		for _, file := range p.files() {
			content, err := p.Get(t.Context(), file.Name)
			must(t, err)
			if seen := file.Name + string(content); slices.ContainsFunc([]string{"quince", "ledger", "laptop", "example.com"}, func(word string) bool { return strings.Contains(seen, word) }) {
				t.Errorf("the storage can read %s", file.Name)
			}
		}
		before := p.files()
		if sync(laptop, desktop, laptop); !slices.Equal(p.files(), before) {
			t.Errorf("idle machines changed the remote from %v to %v", before, p.files())
		}
	})
}

func TestTheDaemonsSyncUnasked(t *testing.T) {
	t.Parallel()
	machines := newFolder(t).fleet("laptop", "desktop")
	machines[0].say("Why does the quince job stall?", "It waits for a lock.")
	if !world.Eventually(func() bool { return len(machines[1].search("quince")) == 1 }) {
		t.Error("it never arrived")
	}
}

func TestALaterVersionReplacesAnEarlierOne(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	tr := laptop.session("work")
	must(t, tr.Append(tr.Exchange("Start the quince job.", "Started.")))
	rewind := tr.Mark()
	must(t, tr.Append(tr.Prompt("Now try the medlar job.")))
	sync(laptop, desktop)
	must(t, tr.Append(tr.Command("make medlar", "ok"), tr.Reply("It ran.")))
	sync(laptop, desktop)
	wantEqual(laptop, desktop)
	rewind()
	must(t, tr.Append(tr.Exchange("Try the sloe job instead.", "It ran too.")))

	// A session that hooks told of gives way to its transcript.
	late := laptop.session("late")
	for _, event := range []rpc.Event{{Name: rpc.EventPrompt, Prompt: "Tune the damson cache."}, {Name: rpc.EventStop, Reply: "Tuned."}} {
		event.Agent, event.SessionID, event.Cwd, event.Time = "generic", late.ID, laptop.project, time.Now()
		call(laptop, rpc.HookEvent, event)
	}
	sync(laptop, desktop)
	fromHooks := desktop.only("damson").ID
	late.Clock = time.Now().UTC()
	must(t, late.Append(late.Exchange("Tune the damson cache.", "Tuned.")))
	sync(laptop, desktop)
	if !desktop.only("medlar").Undone || desktop.only("damson").ID == fromHooks {
		t.Error("the rewind or the transcript did not arrive")
	}
	// The first exchange is sent last now, and a new machine must still put it first.
	desktop.run("forget", desktop.only("damson").ID, "--yes")
	sync(desktop, laptop)
	container := p.fleet("container")[0]
	wantEqual(laptop, desktop, container)
	p.wantNowhere("damson", laptop, desktop, container)
}

func TestNotesEditedOnBothSidesKeepBothVersions(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	edited, revised := laptop.note("The cache holds quince entries.").ID, laptop.note("Deploys go out on Monday.").ID
	sync(laptop, desktop)
	desktop.edit(edited, "kind:", "mine: kept\nkind:")
	laptop.edit(edited, "quince", "medlar")
	sync(laptop, desktop)
	file, err := os.ReadFile(desktop.only("cache").Path)
	must(t, err)
	wantIn(t, string(file), "mine: kept", "medlar")

	p.setDown(true)
	laptop.edit(edited, "medlar", "sloe")
	desktop.edit(edited, "medlar", "damson")
	later := time.Now().Add(time.Second)
	must(t, os.Chtimes(desktop.get(edited).Path, later, later))
	call(laptop, rpc.MemoryRemember, rpc.RememberParams{Text: "Deploys go out on Tuesday.", Supersedes: revised})
	call(desktop, rpc.MemoryRemember, rpc.RememberParams{Text: "Deploys go out on Friday.", Supersedes: revised})
	p.setDown(false)
	sync(laptop, desktop, laptop, desktop)
	machines = append(machines, p.fleet("container")...)
	wantEqual(machines...)
	for word, wantCurrent := range map[string]bool{"sloe": false, "damson": true, "Monday": false, "Tuesday": false, "Friday": true} {
		if isCurrent := laptop.only(word).Note.SupersededBy == ""; isCurrent != wantCurrent {
			t.Errorf("the version with %q is current: %v", word, isCurrent)
		}
	}
}

func TestMutesTravelAndPausesStay(t *testing.T) {
	t.Parallel()
	machines := newFolder(t).fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	desktop.run("pause")
	tr := laptop.session("work")
	tr.Clock = time.Now().UTC()
	must(t, tr.Append(tr.Exchange("Why does the quince job stall?", "It waits for a lock.")))
	sync(laptop, desktop, laptop)
	id := desktop.only("quince").ID
	if pauses := call(laptop, rpc.Status, rpc.Empty{}).Pauses; len(pauses) > 0 {
		t.Errorf("the pause travelled: %v", pauses)
	}
	desktop.run("mute", id)
	if sync(desktop, laptop); !laptop.get(id).Muted {
		t.Error("the mute did not travel")
	}
	laptop.run("unmute", id)
	if sync(laptop, desktop, laptop); desktop.get(id).Muted || laptop.get(id).Muted {
		t.Error("the end of the mute did not travel")
	}
}

func TestAForgetReachesTheRemoteWhileItsAuthorIsAway(t *testing.T) {
	onEachStorage(t, func(t *testing.T, p *place) {
		machines := p.fleet("laptop", "desktop")
		laptop, desktop := machines[0], machines[1]
		secret := laptop.say("The quince password is in the drawer.", "Noted.")
		laptop.say("Rename the medlar table.", "Done.")
		note := laptop.note("Ask about the damson contract.").ID
		sync(laptop, desktop)
		must(t, laptop.Stop())
		must(t, secret.Append(secret.Exchange("And the quince key is under the mat.", "Noted too.")))

		desktop.run("forget", "--session", secret.ID, "--yes")
		desktop.run("forget", note, "--yes")
		sync(desktop)
		container := p.fleet("container")[0]
		container.only("medlar")
		p.wantNowhere("quince", desktop, container)

		must(t, laptop.Start())
		sync(laptop, desktop, container)
		wantEqual(laptop, desktop, container)
		p.wantNowhere("quince", laptop, desktop, container)
		p.wantNowhere("damson", laptop, desktop, container)
	})
}

func TestAFolderThatBringsBackADeletedSegmentBringsBackNoText(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	machines[0].say("The quince password is in the drawer.", "Noted.")
	sync(machines...)
	name := p.holding("quince")[0]
	old, err := p.Get(t.Context(), name)
	must(t, err)
	machines[0].run("forget", machines[0].only("quince").ID, "--yes")
	sync(machines...)
	must(t, p.Put(t.Context(), name, old))
	sync(machines[1], machines[0])
	p.wantNowhere("quince", machines...)
}

func TestAPurgeTravelsByTheGitRemoteAndSparesAnotherProjectAtTheSamePath(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "container")
	laptop, container := machines[0], machines[1]
	work := func(m *machine, dir, prompt string) {
		tr := m.Transcript(world.Claude, prompt, dir)
		must(t, tr.Append(tr.Exchange(prompt, "Done.")))
		call(m, rpc.IngestSync, rpc.Empty{})
	}
	// Each sees another repository there.
	workspace := filepath.Join(laptop.UserHome, "workspace")
	work(laptop, laptop.clone(workspace, "hazelnut"), "Rename the quince table.")
	work(container, container.clone(workspace, "billing"), "Rename the medlar table.")
	work(container, container.clone("elsewhere", "hazelnut"), "Rename the damson table.")
	sync(laptop, container, laptop)
	if quince := container.only("quince"); quince.ProjectID != container.only("damson").ProjectID || quince.ProjectID == container.only("medlar").ProjectID {
		t.Errorf("the projects are %+v", call(container, rpc.ProjectList, rpc.Empty{}))
	}
	work(container, filepath.Join(container.UserHome, "elsewhere"), "Rename the sloe table.")
	laptop.run("project", "purge", laptop.only("quince").ProjectID, "--yes")
	sync(laptop, container, laptop)
	for _, word := range []string{"quince", "damson", "sloe"} {
		p.wantNowhere(word, laptop, container)
	}
	p.wantNowhere("hazelnut")
	laptop.only("medlar")
	container.only("medlar")
}

func TestWhatIsSwitchedOffNeitherLeavesNorArrives(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	laptop := newMachine(t, "laptop")
	laptop.say("Rename the quince table.", "Done.")
	tr := laptop.Transcript(world.Claude, "private", laptop.clone("private", "private"))
	must(t, tr.Append(tr.Exchange("Rename the medlar table.", "Done.")))
	laptop.run("sync")
	must(t, laptop.Configure("exclude = ['~/private']"))
	laptop.want(laptop.add("home", p), 0)
	p.wantNowhere("medlar")

	desktop := newMachine(t, "desktop")
	desktop.say("Rename the sloe table.", "Done.")
	must(t, world.WriteFile(filepath.Join(desktop.project, ".aforesaid.toml"), []byte("enabled = false\n")))
	desktop.want(desktop.add("home", p), 0)
	desktop.wantNone("quince")
}

func TestCompactionKeepsTheRemoteInProportion(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	laptop := p.fleet("laptop")[0]
	tr := laptop.session("work")
	must(t, tr.Append(tr.Prompt("Run the quince jobs.")))
	for i := range 40 {
		must(t, tr.Append(tr.Command(fmt.Sprint("make job", i), fmt.Sprint("finished ", i))))
		call(laptop, rpc.RemoteSync, rpc.RemoteSyncParams{})
	}
	if files, copies := p.files(), p.holding("quince"); len(files) > 10 || len(copies) > 10 {
		t.Errorf("40 syncs left %d segments, and %d copies of the exchange", len(files), len(copies))
	}
	wantEqual(laptop, p.fleet("desktop")[0])
}

func TestWorkPassesFromOneRemoteToAnotherAndToANewKey(t *testing.T) {
	t.Parallel()
	first, second := newFolder(t), newFolder(t)
	machines := first.fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	laptop.say("Rename the quince table.", "Done.")
	laptop.note("The cache holds medlar entries.")
	sync(laptop)
	desktop.want(desktop.add("second", second), 0)
	container := second.fleet("container")[0]
	container.say("Rename the sloe table.", "Done.")
	sync(container, desktop, laptop, container)
	wantEqual(laptop, desktop, container)
	if machine := container.only("quince").Machine; machine != "laptop" {
		t.Errorf("it is said to be from %q", machine)
	}
	container.run("forget", container.only("quince").ID, "--yes")
	sync(container, desktop, laptop)
	first.wantNowhere("quince", laptop, desktop, container)
	second.wantNowhere("quince")

	before := first.files()
	laptop.want(laptop.Run("remote", "remove", "home"), 0, "Removed home")
	laptop.say("Rename the damson table.", "Done.")
	if laptop.want(laptop.Run("remote", "sync"), 0, "nothing leaves this machine"); !slices.Equal(first.files(), before) {
		t.Error("a remote that was removed has changed")
	}
	laptop.want(laptop.add("home", first), 0)
	if copies := first.holding("sloe"); len(copies) != 1 || len(first.holding("damson")) != 1 {
		t.Errorf("adding it again left the copies %v", copies)
	}
}

func TestEachMachineKeepsItsOwnFilesDocument(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	ingest := func(m *machine, text string) {
		must(t, world.WriteFile(filepath.Join(m.project, "guide.md"), []byte(text)))
		m.run("ingest", "guide.md")
		sync(m, laptop, desktop)
	}
	ingest(laptop, "Restart the quince queue.")
	ingest(desktop, "Restart the medlar queue.")
	ingest(laptop, "Restart the damson queue first.")
	for _, m := range machines {
		m.wantNone("quince")
		m.only("medlar")
		m.only("damson")
	}
	desktop.run("forget", desktop.only("damson").ID, "--yes")
	sync(desktop, laptop)
	must(t, world.WriteFile(filepath.Join(laptop.project, "guide.md"), []byte("Restart the damson queue last.")))
	laptop.Run("ingest", "guide.md")
	sync(laptop, desktop)
	p.wantNowhere("damson", laptop, desktop)
}

func TestANoteWhoseFileWasDeletedStaysElsewhereUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	note := machines[0].note("The cache holds quince entries.")
	sync(machines...)
	must(t, os.Remove(note.Path))
	sync(machines...)
	machines[0].wantNone("quince")
	machines[1].only("quince")
	machines[0].want(machines[0].Run("forget", note.ID, "--yes"), 0, "reaches your remotes")
	sync(machines...)
	p.wantNowhere("quince", machines...)
}

func TestCheckpointsAndSummariesTravelAndGoWithTheirExchange(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	laptop.saveWith("Why does the quince job stall?", "We found that the medlar lock is held too long.")
	sync(laptop, desktop)
	wantEqual(laptop, desktop)
	if hit := desktop.only("medlar"); hit.Note == nil || hit.Note.Kind != "diary" {
		t.Errorf("the summary arrived as %+v", hit)
	}
	desktop.run("forget", "--query", "quince", "--yes")
	sync(desktop, laptop)
	p.wantNowhere("quince", machines...)
	p.wantNowhere("medlar", machines...)
}
