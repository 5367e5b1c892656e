//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aforesaid/internal/launch"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// elsewhere is a session of a second profile, which only a hook can tell of.
func (u *user) elsewhere(name string, messages int) *world.Transcript {
	tr := u.claude(name)
	tr.Path = filepath.Join(u.UserHome, "second profile", "projects", "p", tr.ID+".jsonl")
	u.must(tr.Append(exchanges(tr, 1, messages)))
	return tr
}

// sendUntil repeats a hook, since on a busy machine any may run out of time.
func (u *user) sendUntil(payload object, what string, ok func() bool) {
	u.t.Helper()
	u.eventually(what, func() bool { u.hook("claude", payload); return ok() })
}

func TestStubCreatesNoHome(t *testing.T) {
	u := newUser(t)
	u.stop(u.elsewhere("a", 1), false)
	u.stub("not JSON")
	if _, err := os.Stat(u.Home); !os.IsNotExist(err) {
		t.Errorf("the home was made: %v", err)
	}
}

func TestDeliveredEventIndexesASecondProfileAndWritesNoSpool(t *testing.T) {
	inTime(t, func(u *user) error {
		tr := u.elsewhere("a", 3)
		u.stop(tr, false)
		status := u.sync()
		files, _ := os.ReadDir(filepath.Join(u.Home, "spool"))
		if status.Delivery != (rpc.Delivery{Delivered: rpc.Tally{Count: 1}}) || len(files) > 0 {
			return fmt.Errorf("%+v, %v", status.Delivery, files)
		}
		u.wantHumans(tr, 3)
		u.restart()
		u.must(tr.Append(exchanges(tr, 4, 5)))
		u.wantHumans(tr, 5)
		return nil
	})
}

func TestUnreachableEventsAreSpooledAsFactsAndUseUpNoSave(t *testing.T) {
	inTime(t, func(u *user) error {
		u.must(u.Stop())
		tr := u.elsewhere("a", 15)
		secret := "ghp_" + strings.Repeat("aB3dE6", 6)
		u.Env = append(u.Env, "AFORESAID_SAVE_REASON=zqreason")
		u.sendUntil(tr.Payload("UserPromptSubmit", object{"prompt": "zqquestion " + secret}), "a prompt is spooled", func() bool { return u.counts().Spooled > 0 })
		u.hook("claude", tr.Payload("SessionStart", object{"source": secret}))
		u.sendUntil(tr.Payload("Stop", object{"last_assistant_message": secret}), "stops are spooled", func() bool { return u.counts().Spooled > 4 })
		for _, text := range []string{secret, "zqquestion", "zqreason"} {
			if paths, err := u.FilesContaining(text); err != nil || len(paths) > 0 {
				t.Errorf("%s is in %v (%v)", text, paths, err)
			}
		}
		// A crash between the commit and the deletion brings an event back.
		files, _ := filepath.Glob(filepath.Join(u.Home, "spool", "*.v1"))
		again := files[len(files)-1]
		content := u.read(again)
		if info, err := os.Stat(again); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%v, %v", info, err)
		}
		u.must(os.WriteFile(files[0], []byte(`{"torn`), 0o600))

		u.must(u.Start())
		u.eventually("the spool drains unasked", func() bool { return u.counts().Spooled == 0 })
		u.must(os.WriteFile(again+".tmp", content, 0o600))
		u.must(os.Rename(again+".tmp", again))
		u.wantHumans(tr, 15)
		if got := u.sync().Delivery; got.Spooled != 0 || got.Unreachable.Count == 0 || got.Dropped.Count != 1 {
			t.Errorf("%+v", got)
		}
		if !u.stop(tr, false).asksToSave() {
			return errors.New("the save was used up")
		}
		return nil
	})
}

