package faults

import (
	"archive/zip"
	"fmt"
	"os"
	"testing"
	"time"

	"aforesaid/internal/store"
)

func TestKillsWhileTheDatabaseIsCreated(t *testing.T) {
	t.Parallel()
	s := newSpree(t, 5)
	s.history("ledger", 2, 20)
	want := s.cleanRun()
	for s.more() {
		s.must(os.RemoveAll(s.Home))
		daemon := s.serve()
		s.await(daemon, func() bool { return size(s.path("memory.db")) >= 0 })
		s.strike(daemon, 8*time.Millisecond, func() bool { return s.number("PRAGMA user_version") == 0 })
		s.resume()
		s.wantSame(s.outcome(), want)
	}
}

func TestKillsDuringAMigration(t *testing.T) {
	if store.Format() == 1 {
		t.Skip("there is no older format")
	}
	t.Parallel()
	s := newSpree(t, 20)
	stored, err := zip.OpenReader("../testdata/homes/1/user.zip")
	s.must(err)
	defer stored.Close()
	s.must(os.CopyFS(s.UserHome, stored))
	s.history("ledger", 2, 20)
	restore, backup := s.keep(s.Home), s.path("memory.db.format-1.bak")
	s.resume()
	want := s.outcome()

	// A migration begins with its backup, and ends with the commit that sets the format.
	backups := func() (stamp string) {
		for _, path := range []string{backup, backup + ".tmp"} {
			if info, err := os.Stat(path); err == nil {
				stamp += fmt.Sprintln(path, info.ModTime().UnixNano())
			}
		}
		return stamp
	}
	afterBackup := 0
	for s.more() {
		restore()
		for again, landed := 0, true; landed && again < 3 && s.more(); again++ {
			before, daemon := backups(), s.serve()
			s.await(daemon, func() bool { return backups() != before })
			if s.kills%2 == 1 { // half of them wait for the scripts
				s.await(daemon, func() bool { return size(backup+".tmp") < 0 })
			}
			if landed = s.strike(daemon, 2*time.Millisecond, func() bool { return s.number("PRAGMA user_version") == 1 }); landed && size(backup+".tmp") < 0 {
				afterBackup++
			}
		}
		s.resume()
		s.wantSame(s.outcome(), want)
		if left := s.glob("memory.db.*"); len(left) != 1 || left[0] != backup {
			t.Fatalf("backups: %v", left)
		}
	}
	t.Logf("%d landed after the backup", afterBackup)
}
