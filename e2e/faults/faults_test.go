// Package faults harms the real daemon and its files. Each test ends with the
// rows and hits of a run that nothing harmed.
package faults

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestMain(m *testing.M) { world.Main(m) }

// sample returns how many cases to run: few with -short or the race detector.
func sample(all, few int) int {
	if info, _ := debug.ReadBuildInfo(); testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return few
	}
	return all
}

// victim is a world whose every failure ends the test.
type victim struct {
	*world.World
	t      *testing.T
	random *rand.Rand
}

func newVictim(t *testing.T) *victim {
	t.Helper()
	return victimIn(t, world.For(t))
}

func victimIn(t *testing.T, w *world.World) *victim {
	return &victim{World: w, t: t, random: rand.New(rand.NewPCG(7, uint64(len(t.Name()))))}
}

// in is the same world, for a subtest.
func (v *victim) in(t *testing.T) *victim { return &victim{World: v.World, t: t, random: v.random} }

func (v *victim) must(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

func (v *victim) eventually(what string, ok func() bool) {
	v.t.Helper()
	if !world.Eventually(ok) {
		v.t.Fatalf("gave up waiting until %s", what)
	}
}

func call[P, R any](v *victim, method rpc.Method[P, R], params P) R {
	v.t.Helper()
	result, err := world.Call(v.World, method, params)
	if err != nil {
		v.t.Fatalf("%s: %v", method.Name(), err)
	}
	return result
}

func (v *victim) sync() rpc.StatusResult {
	v.t.Helper()
	return call(v, rpc.IngestSync, rpc.Empty{})
}

// status is zero while no daemon answers.
func (v *victim) status() rpc.StatusResult {
	status, _ := world.Call(v.World, rpc.Status, rpc.Empty{})
	return status
}

func warns(status rpc.StatusResult, of string) bool {
	return strings.Contains(strings.Join(status.Warnings, "\n"), of)
}

func (v *victim) finds(query string) bool {
	result, _ := world.Call(v.World, rpc.MemorySearch, rpc.SearchParams{Query: query})
	return len(result.Hits) > 0
}

// wantOutput runs a command, which must end with that code and say all of those.
func (v *victim) wantOutput(command string, code int, says ...string) {
	v.t.Helper()
	result := v.Run(strings.Fields(command)...)
	said := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	if result.Code != code || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(said, text) }) {
		v.t.Fatalf("%s should exit %d and say %q: %s", command, code, says, result)
	}
}

func (v *victim) path(elem ...string) string {
	return filepath.Join(append([]string{v.Home}, elem...)...)
}

func (v *victim) glob(pattern string) []string {
	paths, _ := filepath.Glob(v.path(pattern))
	return paths
}

func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

// edit changes a file in place.
func (v *victim) edit(path string, change func(data []byte)) {
	v.t.Helper()
	data, err := os.ReadFile(path)
	v.must(err)
	change(data)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	v.must(err)
	defer file.Close()
	_, err = file.Write(data)
	v.must(err)
}

// keep copies a folder, and returns a function that puts the copy in its place.
func (v *victim) keep(dir string) (restore func()) {
	v.t.Helper()
	kept := v.t.TempDir()
	v.must(os.RemoveAll(filepath.Join(dir, "run", "rpc.sock")))
	v.must(os.CopyFS(kept, os.DirFS(dir)))
	return func() {
		v.must(os.RemoveAll(dir))
		v.must(os.CopyFS(dir, os.DirFS(kept)))
	}
}

// word is one of a vocabulary in which each is a single term.
func word(n int) string { return fmt.Sprintf("zq%c%c%cx", 'a'+n/676%26, 'a'+n/26%26, 'a'+n%26) }

const vocabulary = 3000

func (v *victim) words(n int) string {
	var text strings.Builder
	for range n {
		text.WriteString(" " + word(v.random.IntN(vocabulary)))
	}
	return text.String()
}

func (v *victim) session(project, name string) *world.Transcript {
	return v.Transcript(world.Claude, name, filepath.Join(v.UserHome, project))
}

// talk appends exchanges, each with a prompt, a command and a reply.
func (v *victim) talk(tr *world.Transcript, exchanges int) {
	v.t.Helper()
	var lines strings.Builder
	for range exchanges {
		lines.WriteString(tr.Prompt("Explain"+v.words(6)) + tr.Command("grep"+v.words(1), v.words(4)) + tr.Reply("Because"+v.words(20)))
	}
	v.must(tr.Append(lines.String()))
}

