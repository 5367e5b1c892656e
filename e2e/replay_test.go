package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// recordings lists the files under dir that real clients wrote and that have
// the extension, relative to the returned root.
func recordings(t *testing.T, dir, extension string) (root string, names []string) {
	t.Helper()
	root = filepath.Join(testenv.Checkout(), "transcript", "testdata")
	err := filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, extension) {
			names = append(names, path[len(root)+1:])
		}
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("no %s files in %s: %v", extension, dir, err)
	}
	return root, names
}

func TestRecordedHookPayloadsReplay(t *testing.T) {
	for agent, dir := range map[string]string{"claude": "claude-code", "codex": "codex"} {
		root, logs := recordings(t, dir, ".ndjson")
		for _, log := range logs {
			t.Run(log, func(t *testing.T) {
				_, names := recordings(t, filepath.Dir(filepath.Dir(log)), ".jsonl")
				inTime(t, func(u *user) error { return u.replay(agent, root, log, names) })
			})
		}
	}
}

// replay sends each payload with its transcript as long as it was at the time,
// and wants a save request exactly when a person's session's count calls for one.
func (u *user) replay(agent, root, log string, transcripts []string) error {
	const interval = 2
	u.must(u.Configure(fmt.Sprintln("save_interval =", interval)))
	type progress struct{ prompts, stops, savedAt int }
	sessions, written, saves := map[string]progress{}, map[string]int{}, 0

	for line := range strings.Lines(string(u.read(filepath.Join(root, log)))) {
		var record struct {
			Lines   int    `json:"transcript_lines"`
			Payload object `json:"payload"`
		}
		u.must(json.Unmarshal([]byte(line), &record))
		payload := record.Payload
		id, event := fmt.Sprint(payload["session_id"]), payload["hook_event_name"]
		base := filepath.Base(fmt.Sprint(payload["transcript_path"]))
		file := world.Transcript{Path: u.homeFor(agent + "/" + base)}
		payload["transcript_path"], payload["cwd"] = file.Path, u.project()
		if record.Lines > written[base] {
			i := slices.IndexFunc(transcripts, func(name string) bool { return filepath.Base(name) == base })
			if i < 0 {
				u.t.Fatalf("no transcript %s", base)
			}
			lines := slices.Collect(strings.Lines(string(u.read(filepath.Join(root, transcripts[i])))))
			u.must(file.Append(lines[written[base]:record.Lines]...))
			written[base] = record.Lines
		}

		a, s := u.hook(agent, payload), sessions[id]
		switch {
		case event == "Stop":
			u.sync()
			humans := u.session(id).HumanMessages
			if s.stops++; s.stops == 1 {
				s.savedAt = max(0, humans-s.prompts) // what a fork copied
			}
			due := payload["stop_hook_active"] == false && humans-s.savedAt >= interval
			asks := due && !u.session(id).Scripted
			if a.asksToSave() != asks || !asks && a != (answer{}) {
				return fmt.Errorf("at message %d of %s, last saved at %d, Stop printed %+v", humans, id, s.savedAt, a)
			}
			if due {
				s.savedAt = humans
				saves++
			}
		case a == (answer{}):
		case a.Specific.Event == event && (event == "UserPromptSubmit" || event == "SessionStart"):
			checkFrame(u.t, a.Specific.Context)
		default:
			u.t.Errorf("%s printed %+v", event, a)
		}
		if event == "UserPromptSubmit" {
			s.prompts++
		}
		sessions[id] = s
	}
	if status := u.sync(); saves == 0 || status.SkippedLines > 0 || len(status.Warnings) > 0 {
		return fmt.Errorf("%d saves; %+v", saves, status)
	}
	return nil
}

