// Package remotes tests several homes that sync through one storage. Most tests
// run against a folder, and with $AFORESAID_TEST_S3 against a real S3 server too.
package remotes

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"aforesaid/internal/remotes/storage"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestMain(m *testing.M) { world.Main(m) }

// A place is a storage, as the test itself can reach it.
type place struct {
	storage.Storage
	t        *testing.T
	url, key string
	// variables are what a machine needs in its environment.
	variables map[string]string
	// setDown starts or ends an outage.
	setDown func(down bool)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFolder(t *testing.T) *place {
	t.Helper()
	dir := t.TempDir()
	p := &place{t: t, url: filepath.Join(dir, "carried"), key: filepath.Join(dir, "remote.key")}
	p.setDown = func(down bool) {
		from, to := p.url, p.url+".away"
		if !down {
			from, to = to, from
		}
		must(t, os.Rename(from, to))
	}
	var err error
	p.Storage, err = storage.Open(t.Context(), p.url, nil)
	must(t, err)
	return p
}

// onEachStorage runs a test against a folder, and against S3 if there is a server.
func onEachStorage(t *testing.T, test func(t *testing.T, p *place)) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) { test(t, newFolder(t)) })
	t.Run("s3", func(t *testing.T) { test(t, newBucket(t)) })
}

func (p *place) files() []storage.File {
	p.t.Helper()
	files, err := p.List(context.Background())
	must(p.t, err)
	return slices.DeleteFunc(files, func(f storage.File) bool { return !strings.HasSuffix(f.Name, ".age") })
}

func (p *place) identity() *age.X25519Identity {
	p.t.Helper()
	file, err := os.ReadFile(p.key)
	must(p.t, err)
	identities, err := age.ParseIdentities(bytes.NewReader(file))
	must(p.t, err)
	return identities[0].(*age.X25519Identity)
}

// decrypt reads a segment as the manual says to.
func (p *place) decrypt(name string) string {
	p.t.Helper()
	file, err := p.Get(context.Background(), name)
	must(p.t, err)
	decrypted, err := age.Decrypt(bytes.NewReader(file), p.identity())
	must(p.t, err)
	unpacked, err := gzip.NewReader(decrypted)
	must(p.t, err)
	text, err := io.ReadAll(unpacked)
	must(p.t, err)
	return string(text)
}

func (p *place) encrypt(name string, text []byte) {
	p.t.Helper()
	var file bytes.Buffer
	encrypted, err := age.Encrypt(&file, p.identity().Recipient())
	must(p.t, err)
	packed := gzip.NewWriter(encrypted)
	_, err = packed.Write(text)
	must(p.t, err)
	must(p.t, packed.Close())
	must(p.t, encrypted.Close())
	must(p.t, p.Put(context.Background(), name, file.Bytes()))
}

// holding lists the segments that have text once they are decrypted.
func (p *place) holding(text string) (names []string) {
	p.t.Helper()
	for _, file := range p.files() {
		if strings.Contains(p.decrypt(file.Name), text) {
			names = append(names, file.Name)
		}
	}
	return names
}

func (p *place) wantNowhere(text string, machines ...*machine) {
	p.t.Helper()
	if names := p.holding(text); len(names) > 0 {
		p.t.Errorf("%q is in the segments %v", text, names)
	}
	for _, m := range machines {
		if paths, err := m.FilesContaining(text); len(paths) > 0 || err != nil {
			p.t.Errorf("%q is on %s in %v: %v", text, m.name, paths, err)
		}
	}
}

// A machine has a clone of one repository, at a path of its own.
type machine struct {
	*world.World
	t             *testing.T
	name, project string
}

func newMachine(t *testing.T, name string) *machine {
	t.Helper()
	m := &machine{World: world.For(t), t: t, name: name}
	// No test may ask a cloud's metadata service for credentials.
	m.Env = append(m.Env, "AWS_EC2_METADATA_DISABLED=true")
	m.project = m.clone(filepath.Join(name+"-code", "ledger"), "ledger")
	m.Dir = m.project
	must(t, m.Start())
	return m
}

func (m *machine) clone(path, repository string) string {
	m.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.UserHome, path)
	}
	must(m.t, world.WriteFile(filepath.Join(path, ".git", "HEAD"), []byte("ref: refs/heads/main\n")))
	must(m.t, world.WriteFile(filepath.Join(path, ".git", "config"), []byte("[remote \"origin\"]\n\turl = git@example.com:acme/"+repository+".git\n")))
	return path
}

// use gives the machine what it needs to reach a place.
func (m *machine) use(p *place) {
	for name, value := range p.variables {
		m.Env = append(m.Env, name+"="+value)
	}
}

func (m *machine) add(name string, p *place, flags ...string) world.Result {
	m.use(p)
	return m.Run(append([]string{"remote", "add", name, p.url, "--key-file", p.key, "--machine", m.name, "--yes"}, flags...)...)
}

// fleet returns machines of one person, which have the place as their remote.
func (p *place) fleet(names ...string) (machines []*machine) {
	p.t.Helper()
	for _, name := range names {
		m := newMachine(p.t, name)
		m.want(m.add("home", p), 0)
		machines = append(machines, m)
	}
	return machines
}

