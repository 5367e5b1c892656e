// Package e2e drives the two real programs over a real socket.
//
// Tests that use the stub run one at a time, since it gives up on a busy
// machine. The others run in parallel afterwards.
package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

func TestMain(m *testing.M) { world.Main(m) }

type object = world.Object

// user is a world whose every failure ends the test.
type user struct {
	*world.World
	t *testing.T
	// late counts the hooks that may have given up.
	late   int
	askers int
}

func newUser(t *testing.T) *user {
	t.Helper()
	return &user{World: world.For(t), t: t}
}

func withDaemon(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.must(u.Start())
	return u
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func call[P, R any](u *user, method rpc.Method[P, R], params P) R {
	u.t.Helper()
	result, err := world.Call(u.World, method, params)
	if err != nil {
		u.t.Fatalf("%s: %v", method.Name(), err)
	}
	return result
}

func (u *user) restart() {
	u.t.Helper()
	u.must(u.Stop())
	u.must(u.Start())
}

func (u *user) sync() rpc.StatusResult {
	u.t.Helper()
	return call(u, rpc.IngestSync, rpc.Empty{})
}

func (u *user) counts() rpc.Delivery { return delivery.Counts(u.Home) }

func (u *user) project() string { return filepath.Join(u.UserHome, "ledger") }

func (u *user) claude(name string) *world.Transcript {
	return u.Transcript(world.Claude, name, u.project())
}

func (u *user) sessions() []rpc.Session {
	u.t.Helper()
	return call(u, rpc.SessionList, rpc.SessionListParams{}).Sessions
}

// session returns the zero value for a session that is not stored.
func (u *user) session(id string) rpc.Session {
	u.t.Helper()
	for _, session := range u.sessions() {
		if session.SessionID == id {
			return session
		}
	}
	return rpc.Session{}
}

func (u *user) wantHumans(tr *world.Transcript, want int) {
	u.t.Helper()
	u.sync()
	if got := u.session(tr.ID).HumanMessages; got != want {
		u.t.Errorf("%d human messages, want %d", got, want)
	}
}

func (u *user) search(query string) []rpc.Hit {
	u.t.Helper()
	return call(u, rpc.MemorySearch, rpc.SearchParams{Query: query, K: 100}).Hits
}

// only returns the one memory that a query finds.
func (u *user) only(query string) rpc.Memory {
	u.t.Helper()
	hits := u.search(query)
	if len(hits) != 1 {
		u.t.Fatalf("%q has %d hits, want 1: %+v", query, len(hits), hits)
	}
	return call(u, rpc.MemoryGet, rpc.GetParams{ID: hits[0].ID})
}

func (u *user) eventually(what string, ok func() bool) {
	u.t.Helper()
	if !world.Eventually(ok) {
		u.t.Fatalf("gave up waiting until %s", what)
	}
}

// answer is what the stub printed, in either of its forms.
type answer struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
	Notice   string `json:"systemMessage"`
	Specific struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

func (a answer) asksToSave() bool {
	return a.Decision == "block" && ownoutput.IsSaveRequest(a.Reason) || a.Specific.Event == "Stop" && ownoutput.IsSaveRequest(a.Specific.Context)
}

// hook runs the stub and checks what holds for every call. Agents reject a
// whole answer for one unknown key.
func (u *user) hook(agent string, payload object) (a answer) {
	u.t.Helper()
	result := u.RunHook(agent, payload)
	if result.Code != 0 || result.Stderr != "" {
		u.t.Fatalf("%s: %s", payload["hook_event_name"], result)
	}
	if result.Stdout == "" {
		if result.Elapsed > 150*time.Millisecond {
			u.late++
		}
		return a
	}
	decoder := json.NewDecoder(strings.NewReader(result.Stdout))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&a); err != nil || decoder.More() || a == (answer{}) {
		u.t.Fatalf("the stub printed %q: %v", result.Stdout, err)
	}
	return a
}

func (u *user) stop(tr *world.Transcript, continued bool) answer {
	u.t.Helper()
	return u.hook(tr.Agent(), tr.Payload("Stop", object{"stop_hook_active": continued}))
}

// ask sends a prompt from a new session, which has been shown nothing yet.
func (u *user) ask(prompt string) answer {
	u.t.Helper()
	u.askers++
	return u.hook("claude", u.claude(fmt.Sprint("asker ", u.askers)).Payload("UserPromptSubmit", object{"prompt": prompt}))
}

// recall asks until the stub answers in time.
func (u *user) recall(prompt string) (a answer) {
	u.t.Helper()
	u.sync()
	for range 40 {
		if a = u.ask(prompt); a != (answer{}) {
			return a
		}
	}
	u.t.Fatalf("nothing is recalled for %q", prompt)
	return a
}

// inTime runs a scenario that needs every answer, and reports its error. A
// stub that gives up rightly misses one, so a failed run with a late hook in
// it proves nothing and is repeated.
func inTime(t *testing.T, scenario func(u *user) error) {
	t.Helper()
	for attempt := 1; ; attempt++ {
		u := withDaemon(t)
		err := scenario(u)
		if err == nil {
			return
		}
		if u.late == 0 || attempt == 5 {
			t.Fatalf("%v (%d late hooks)", err, u.late)
		}
		u.must(u.Stop())
	}
}

// marker is a word that only one exchange has, and that is a single token.
func marker(n int) string {
	return fmt.Sprintf("zq%c%cx", 'a'+n/26, 'a'+n%26)
}

// exchanges returns those numbered first to last, each with its marker.
func exchanges(tr *world.Transcript, first, last int) string {
	var lines strings.Builder
	for n := first; n <= last; n++ {
		lines.WriteString(tr.Exchange("Please rename the "+marker(n)+" helper.", fmt.Sprintf("Renamed it in %d places.", n)))
	}
	return lines.String()
}