func TestCuttingTranscriptsAnywhereChangesNothing(t *testing.T) {
	t.Parallel()
	whole := newUser(t)
	files := map[string]string{}
	for _, dir := range []string{"claude-code", "codex"} {
		root, names := recordings(t, dir, ".jsonl")
		for _, name := range names {
			files[name] = string(whole.read(filepath.Join(root, name)))
		}
	}
	// A migrated file has its original's name, and only one can be in place.
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, "migrated") })
	// In these, most cuts fall inside a character or a line ending.
	for shape, dir := range map[world.Shape]string{world.Claude: "claude", world.Codex: "codex", world.CodexLegacy: "codex"} {
		tr := whole.Transcript(shape, fmt.Sprint(shape), whole.project())
		text := "\ufeff"
		for n := range 6 {
			text += tr.Prompt(marker(n)+strings.Repeat(" 连接池💴", 80)) + tr.Command("make", strings.Repeat("é", 1500)) + tr.Reply("Done with "+marker(n))
		}
		files[dir+"/"+filepath.Base(tr.Path)] = strings.TrimSuffix(strings.ReplaceAll(text, "\n", "\r\n"), "\r\n")
	}
	names := slices.Sorted(maps.Keys(files))

	for _, name := range names {
		whole.must(world.WriteFile(whole.homeFor(name), []byte(files[name])))
	}
	whole.must(whole.Start())
	wantSessions, wantMemories := whole.contents()

	const restarts = 8
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		cuts := map[string][]int{}
		for _, name := range names {
			cuts[name] = []int{0, len(files[name])}
			for range restarts {
				cuts[name] = append(cuts[name], random.IntN(len(files[name])))
			}
			slices.Sort(cuts[name])
		}
		u := newUser(t)
		for round := range restarts + 1 {
			for _, name := range names {
				file := world.Transcript{Path: u.homeFor(name)}
				u.must(file.Append(files[name][cuts[name][round]:cuts[name][round+1]]))
			}
			u.must(u.Start())
			if round%3 != 2 { // otherwise the end comes in mid-import
				u.sync()
			}
			if random.IntN(2) == 0 {
				u.must(u.Kill())
			} else {
				u.must(u.Stop())
			}
		}
		u.must(u.Start())
		sessions, memories := u.contents()
		compare(t, seed, sessions, wantSessions)
		compare(t, seed, memories, wantMemories)
	}
}

// contents returns all that is stored. Memories are reached through the index,
// by searching for every word of those found so far.
func (u *user) contents() (map[string]rpc.Session, map[string]rpc.Memory) {
	u.t.Helper()
	status := u.sync()
	sessions, memories, asked := map[string]rpc.Session{}, map[string]rpc.Memory{}, map[string]bool{}
	var texts []string
	for _, session := range u.sessions() {
		sessions[session.SessionID] = session
		texts = append(texts, session.Title)
	}
	word := regexp.MustCompile(`[a-z]{2,}`)
	for i := 0; i < len(texts) && len(memories) < status.Exchanges; i++ {
		for _, query := range word.FindAllString(strings.ToLower(texts[i]), -1) {
			if asked[query] {
				continue
			}
			asked[query] = true
			for _, hit := range u.search(query) {
				if _, seen := memories[hit.ID]; !seen {
					m := call(u, rpc.MemoryGet, rpc.GetParams{ID: hit.ID})
					m.Path = strings.TrimPrefix(m.Path, u.Home)
					memories[hit.ID], texts = m, append(texts, m.Text)
				}
			}
		}
	}
	if status.SkippedLines > 0 || len(memories) <= status.Exchanges*9/10 {
		u.t.Fatalf("reached %d memories; %+v", len(memories), status)
	}
	sessions["totals"] = rpc.Session{Exchanges: status.Exchanges, Title: fmt.Sprint(status.Observations, " observations")}
	return sessions, memories
}

func compare[V any](t *testing.T, seed uint64, got, want map[string]V) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("seed %d: %d of %T, want %d", seed, len(got), *new(V), len(want))
	}
	for key := range want {
		if !reflect.DeepEqual(got[key], want[key]) {
			t.Errorf("seed %d: %s differs\n got %+v\nwant %+v", seed, key, got[key], want[key])
		}
	}
}
