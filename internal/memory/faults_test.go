package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/config"
	"aforesaid/internal/delivery"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
	"aforesaid/internal/vault"
)

// openIn opens the record in dir, as a daemon that starts there does.
func openIn(t *testing.T, dir string) (m *Writer, stop func()) {
	t.Helper()
	db, err := store.Open(filepath.Join(dir, "memory.db"))
	succeed(t, err)
	rules := policy.New(db, func() config.Settings { return config.Settings{} }, func(string) time.Time { return time.Time{} })
	m = NewWriter(db, rules, vault.Dir(filepath.Join(dir, "vault")), func([]delivery.Paused) error { return nil })
	return m, func() { succeed(t, db.Close()) }
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// say adds a session's nth exchange.
func say(t *testing.T, m *Writer, n int) (session store.Session, exchange int64) {
	t.Helper()
	succeed(t, m.db.Update(t.Context(), func(tx *store.Tx) (err error) {
		if n == 1 {
			_, err := tx.AddSession(store.Session{Agent: "claude", ID: "s"})
			succeed(t, err)
		}
		key := fmt.Sprint(n)
		exchange, err = tx.AddMemory(store.Memory{ID: store.ID(key), Key: key, Kind: kinds.Exchange, Session: 1, Human: true, Time: time.Now()}, store.Age{})
		if err == nil {
			session, err = tx.Session("claude", "s")
		}
		return err
	}))
	return session, exchange
}

func TestACheckpointThatFailsStaysDue(t *testing.T) {
	m, stop := openIn(t, t.TempDir())
	defer stop()
	for n := 1; n <= 17; n++ {
		session, _ := say(t, m, n)
		due, err := m.Save(t.Context(), Checkpoint{Session: session, Reason: AtInterval, Interval: 15, Describe: func(store.View, int64) (string, error) {
			if n == 15 { // by now the interval has been claimed, but not committed
				return "", errors.New("the disk is full")
			}
			return "work", nil
		}})
		if due != (n == 16) || (err != nil) != (n == 15) {
			t.Fatalf("at message %d: due %v, %v", n, due, err)
		}
	}
	succeed(t, m.db.View(t.Context(), func(v store.View) error {
		nums, err := v.CheckpointsOf(1)
		if len(nums) != 1 {
			return fmt.Errorf("%d checkpoints: %w", len(nums), err)
		}
		checkpoint, err := v.Memory(nums[0], store.Whole)
		if text := checkpoint.Entries[0].Text; text != "Messages 1-16.\nwork" {
			t.Errorf("the checkpoint says %q", text)
		}
		return err
	}))
}

func TestAForgottenNotesFileIsDeletedAfterACrash(t *testing.T) {
	dir := t.TempDir()
	m, stop := openIn(t, dir)
	succeed(t, m.vault.Write("plain.md", []byte("A walrus.")))
	read := func() (files []string) {
		_, err := m.ReadNotes(t.Context(), []string{"plain.md"}, nil)
		succeed(t, err)
		files, err = store.Read(t.Context(), m.db, store.View.NoteFiles)
		succeed(t, err)
		return files
	}
	read()
	_, err := m.Erase(t.Context(), Target{IDs: []string{store.ID(kinds.Note, "plain.md")}})
	succeed(t, err)
	stop()

	m, stop = openIn(t, dir)
	defer stop()
	if files := read(); len(files) > 0 {
		t.Errorf("%q came back before the scrub", files)
	}
	succeed(t, m.ScrubNotes(t.Context()))
	if _, err := os.Stat(m.vault.Path("plain.md")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file is not gone: %v", err)
	}
	succeed(t, m.vault.Write("plain.md", []byte("Something else.")))
	if len(read()) != 1 {
		t.Error("a new note cannot take the name")
	}
}

func TestASummaryWaitsForAVaultThatCannotBeWritten(t *testing.T) {
	m, stop := openIn(t, t.TempDir())
	defer stop()
	_, exchange := say(t, m, 1)
	succeed(t, m.db.Update(t.Context(), func(tx *store.Tx) error {
		return tx.PutSummary(exchange, "reply", time.Now(), redact.New(nil).Text("Diary."))
	}))
	succeed(t, os.WriteFile(string(m.vault), nil, 0o600))
	if m.FileSummaries(t.Context()) == nil {
		t.Error("a file in the vault's place was no failure")
	}
	succeed(t, errors.Join(os.Remove(string(m.vault)), m.FileSummaries(t.Context()), m.FileSummaries(t.Context())))
	if files, err := fs.Glob(os.DirFS(string(m.vault)), "notes/*"); len(files) != 1 {
		t.Errorf("the notes are %q: %v", files, err)
	}
}
