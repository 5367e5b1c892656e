package turn

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/delivery"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
	"aforesaid/internal/store/ledger"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
	"aforesaid/watcher"
)

// rig is a handler on a real home, with one session of an agent in one folder.
type rig struct {
	*testing.T
	*Handler
	dir     string
	session rpc.Event
	spooled bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T) *rig {
	home, dir := paths.Home(t.TempDir()), watcher.Resolve(t.TempDir())
	db, err := store.Open(home.Path(paths.Database))
	must(t, err)
	ix, err := index.Open(home.Path(paths.Index))
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(ix.Close(), db.Close())) })
	rules := policy.New(db, config.Defaults, func(string) time.Time { return time.Time{} })
	writer := memory.NewWriter(db, rules, vault.Dir(home.Path(paths.Vault)), func(pauses []delivery.Paused) error {
		return delivery.SetPauses(home.String(), pauses)
	})
	handler := New(Parts{
		Home: home, Settings: config.Defaults, DB: db, Policy: rules, Writer: writer, Ledger: ledger.New(db),
		Reader: recall.New(db, ix, indexer.New(db, ix), nil), Watch: func(string) {}, Database: func(string) string { return "" }, Prepare: func(string) {},
	})
	return &rig{T: t, Handler: handler, dir: dir, session: rpc.Event{Agent: "claude", Cwd: dir}}
}

// send delivers an event of the session, or leaves it in the spool as the stub would.
func (r *rig) send(name string, fill func(*rpc.Event)) {
	event := r.session
	event.Name, event.ID, event.Time = name, strings.ToLower(rand.Text()), time.Now()
	if fill != nil {
		fill(&event)
	}
	if r.spooled {
		must(r.T, delivery.Store(r.Home.String(), config.Defaults(), event))
		return
	}
	_, err := r.Handle(r.Context(), event)
	must(r.T, err)
}

// write appends a message to the session's transcript, if it has one.
func (r *rig) write(role, content string) {
	if r.session.TranscriptPath == "" {
		return
	}
	file, err := os.OpenFile(r.session.TranscriptPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(r.T, err)
	_, err = fmt.Fprintf(file, `{"type":%q,"uuid":%q,"sessionId":"s1","cwd":%q,"timestamp":%q,"message":{"role":%[1]q,"content":[%[5]s]}}`+"\n",
		role, rand.Text(), r.dir, time.Now().Format(time.RFC3339Nano), content)
	must(r.T, errors.Join(err, file.Close()))
}

func (r *rig) playSession() {
	r.send(rpc.EventSessionStart, nil)
	r.write("user", `{"type":"text","text":"Why is the walrus slow?"}`)
	r.send(rpc.EventPrompt, func(e *rpc.Event) { e.Prompt = "Why is the walrus slow?" })
	r.write("assistant", `{"type":"tool_use","id":"c1","name":"Bash","input":{"command":"time walrus"}}`)
	r.write("user", `{"type":"tool_result","tool_use_id":"c1","content":"9s"}`)
	r.send(rpc.EventToolEnd, func(e *rpc.Event) {
		e.Tool = &rpc.ToolUse{ID: "c1", Name: "Bash", Input: `{"command":"time walrus"}`, Output: "9s"}
	})
	r.write("assistant", `{"type":"text","text":"The walrus has no index."}`)
	r.send(rpc.EventStop, func(e *rpc.Event) { e.Reply = "The walrus has no index." })
	r.send(rpc.EventSessionEnd, nil)
}

// stored lists each exchange's entries, and the kind of every other memory.
func (r *rig) stored() (lines []string) {
	must(r.T, r.DB.View(r.Context(), func(v store.View) error {
		return v.EachMemory(0, func(m store.Memory) error {
			if m.Kind != kinds.Exchange {
				lines = append(lines, m.Kind)
				return nil
			}
			m, err := v.Memory(m.Num, store.Whole)
			for _, entry := range m.Entries {
				lines = append(lines, entry.Role+": "+entry.Input+entry.Text)
			}
			return err
		})
	}))
	return lines
}

func TestEveryWayOfDeliveryStoresTheSame(t *testing.T) {
	whole := []string{"prompt: Why is the walrus slow?", "tool: time walrus9s", "reply: The walrus has no index.", kinds.Checkpoint}
	for _, state := range []string{policy.On, policy.Paused, policy.Disabled, policy.Held} {
		for way := range 8 {
			spooled, transcribed, named := way&1 != 0, way&2 != 0, way&4 != 0
			t.Run(fmt.Sprintf("%s spooled=%t transcript=%t id=%t", state, spooled, transcribed, named), func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.spooled = spooled
				if transcribed {
					r.session.TranscriptPath = filepath.Join(watcher.Resolve(t.TempDir()), "s1.jsonl")
				}
				if named {
					r.session.SessionID = "s1"
				}
				marker := filepath.Join(r.dir, ".aforesaid.toml")
				want := whole
				switch state {
				case policy.Paused:
					_, err := r.Writer.Pause(t.Context(), r.dir, "")
					must(t, err)
					want = nil
				case policy.Disabled:
					must(t, os.WriteFile(marker, []byte("enabled = false"), 0o600))
					want = nil
				case policy.Held:
					must(t, os.WriteFile(marker, []byte("enabled = "), 0o600))
				}
				r.playSession()
				r.Drain(t.Context())

				if state == policy.Held {
					if got := r.stored(); len(got) > 0 {
						t.Fatalf("stored under rules that cannot be read: %q", got)
					}
					must(t, os.Remove(marker))
					r.Drain(t.Context())
					switch {
					case transcribed && !spooled: // nothing was spooled, and the watcher has the file read
						must(t, r.Writer.Sync(t.Context(), r.session.TranscriptPath))
						want = whole[:3]
					case !transcribed && spooled: // the stub could not tell whether the call named an ignored path
						want = slices.Delete(slices.Clone(whole), 1, 2)
					}
				}
				if got := r.stored(); !slices.Equal(got, want) {
					t.Errorf("stored %q, want %q", got, want)
				}
				if depth := delivery.Spool(r.Home.String()).Depth(); depth > 0 || r.Warnings() != nil {
					t.Errorf("%d events are left in the spool: %q", depth, r.Warnings())
				}
			})
		}
	}
}

func TestAStopSpoolsTheNewestOfTooManyPrompts(t *testing.T) {
	const kept, surplus = 2000, 30
	r := newRig(t)
	for i := range kept + surplus {
		r.send(rpc.EventPrompt, func(e *rpc.Event) { e.SessionID, e.Prompt, e.Passive = fmt.Sprint(i), "Why is the walrus slow?", true })
	}
	must(t, r.spoolPending(t.Context()))
	if counts := delivery.Counts(r.Home.String()); counts.Spooled != kept || counts.Dropped.Count != surplus {
		t.Errorf("%+v", counts)
	}
	next := surplus
	must(t, delivery.Drain(r.Home.String(), func(event rpc.Event) error {
		if next++; event.SessionID != fmt.Sprint(next-1) {
			t.Fatalf("session %s came in the place of %d", event.SessionID, next-1)
		}
		return nil
	}))
}
