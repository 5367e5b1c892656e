package faults

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const page = 4096

func zeroedMiddle(v *victim, path string) {
	v.edit(path, func(data []byte) { clear(data[len(data)/page*2/3*page:][:3*page]) })
}

// wantStandby checks that the daemon says what is wrong wherever it is asked,
// and changes nothing.
func (v *victim) wantStandby(tr *world.Transcript) {
	v.t.Helper()
	files := func() (content []byte) {
		for _, name := range []string{"memory.db", "memory.db-wal"} {
			data, err := os.ReadFile(v.path(name))
			content = append(append(content, data...), map[bool]byte{true: 1}[err == nil && name == "memory.db"])
		}
		return content
	}
	var status rpc.StatusResult
	v.eventually("the daemon stands by", func() bool { status = v.status(); return status.Outage != nil })
	before := files()
	v.wantHarmlessHooks(tr)
	v.wantOutput("status", 1, "the database is damaged", "aforesaid recover")
	v.wantOutput("search "+word(0), 1, "the database is damaged", "aforesaid recover")
	v.wantOutput("doctor", 1, "the database is damaged", "Run 'aforesaid recover'")
	v.wantOutput("recover", 1, "--yes")
	if now := v.status(); !status.Outage.Damaged || now.PID != status.PID || !bytes.Equal(files(), before) {
		v.t.Fatalf("the daemon was replaced, or it changed the database: %+v", now)
	}
}

func TestADamagedDatabaseIsReportedAndRecovered(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 4, 50)[0]
	v.must(v.Start())
	want := v.outcome()
	whole := v.keep(v.Home)
	// A kill leaves all of a young database in its log.
	v.must(os.RemoveAll(v.Home))
	v.must(v.Start())
	v.sync()
	for range 2 {
		call(v, rpc.CapturePause, rpc.PauseParams{SessionID: "none"})
		call(v, rpc.CaptureResume, rpc.PauseParams{SessionID: "none"})
	}
	v.must(v.Kill())
	logged := v.keep(v.Home)

	type damage struct {
		restore func()
		file    string
		do      harm
	}
	overwrite := func(n int) harm {
		return func(v *victim, path string) {
			v.edit(path, func(data []byte) { copy(data, bytes.Repeat([]byte{0xa5}, n)) })
		}
	}
	inTurn(v, map[string]damage{
		"garbage header":        {whole, "memory.db", overwrite(100)},
		"garbage throughout":    {whole, "memory.db", fileHarms["garbage"]},
		"truncated":             {whole, "memory.db", fileHarms["truncated"]},
		"zeroed pages":          {whole, "memory.db", zeroedMiddle},
		"empty":                 {whole, "memory.db", fileHarms["empty"]},
		"missing":               {whole, "memory.db", fileHarms["missing"]},
		"missing, with its log": {logged, "memory.db", func(v *victim, path string) { v.must(errors.Join(os.Remove(path), os.RemoveAll(v.path("index")))) }},
		"log's header":          {logged, "memory.db-wal", overwrite(32)},
		"log's middle":          {logged, "memory.db-wal", zeroedMiddle},
		"log missing":           {logged, "memory.db-wal", fileHarms["missing"]},
	}, func(v *victim, d damage) {
		d.restore()
		d.do(v, v.path(d.file))
		damaged, _ := os.ReadFile(v.path(d.file))
		v.must(v.Start())
		v.wantStandby(tr)
		v.wantOutput("recover --yes", 0, "Saved")
		if kept, _ := os.ReadFile(v.path(strings.Replace(d.file, ".db", ".db.damaged-1", 1))); !bytes.Equal(kept, damaged) {
			v.t.Error("the damaged file was not kept as it was")
		}
		v.wantOutput("sync", 0)
		v.wantSame(content(v.outcome()), content(want))
	})
}

// With the transcripts gone, the damaged file and an export are all there is.
func TestRecoverySavesTheOnlyCopy(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	v.history("ledger", 4, 100)
	secret := v.session("ledger", "secret")
	v.must(secret.Append(secret.Exchange("Discuss the quokka.", "Done.")))
	v.must(v.Start())
	v.sync()
	v.wantOutput("forget --yes --session "+secret.ID, 0)
	v.wantOutput("export backup.jsonl", 0)
	v.wantOutput("recover --yes", 1, "sound")
	for _, path := range v.glob("../.claude/projects/*/*") {
		if path != secret.Path {
			v.must(os.Remove(path))
		}
	}
	want := v.outcome()
	restore := v.keep(v.Home)

	type damage struct {
		do    harm
		least int
	}
	inTurn(v, map[string]damage{
		"garbage header": {func(v *victim, path string) { v.edit(path, func(data []byte) { clear(data[:100]) }) }, 400},
		"zeroed pages":   {zeroedMiddle, 340},
		"truncated":      {func(v *victim, path string) { v.must(os.Truncate(path, size(path)*4/5)) }, 200},
	}, func(v *victim, d damage) {
		restore()
		d.do(v, v.path("memory.db"))
		v.must(v.Start())
		v.wantOutput("recover --yes", 0, "memory.db.damaged-1")
		v.wantOutput("sync", 0)
		saved := v.sync().Exchanges
		if v.t.Logf("saved %d of 400", saved); saved < d.least {
			v.t.Errorf("want at least %d", d.least)
		}
		v.wantOutput("import backup.jsonl", 0)
		if v.sync(); v.finds("quokka") {
			v.t.Error("what was forgotten is back")
		}
		v.wantSame(content(v.outcome()), content(want))

		v.must(v.Start())
		v.wantOutput("project purge ledger --yes", 0)
		if left := v.glob("memory.db.*"); len(left) > 0 {
			v.t.Errorf("a purge left %v", left)
		}
	})
}

func TestDamageToADatabaseInUse(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 4, 50)[0]
	v.must(v.Start())
	want := v.outcome()
	restore, cases := v.keep(v.Home), 0
	inTurn(v, map[string]harm{"missing": fileHarms["missing"], "empty": fileHarms["empty"], "zeroed pages": zeroedMiddle}, func(v *victim, do harm) {
		restore()
		v.must(v.Start())
		v.sync()
		do(v, v.path("memory.db"))
		cases++
		// Either may be the first to meet it.
		v.wantOutput([]string{"doctor", "recover"}[cases%2], 1, "the database is damaged")
		v.wantStandby(tr)
		v.wantOutput("recover --yes", 0)
		v.wantOutput("sync", 0)
		v.wantSame(content(v.outcome()), content(want))
	})
}

func TestARestoredBackupIsTakenUpAndReported(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 20)[0]
	v.must(v.Start())
	v.outcome()
	backup, err := os.ReadFile(v.path("memory.db"))
	v.must(err)
	v.talk(tr, 20)
	v.must(v.Start())
	want := v.outcome()

	fileHarms["garbage"](v, v.path("memory.db"))
	// A service manager restarts a daemon that exits.
	daemon := v.Spawn("serve", "--managed")
	v.wantStandby(tr)
	v.must(os.WriteFile(v.path("memory.db"), backup, 0o600))
	v.eventually("it goes back to work unasked", func() bool { return v.status().Exchanges == 40 })
	if status := v.sync(); daemon.Exited() || !warns(status, "a backup was restored") {
		t.Errorf("%+v", status)
	}
	v.wantSame(v.outcome(), want)
	if result := daemon.Wait(); result.Code != 0 {
		t.Errorf("serve: %s", result)
	}
}
