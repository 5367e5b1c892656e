package faults

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
)

// withOwnMounts runs the test again in a user and mount namespace made for it.
// There it returns a victim; here it returns nil, once that run has ended.
func withOwnMounts(t *testing.T) *victim {
	const variable = "FAULTS_WORLD"
	if given := strings.Split(os.Getenv(variable), "\n"); len(given) == 3 {
		w, err := world.New(world.Binaries{CLI: given[0], Hook: given[1]}, given[2])
		v := victimIn(t, w)
		v.must(err)
		t.Cleanup(func() { v.must(w.Close()) })
		return v
	}
	t.Parallel()
	w := world.For(t)
	isolated := func(program string, args ...string) ([]byte, error) {
		cmd := exec.Command(program, args...)
		cmd.Env = append(w.Env, variable+"="+w.CLI+"\n"+w.Hook+"\n"+w.UserHome)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		return cmd.CombinedOutput()
	}
	if output, err := isolated(w.CLI, "--version"); err != nil {
		t.Skipf("cannot make a user and mount namespace: %v: %s", err, output)
	}
	switch output, err := isolated(os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$"); {
	case err != nil:
		t.Errorf("%v: %s", err, output)
	case !strings.Contains(string(output), "--- PASS"):
		t.Skipf("%s", output)
	}
	return nil
}

func (v *victim) mount(source, dir, kind string, flags uintptr, options string) (unmount func()) {
	v.t.Helper()
	v.must(os.MkdirAll(dir, 0o700))
	if err := syscall.Mount(source, dir, kind, flags, options); err != nil {
		v.t.Skipf("cannot mount in this namespace: %v", err)
	}
	return func() { v.must(syscall.Unmount(dir, syscall.MNT_DETACH)) }
}

// fill leaves no room on the small disk at dir.
func (v *victim) fill(dir string) (free func()) {
	v.t.Helper()
	file, err := os.OpenFile(dir+"/ballast", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	v.must(err)
	defer file.Close()
	for block := make([]byte, page); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		v.t.Fatal(err)
	}
	return func() { v.must(os.Remove(file.Name())) }
}

// wantRest fails for a daemon that tries and tries. A spin makes thousands of calls a second.
func (v *victim) wantRest() {
	v.t.Helper()
	pid := v.status().PID
	calls := func() int { return v.proc(pid, "io", "syscr") + v.proc(pid, "io", "syscw") }
	v.eventually("the daemon rests", func() bool {
		before := calls()
		time.Sleep(time.Second)
		return calls()-before < 50
	})
}

func TestAFullDisk(t *testing.T) {
	v := withOwnMounts(t)
	if v == nil {
		return
	}
	unmount := v.mount("tmpfs", v.Home, "tmpfs", 0, "size=16m,mode=700")
	tr := v.history("ledger", 1, 40)[0]
	v.must(tr.Append(tr.Exchange("Discuss the wombat.", "Done.")))
	v.must(v.Start())
	v.sync()
	v.wantRest()

	free := v.fill(v.Home)
	v.must(tr.Append(tr.Exchange("Discuss the quokka.", "Done.")))
	v.eventually("status tells of it", func() bool { return warns(v.status(), "nothing can be stored") })
	v.wantOutput("sync", 1, "disk is full")
	v.wantOutput("doctor", 1, "Free some space")
	if v.wantRest(); !v.finds("wombat") {
		t.Error("what was stored is not found")
	}
	free()
	v.eventually("it catches up unasked", func() bool { return v.finds("quokka") })

	// A daemon that starts on a full disk cannot even open the record.
	v.must(v.Stop())
	free = v.fill(v.Home)
	v.must(tr.Append(tr.Exchange("Discuss the numbat.", "Done.")))
	v.must(v.Start())
	v.wantOutput("status", 1, "check the free space")
	v.wantHarmlessHooks(tr)
	v.wantRest()
	free()
	v.eventually("it catches up unasked", func() bool { return v.finds("numbat") })
	if status := v.sync(); len(status.Warnings) > 0 {
		t.Errorf("warnings: %q", status.Warnings)
	}
	got := v.outcome()
	unmount()
	v.wantSame(got, v.cleanRun())
}

func TestNoRoomForTheIndexAlone(t *testing.T) {
	v := withOwnMounts(t)
	if v == nil {
		return
	}
	unmount := v.mount("tmpfs", v.path("index"), "tmpfs", 0, "size=2m,mode=700")
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	v.sync()
	v.wantRest()
	free := v.fill(v.path("index"))
	v.must(tr.Append(tr.Exchange("Discuss the quokka.", "Done.")))
	v.eventually("status tells of it", func() bool { return warns(v.status(), "not searchable yet") })
	v.wantRest()
	free()
	v.eventually("it catches up unasked", func() bool { return v.finds("quokka") && v.status().Import.Unindexed == 0 })
	if status := v.sync(); len(status.Warnings) > 0 {
		t.Errorf("warnings: %q", status.Warnings)
	}
	got := v.outcome()
	unmount()
	v.wantSame(got, v.cleanRun())
}

func TestAReadOnlyHome(t *testing.T) {
	v := withOwnMounts(t)
	if v == nil {
		return
	}
	readOnly := func() (unmount func()) {
		unmount = v.mount(v.Home, v.Home, "", syscall.MS_BIND, "")
		var now syscall.Statfs_t
		v.must(syscall.Statfs(v.Home, &now))
		locked := uintptr(now.Flags) & (syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC)
		v.mount("", v.Home, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY|locked, "")
		return unmount
	}
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	v.sync()
	v.wantRest()
	unmount := readOnly()
	v.must(tr.Append(tr.Exchange("Discuss the quokka.", "Done.")))
	v.eventually("status tells of it", func() bool { return warns(v.status(), "read-only file system") })
	v.wantRest()
	unmount()
	v.eventually("it catches up unasked", func() bool { return v.finds("quokka") && v.status().Import.Unindexed == 0 })
	if status := v.sync(); warns(status, "damaged") {
		t.Errorf("warnings: %q", status.Warnings)
	}

	// With no lock and no socket there can be no daemon.
	v.must(v.Stop())
	unmount = readOnly()
	v.must(tr.Append(tr.Exchange("Discuss the numbat.", "Done.")))
	managed := v.Spawn("serve", "--managed")
	v.wantHarmlessHooks(tr)
	v.wantOutput("status", 1, "read-only file system")
	v.wantOutput("doctor", 1, "read-only file system")
	if time.Sleep(time.Second); managed.Exited() {
		t.Errorf("the service's daemon did not wait before the next try: %s", managed.Wait())
	}
	_ = managed.Signal(os.Kill)
	managed.Wait()
	unmount()
	v.wantOutput("sync", 0)
	v.wantAsClean()
}