func (m *machine) want(result world.Result, code int, texts ...string) string {
	m.t.Helper()
	output := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	if result.Code != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		m.t.Fatalf("%s: want exit %d and %q, got %v", m.name, code, texts, result)
	}
	return result.Stdout
}

func (m *machine) run(args ...string) string {
	m.t.Helper()
	return m.want(m.Run(args...), 0)
}

// sync syncs the machines in turn.
func sync(machines ...*machine) {
	for _, m := range machines {
		m.t.Helper()
		m.run("remote", "sync")
	}
}

func call[P, R any](m *machine, method rpc.Method[P, R], params P) R {
	m.t.Helper()
	result, err := world.Call(m.World, method, params)
	must(m.t, err)
	return result
}

func (m *machine) session(name string) *world.Transcript {
	return m.Transcript(world.Claude, name, m.project)
}

// say stores one exchange in a new session.
func (m *machine) say(prompt, reply string) *world.Transcript {
	m.t.Helper()
	tr := m.session(prompt)
	must(m.t, tr.Append(tr.Exchange(prompt, reply)))
	call(m, rpc.IngestSync, rpc.Empty{})
	return tr
}

// saveWith stores an exchange, its checkpoint and the agent's summary.
func (m *machine) saveWith(prompt, summary string) {
	m.t.Helper()
	must(m.t, m.Configure("save_interval = 1"))
	tr := m.say(prompt, "Done.")
	stop := rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd}
	call(m, rpc.HookEvent, stop)
	stop.Reply, stop.Continued = summary, true
	call(m, rpc.HookEvent, stop)
	call(m, rpc.IngestSync, rpc.Empty{})
}

func (m *machine) note(text string) rpc.RememberResult {
	m.t.Helper()
	return call(m, rpc.MemoryRemember, rpc.RememberParams{Text: text, Cwd: m.project})
}

// edit changes a note's file, as an editor does.
func (m *machine) edit(id, from, to string) {
	m.t.Helper()
	path := m.get(id).Path
	file, err := os.ReadFile(path)
	must(m.t, err)
	must(m.t, os.WriteFile(path, bytes.Replace(file, []byte(from), []byte(to), 1), 0o600))
	call(m, rpc.IngestSync, rpc.Empty{})
}

func (m *machine) get(id string) rpc.Memory {
	m.t.Helper()
	return call(m, rpc.MemoryGet, rpc.GetParams{ID: id})
}

func (m *machine) search(word string) []rpc.Hit {
	m.t.Helper()
	return call(m, rpc.MemorySearch, rpc.SearchParams{Query: word, K: 100}).Hits
}

func (m *machine) only(word string) rpc.Hit {
	m.t.Helper()
	hits := m.search(word)
	if len(hits) != 1 {
		m.t.Fatalf("%s has %d memories with %q: %+v", m.name, len(hits), word, hits)
	}
	return hits[0]
}

func (m *machine) wantNone(word string) {
	m.t.Helper()
	if hits := m.search(word); len(hits) > 0 {
		m.t.Errorf("%s has %q: %+v", m.name, word, hits)
	}
}

// hook returns what a new session in the project is told.
func (m *machine) hook(event, prompt string) (context string) {
	m.t.Helper()
	for attempt := 0; attempt < 20 && context == ""; attempt++ { // the stub may run out of time on a busy machine
		payload := world.Object{"hook_event_name": event, "session_id": fmt.Sprint(event, prompt, attempt), "cwd": m.project, "prompt": prompt, "source": "startup"}
		context = m.RunHook("claude", payload).Stdout
	}
	return context
}

// memories describes all that the machine has, in a form that is the same on every machine.
func (m *machine) memories() (lines []string) {
	m.t.Helper()
	describe := func(memory rpc.Memory) string {
		return fmt.Sprintf("%s %s muted=%v undone=%v %+v %q", memory.ID, memory.Project, memory.Muted, memory.Undone, memory.Note, memory.Text)
	}
	for _, session := range call(m, rpc.SessionList, rpc.SessionListParams{}).Sessions {
		line := fmt.Sprint(session.SessionID, " ", session.HumanMessages, " ", session.Ending)
		for _, memory := range call(m, rpc.SessionTimeline, rpc.TimelineParams{SessionID: session.SessionID, Limit: 200}).Memories {
			line += "\n  " + describe(m.get(memory.ID))
		}
		lines = append(lines, line)
	}
	for _, hit := range call(m, rpc.MemorySearch, rpc.SearchParams{Kind: "note", K: 1000}).Hits {
		lines = append(lines, describe(m.get(hit.ID)))
	}
	slices.Sort(lines)
	return lines
}

func wantEqual(machines ...*machine) {
	first := machines[0]
	first.t.Helper()
	want := first.memories()
	if len(want) == 0 {
		first.t.Fatal("there are no memories to compare")
	}
	for _, m := range machines[1:] {
		got := m.memories()
		only := func(a, b []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
		}
		if !slices.Equal(got, want) {
			m.t.Errorf("only %s has\n%s\nonly %s has\n%s", first.name, only(want, got), m.name, only(got, want))
		}
	}
}
