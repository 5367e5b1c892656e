package store

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// churn writes rows at random. Each version of a row repeats a word of its own, in a table and in an index.
type churn struct {
	t      *testing.T
	db     *DB
	random *rand.Rand
	words  int
	// live has each row's text, by its number.
	live map[int]string
}

var churnWord = regexp.MustCompile(`zq\d{6}x`)

func newChurn(t *testing.T, seed uint64) *churn {
	db, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	succeed(t, err)
	t.Cleanup(func() { succeed(t, db.Close()) })
	succeed(t, db.Update(t.Context(), func(tx *Tx) error {
		return tx.script("CREATE TABLE churn (num INTEGER PRIMARY KEY, key TEXT UNIQUE, text TEXT)")
	}))
	return &churn{t: t, db: db, random: rand.New(rand.NewPCG(seed, 0)), live: map[int]string{}}
}

// write adds, replaces and deletes rows, of which some overflow their page.
func (c *churn) write(rows int) {
	succeed(c.t, c.db.Update(c.t.Context(), func(tx *Tx) error {
		for range rows {
			num := c.random.IntN(3000)
			if c.random.IntN(5) == 0 {
				delete(c.live, num)
				succeed(c.t, tx.run("DELETE FROM churn WHERE num = ?", num))
				continue
			}
			c.words++
			word := fmt.Sprintf("zq%06dx ", c.words)
			c.live[num] = strings.Repeat(word, 1+c.random.IntN([]int{10, 10, 60, 60, 900}[c.random.IntN(5)]))
			succeed(c.t, tx.run("INSERT INTO churn VALUES (?, ?, ?) ON CONFLICT (num) DO UPDATE SET key = excluded.key, text = excluded.text",
				num, fmt.Sprint(c.random.Uint32(), strings.Repeat(word, 4)), c.live[num]))
		}
		return nil
	}))
}

// gone returns a test of whether a word has been deleted by now.
func (c *churn) gone() func(word string) bool {
	kept, last := map[string]bool{}, fmt.Sprintf("zq%06dx", c.words)
	for _, text := range c.live {
		kept[churnWord.FindString(text)] = true
	}
	return func(word string) bool { return word <= last && !kept[word] }
}

// traces lists the words that are gone and are in the database's files.
func (c *churn) traces(gone func(string) bool) (words []string) {
	info, err := c.db.raw.Stat()
	succeed(c.t, err)
	file := make([]byte, info.Size())
	_, err = c.db.raw.ReadAt(file, 0)
	succeed(c.t, err)
	log, err := os.ReadFile(c.db.path + "-wal")
	succeed(c.t, err)
	for _, after := range bytes.Split(slices.Concat(file, log), []byte("zq"))[1:] {
		if word := "zq" + string(after[:min(7, len(after))]); gone(word) && churnWord.MatchString(word) {
			words = append(words, word)
		}
	}
	return slices.Compact(words)
}

func (c *churn) wantIntact() {
	succeed(c.t, c.db.View(c.t.Context(), func(v View) error {
		stored := map[int]string{}
		var num int
		succeed(c.t, each(v.conn, func(text *string) []any { return []any{&num, text} }, func(text string) error {
			stored[num] = text
			return nil
		}, "SELECT num, text FROM churn"))
		verdict, err := first(v.conn, column[string], "PRAGMA integrity_check")
		if verdict != "ok" || !maps.Equal(stored, c.live) {
			c.t.Errorf("the check says %q; %d rows are stored of %d, or they differ", verdict, len(stored), len(c.live))
		}
		return err
	}))
}

func TestAScrubLeavesNoCopyOfADeletedRow(t *testing.T) {
	for seed := range uint64(2) {
		c := newChurn(t, seed)
		for range 2 {
			for range 8 {
				c.write(500)
			}
			gone := c.gone()
			succeed(t, c.db.emptyLog(t.Context()))
			if len(c.traces(gone)) == 0 {
				t.Fatalf("seed %d: SQLite left no copy by itself, so this proves nothing", seed)
			}
			c.write(50) // some pages are now only in the log
			gone = c.gone()
			succeed(t, c.db.Scrub(t.Context()))
			if left := c.traces(gone); len(left) > 0 {
				t.Errorf("seed %d: the files still have %v", seed, left)
			}
			c.wantIntact()
		}
	}
}

func TestWritesDuringAScrubCarryNoCopyPastIt(t *testing.T) {
	for seed := range uint64(3) {
		c := newChurn(t, seed)
		for range 16 {
			c.write(500)
		}
		gone := c.gone()
		s, err := c.db.beginSweep(t.Context())
		succeed(t, err)
		for done := false; !done; {
			c.write(60)
			done, err = s.advance(t.Context(), 16)
			succeed(t, err)
		}
		succeed(t, s.end(t.Context()))
		succeed(t, c.db.emptyLog(t.Context()))
		if left := c.traces(gone); len(left) > 0 {
			t.Errorf("seed %d: the files still have %v", seed, left)
		}
		c.wantIntact()
	}
}

func TestAScrubWaitsForAReaderAndLetsOthersWrite(t *testing.T) {
	c := newChurn(t, 1)
	c.write(500)
	scrubbed := make(chan error, 1)
	var gone func(string) bool
	succeed(t, c.db.View(t.Context(), func(v View) error {
		_, err := v.Position() // from here on it needs the rows as they are now
		c.write(2000)
		gone = c.gone()
		go func() { scrubbed <- c.db.Scrub(t.Context()) }()
		for range 20 {
			c.write(5)
		}
		if len(scrubbed) > 0 {
			t.Error("the scrub ended while a reader had the deleted rows")
		}
		return err
	}))
	succeed(t, <-scrubbed)
	if left := c.traces(gone); len(left) > 0 {
		t.Errorf("the files still have %v", left)
	}
	c.wantIntact()
}