func TestSaturatedEventsDrainWhileTheDaemonRuns(t *testing.T) {
	inTime(t, func(u *user) error {
		tr, pid := u.elsewhere("a", 15), u.sync().PID
		u.must(syscall.Kill(pid, syscall.SIGSTOP))
		defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
		u.sendUntil(tr.Payload("Stop", nil), "a stop is spooled", func() bool { return u.counts().Spooled > 0 && u.counts().Saturated.Count > 0 })
		u.must(syscall.Kill(pid, syscall.SIGCONT))
		u.eventually("the spool drains unasked", func() bool { return u.counts().Spooled == 0 })
		u.wantHumans(tr, 15)
		if u.late = 0; !u.stop(tr, false).asksToSave() {
			return errors.New("a stop that nobody waited for used up the save")
		}
		return nil
	})
}

func TestRefusalsAreCountedByKind(t *testing.T) {
	for name, c := range map[string]struct {
		code    int
		mode    os.FileMode
		tally   func(rpc.Delivery) rpc.Tally
		spooled bool
	}{
		"busy":         {rpc.CodeBusy, 0o700, func(d rpc.Delivery) rpc.Tally { return d.Saturated }, true},
		"protocol":     {rpc.CodeProtocol, 0o700, func(d rpc.Delivery) rpc.Tally { return d.Unreachable }, true},
		"failed":       {rpc.CodeInternal, 0o700, func(d rpc.Delivery) rpc.Tally { return d.Failed }, false},
		"unauthorized": {rpc.CodeInternal, 0o755, func(d rpc.Delivery) rpc.Tally { return d.Unauthorized }, false},
	} {
		u := newUser(t)
		stop := u.standIn(func(rpc.Event) (rpc.EventResult, error) { return rpc.EventResult{}, rpc.Errorf(c.code, "refused") })
		u.must(os.Chmod(filepath.Join(u.Home, "run"), c.mode))
		u.sendUntil(u.elsewhere("a", 1).Payload("Stop", nil), name+" is counted", func() bool { return c.tally(u.counts()).Count > 0 })
		if got := u.counts(); c.spooled && got.Spooled == 0 || !c.spooled && got.Spooled > got.Saturated.Count || c.tally(got).Reason == "" {
			t.Errorf("%s: %+v", name, got)
		}
		stop()
	}
}

func TestHookStartsTheDaemonOnDemandAndAgainAfterACrash(t *testing.T) {
	u := newUser(t)
	u.must(launch.EnableOnDemand(u.Home, u.CLI))
	for _, name := range []string{"a", "b"} {
		tr := u.elsewhere(name, 2)
		// A daemon that held the hook's pipes would keep this from returning.
		u.sendUntil(tr.Payload("Stop", nil), "the daemon answers", func() bool {
			_, err := world.Call(u.World, rpc.Status, rpc.Empty{})
			return err == nil
		})
		u.wantHumans(tr, 2)
		u.must(u.Kill())
	}
}

func TestVersionSkewLosesNoCountAndReplacesNoDaemon(t *testing.T) {
	u := newUser(t)
	u.must(launch.EnableOnDemand(u.Home, u.CLI))
	stop := u.standIn(func(rpc.Event) (rpc.EventResult, error) {
		return rpc.EventResult{}, rpc.Errorf(rpc.CodeProtocol, "the daemon speaks protocol 2")
	})
	tr := u.elsewhere("a", 1)
	for n := 2; n <= 50; n++ {
		u.must(tr.Append(exchanges(tr, n, n)))
		if a := u.stop(tr, false); a != (answer{}) {
			t.Fatalf("printed %+v", a)
		}
	}
	if _, err := os.Stat(launch.Log(u.Home)); err == nil {
		t.Error("a hook started a rival to the newer daemon")
	}
	stop()
	newer := filepath.Join(u.Home, "spool", "0000000000000000001-2-a.v2")
	u.must(os.WriteFile(newer, []byte("{}"), 0o600))
	u.must(u.Start())
	pid := u.sync().PID
	u.wantHumans(tr, 50)

	// An earlier stub sends no id or time.
	for n := 51; n <= 100; n++ {
		u.must(tr.Append(exchanges(tr, n, n)))
		if n%2 == 0 {
			u.stop(tr, false)
		} else {
			call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path})
		}
	}
	u.wantHumans(tr, 100)
	if _, err := os.Stat(newer); err != nil || u.sync().PID != pid {
		t.Errorf("the daemon was replaced, or the newer spool file is gone: %v", err)
	}
}