func (v *victim) history(project string, sessions, exchanges int) (all []*world.Transcript) {
	v.t.Helper()
	for s := range sessions {
		all = append(all, v.session(project, fmt.Sprint(project, s)))
		v.talk(all[s], exchanges)
	}
	return all
}

// query reads a copy of the database, so that it recovers nothing on the
// daemon's behalf. The daemon must be idle or dead.
func (v *victim) query(statements ...string) (lines []string) {
	v.t.Helper()
	dir, err := os.MkdirTemp(v.UserHome, "copy")
	v.must(err)
	defer func() { v.must(os.RemoveAll(dir)) }()
	for _, name := range []string{"memory.db", "memory.db-wal", "memory.db-journal"} {
		if data, err := os.ReadFile(v.path(name)); err == nil {
			v.must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "memory.db")+"?_pragma=synchronous(0)")
	v.must(err)
	defer db.Close()
	for _, statement := range statements {
		lines = append(lines, v.column(db, statement)...)
	}
	return lines
}

func (v *victim) column(db *sql.DB, statement string) (lines []string) {
	v.t.Helper()
	rows, err := db.Query(statement)
	v.must(err)
	defer rows.Close()
	for rows.Next() {
		var line string
		v.must(rows.Scan(&line))
		lines = append(lines, line)
	}
	v.must(rows.Err())
	return lines
}

func (v *victim) number(statement string) (n int) {
	v.t.Helper()
	_, err := fmt.Sscan(v.query(statement)[0], &n)
	v.must(err)
	return n
}

// outcome lists the hits of some searches, stops the daemon, and lists the rows.
// It leaves out the numbers that depend on the order of arrival.
func (v *victim) outcome() (lines []string) {
	v.t.Helper()
	v.sync()
	for n := 0; n < vocabulary; n += vocabulary / 8 {
		var hits []string
		for _, hit := range call(v, rpc.MemorySearch, rpc.SearchParams{Query: word(n) + " " + word(n+1), K: 1000}).Hits {
			hits = append(hits, fmt.Sprintf("hit for %s: %s ~ %.3f %s", word(n), hit.ID, hit.Score, hit.Snippet))
		}
		slices.Sort(hits)
		lines = append(lines, hits...)
	}
	if len(lines) == 0 {
		v.t.Fatal("no search has a hit")
	}
	v.must(v.Stop())
	return append(lines, v.query(
		`SELECT concat_ws(' ', 'session', s.agent, s.id, p.name, started, updated, human_messages, own_messages, exchanges, duplicates, observations)
			FROM sessions s LEFT JOIN projects p ON p.num = s.project ORDER BY 1`,
		`SELECT concat_ws(' ', 'memory', id, kind, time, human, duplicate, '~', (SELECT id FROM memories WHERE num = m.previous)) FROM memories m ORDER BY 1`,
		`SELECT concat_ws(' ', 'entry', m.id, e.key, role, tool, outcome, input, text) FROM entries e LEFT JOIN memories m ON m.num = e.memory ORDER BY m.id, e.num`,
		"PRAGMA integrity_check")...)
}

// cleanRun is the outcome of a new home, which it then deletes.
func (v *victim) cleanRun() []string {
	v.t.Helper()
	v.must(os.RemoveAll(v.Home))
	v.must(v.Start())
	defer func() { v.must(os.RemoveAll(v.Home)) }()
	return v.outcome()
}

func (v *victim) wantSame(got, want []string) {
	v.t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			v.t.Fatalf("%d lines, and a clean run has %d; from line %d:\n got %q\nwant %q",
				len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

// content leaves out of an outcome which exchange follows which, and the scores
// that depend on that. Rows that were lost and brought back are out of order.
func content(outcome []string) (lines []string) {
	for _, line := range outcome {
		line, _, _ = strings.Cut(line, " ~")
		lines = append(lines, line)
	}
	return slices.Sorted(slices.Values(lines))
}

// wantAsClean compares the running daemon's outcome with a new home's.
func (v *victim) wantAsClean() {
	v.t.Helper()
	got := v.outcome()
	v.wantSame(got, v.cleanRun())
}

// wantHarmlessHooks sends every event that can print or block.
func (v *victim) wantHarmlessHooks(tr *world.Transcript) {
	v.t.Helper()
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "Stop"} {
		if r := v.RunHook("claude", tr.Payload(event, world.Object{"prompt": "Explain " + word(0)})); r.Code != 0 || r.Stdout+r.Stderr != "" {
			v.t.Errorf("%s: %s", event, r)
		}
	}
}
