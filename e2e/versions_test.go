package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// wantChains checks that the stored notes are just these chains, each oldest first.
func (u *user) wantChains(after string, chains ...[]rpc.RememberResult) {
	u.t.Helper()
	stored := map[string]rpc.Note{}
	for _, hit := range call(u, rpc.MemorySearch, rpc.SearchParams{Kind: "note", K: 100}).Hits {
		stored[hit.ID] = *hit.Note
	}
	if want := len(slices.Concat(chains...)); len(stored) != want {
		u.t.Fatalf("after %s, %d notes are stored, and not %d", after, len(stored), want)
	}
	for _, chain := range chains {
		padded := slices.Concat([]rpc.RememberResult{{}}, chain, []rpc.RememberResult{{}})
		for i, version := range chain {
			if got := stored[version.ID]; got.Supersedes != padded[i].ID || got.SupersededBy != padded[i+2].ID {
				u.t.Fatalf("after %s, version %d of %d is %+v in %+v", after, i+1, len(chain), got, chain)
			}
		}
	}
}

// reviseAtOnce supersedes each of the versions from a client of its own, and returns the chain that results.
func (u *user) reviseAtOnce(chain []rpc.RememberResult, versions ...rpc.RememberResult) []rpc.RememberResult {
	u.t.Helper()
	written, errs := make([]rpc.RememberResult, len(versions)), make([]error, len(versions))
	var clients sync.WaitGroup
	for i, version := range versions {
		clients.Go(func() {
			written[i], errs[i] = world.Call(u.World, rpc.MemoryRemember, rpc.RememberParams{Text: "A revision.", Supersedes: version.ID})
		})
	}
	clients.Wait()
	for _, err := range errs {
		u.must(err)
		next := slices.IndexFunc(written, func(r rpc.RememberResult) bool { return r.Supersedes == chain[len(chain)-1].ID })
		if next < 0 {
			u.t.Fatalf("none of %+v follows %+v", written, chain)
		}
		chain = append(chain, written[next])
	}
	return chain
}

func TestVersionsFormOneChainWhateverHappens(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			u, random := withDaemon(t), rand.New(rand.NewPCG(seed, 0))
			chains := [][]rpc.RememberResult{{u.note("The first.")}, {u.note("The second.")}}
			for step := range 30 {
				chain := &chains[random.IntN(len(chains))]
				at := random.IntN(len(*chain))
				picked, other := (*chain)[at], (*chain)[random.IntN(len(*chain))]
				actions := []string{"revise", "revise at once", "edit", "forget", "forget", "delete", "delete", "lose the database"}
				if len(*chain) < 3 {
					actions = actions[:2]
				}
				action := actions[random.IntN(len(actions))]
				switch action {
				case "revise":
					*chain = u.reviseAtOnce(*chain, picked)
				case "revise at once":
					*chain = u.reviseAtOnce(*chain, picked, picked, other)
				case "edit":
					u.write(picked.Path, u.fileText(picked.Path)+"More.\n")
				case "forget":
					revived := call(u, rpc.MemoryForget, rpc.ForgetParams{IDs: []string{picked.ID}, Confirm: true}).Revived
					if isCurrent := at == len(*chain)-1; isCurrent != (len(revived) == 1) || isCurrent && revived[0].ID != (*chain)[at-1].ID {
						t.Fatalf("forgetting version %d of %d revived %+v", at+1, len(*chain), revived)
					}
					*chain = slices.Delete(*chain, at, at+1)
				case "delete":
					u.must(os.Remove(picked.Path))
					*chain = slices.Delete(*chain, at, at+1)
				case "lose the database":
					u.must(u.Stop())
					for _, name := range []string{"memory.db", "memory.db-wal", "memory.db-shm", "index"} {
						u.must(os.RemoveAll(filepath.Join(u.Home, name)))
					}
					u.must(u.Start())
				}
				u.sync()
				u.wantChains(fmt.Sprintf("step %d (%s)", step, action), chains...)
			}
			elsewhere := withDaemon(t)
			elsewhere.imports(u.export())
			elsewhere.sync()
			elsewhere.wantChains("an import", chains...)
		})
	}
}

func TestHandwrittenVersionsFormOneChain(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	written := func(name, created, supersedes string) rpc.RememberResult {
		path := u.vaultPath(name + ".md")
		u.write(path, fmt.Sprintf("---\ncreated: %s\nsupersedes: %q\n---\nIt says zq%s.", created, supersedes, name))
		u.sync()
		return rpc.RememberResult{ID: u.only("zq" + name).ID, Path: path}
	}
	// A link counts for more than a time, and two notes that supersede one follow each other.
	thirty := written("thirty", "2021-01-09", "")
	forty := written("forty", "2021-01-02", "[[thirty]]")
	fifty := written("fifty", "2021-01-03", "[[thirty]]")
	sixty := written("sixty", "2021-01-04", fifty.ID)
	u.wantChains("writing", []rpc.RememberResult{thirty, forty, fifty, sixty})
	u.wantNotIn(u.run(0, "forget", "--yes", fifty.ID), "becomes current")
	u.editFile(sixty.Path, "says", "now says")
	u.sync()
	u.wantChains("forgetting", []rpc.RememberResult{thirty, forty, sixty})
	u.wantIn(u.run(0, "forget", "--dry-run", sixty.ID, forty.ID), "becomes current again", "zqthirty")

	u.editFile(thirty.Path, `supersedes: ""`, `supersedes: "[[sixty]]"`)
	u.sync()
	current := slices.DeleteFunc(u.search("says"), func(hit rpc.Hit) bool { return hit.Note.SupersededBy != "" })
	if len(current) != 1 {
		t.Errorf("of versions in a circle, these are current: %+v", current)
	}
}

func TestARevisionMayLeaveItsProject(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	old := u.note("The walrus sleeps.")
	call(u, rpc.MemoryRemember, rpc.RememberParams{Text: "The ocelot sleeps.", Supersedes: old.ID})
	u.wantIn(u.run(0, "remember", "--global", "--supersedes", old.ID, "The narwhal sleeps."), "revised already", u.only("ocelot").ID)
	if kept, left := u.only("ocelot").Project, u.only("narwhal").Project; kept != "ledger" || left != "" {
		t.Errorf("the projects are %q and %q", kept, left)
	}
}
