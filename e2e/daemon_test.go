package e2e

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestOneOfManyDaemonsServes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var all []*world.Transcript
	var writers sync.WaitGroup
	for s := range 8 {
		tr := u.claude(marker(s))
		all = append(all, tr)
		writers.Go(func() {
			for n := 10 * s; n < 10*s+10; n++ {
				if err := tr.Append(exchanges(tr, n, n)); err != nil {
					t.Error(err)
				}
				// Spreads the appends over the daemons' start.
				u.Run("--version")
			}
		})
	}
	var rivals []*world.Process
	for range 10 {
		rival := u.Spawn("serve")
		t.Cleanup(func() { _ = rival.Signal(os.Kill) })
		rivals = append(rivals, rival)
	}
	writers.Wait()
	u.eventually("nine have given way", func() bool {
		rivals = slices.DeleteFunc(rivals, func(p *world.Process) bool {
			if !p.Exited() {
				return false
			}
			if result := p.Wait(); result.Code != 1 || !strings.Contains(result.Stderr, "already running") {
				t.Fatalf("serve: %s", result)
			}
			return true
		})
		return len(rivals) <= 1
	})
	if len(rivals) == 0 {
		t.Fatal("all ten gave way")
	}
	u.eventually("the winner answers", func() bool {
		_, err := world.Call(u.World, rpc.Status, rpc.Empty{})
		return err == nil
	})
	for _, tr := range all {
		u.wantHumans(tr, 10)
	}
	if got := u.sync().Exchanges; got != 80 {
		t.Errorf("%d exchanges, want 80", got)
	}
	u.must(u.Stop())
	if result := rivals[0].Wait(); result.Code != 0 {
		t.Errorf("the winner: %s", result)
	}
}

func TestCommandsRunAtOnceShareOneDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	tr := u.claude("a")
	u.must(tr.Append(exchanges(tr, 1, 5)))
	var commands []*world.Process
	for range 10 {
		commands = append(commands, u.Spawn("sync", "--json"))
	}
	pids := map[int]bool{}
	for _, command := range commands {
		var status rpc.StatusResult
		result := command.Wait()
		if err := json.Unmarshal([]byte(result.Stdout), &status); err != nil || result.Code != 0 || result.Stderr != "" || status.Exchanges != 5 {
			t.Errorf("sync: %s", result)
		}
		pids[status.PID] = true
	}
	if len(pids) != 1 {
		t.Errorf("daemons: %v", pids)
	}
}

func TestDamagedIndexIsReportedAndRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(data []byte) []byte{
		"overwritten": func(data []byte) []byte { return bytes.Repeat([]byte{0xa5}, len(data)) },
		"truncated":   func(data []byte) []byte { return data[:len(data)/2] },
	} {
		t.Run(name, func(t *testing.T) {
			u := withDaemon(t)
			tr := u.claude("a")
			u.must(tr.Append(exchanges(tr, 1, 10)))
			u.sync()
			u.must(u.Stop())
			u.must(os.Remove(tr.Path))
			u.must(filepath.WalkDir(filepath.Join(u.Home, "index"), func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(path)
				if err != nil {
					return err
				}
				return os.WriteFile(path, damage(data), 0o600)
			}))
			u.must(u.Start())
			if warnings := u.sync().Warnings; !strings.Contains(strings.Join(warnings, " "), "index") {
				t.Errorf("warnings: %q", warnings)
			}
			for n := 1; n <= 10; n++ {
				u.only(marker(n))
			}
		})
	}
}

func TestHomesShareNothing(t *testing.T) {
	t.Parallel()
	users := []*user{withDaemon(t), withDaemon(t)}
	for n, u := range users {
		tr := u.claude("a")
		u.must(tr.Append(exchanges(tr, n, n)))
		u.sync()
	}
	for n, u := range users {
		u.only(marker(n))
		if hits := u.search(marker(1 - n)); len(hits) > 0 {
			t.Errorf("found the other home's %+v", hits)
		}
	}
	users[0].must(users[0].Stop())
	users[1].only(marker(1))
}
