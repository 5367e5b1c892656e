package release

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
)

type object = world.Object

// A user runs today's programs, until Binaries is set to a release's. All goes
// through the programs and untyped JSON, which a renamed Go field cannot change.
type user struct {
	*world.World
	t     *testing.T
	today world.Binaries
	// printed has the fields of all JSON that the programs have printed.
	printed facts
	// sessions counts those that newSession has made.
	sessions int
}

func newUser(t *testing.T) *user {
	w := world.For(t)
	// With the programs not on PATH, install copies them.
	w.Env = append(w.Env, "PATH="+filepath.Join(w.UserHome, ".local", "bin"))
	return &user{World: w, t: t, today: w.Binaries, printed: facts{}}
}

func (r release) newUser(t *testing.T) *user {
	u := newUser(t)
	u.Binaries = r.Binaries
	return u
}

func (u *user) must(err error) {
	u.t.Helper()
	must(u.t, err)
}

func (u *user) path(name string) string { return filepath.Join(u.UserHome, name) }

func (u *user) write(name, text string) string {
	u.t.Helper()
	u.must(world.WriteFile(u.path(name), []byte(text)))
	return u.path(name)
}

func (u *user) read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.path(name))
	u.must(err)
	return string(data)
}

func (u *user) folder(name string) string {
	u.t.Helper()
	u.must(os.MkdirAll(u.path(name), 0o700))
	return u.path(name)
}

func (u *user) decode(text string) (value object) {
	u.t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		u.t.Fatalf("%v in %q", err, text)
	}
	return value
}

// list returns the objects of a JSON array.
func list(value any) (objects []object) {
	items, _ := value.([]any)
	for _, item := range items {
		objects = append(objects, item.(object))
	}
	return objects
}

// run runs a command that must succeed, such as "project list".
func (u *user) run(command string, args ...string) string {
	u.t.Helper()
	result := u.Run(append(strings.Fields(command), args...)...)
	if result.Code != 0 {
		u.t.Fatalf("%s %s %q: %s", u.CLI, command, args, result)
	}
	return result.Stdout
}

// json is run with --json.
func (u *user) json(command string, args ...string) object {
	u.t.Helper()
	value := u.decode(u.run(command, append(args, "--json")...))
	u.printed.addFields(command+" --json ", value)
	return value
}

// command is for the uses that World has no method for.
func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.Dir, u.Env
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that demo stops its daemon
	return cmd
}

// pipe runs a program on some input.
func (u *user) pipe(input, program string, args ...string) string {
	u.t.Helper()
	cmd := u.command(program, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.Output()
	u.must(err)
	return string(output)
}

func (u *user) eventually(what string, ok func() bool) {
	u.t.Helper()
	if !world.Eventually(ok) {
		u.t.Fatalf("timed out waiting until %s", what)
	}
}

// newSession plans a Claude Code session that starts now, so that pauses and purges apply to it.
func (u *user) newSession(folder string) *world.Transcript {
	u.sessions++
	session := u.Transcript(world.Claude, fmt.Sprint("session ", u.sessions), u.folder(folder))
	session.Clock = time.Now().UTC()
	return session
}

// hook returns what the stub printed. On a busy machine it may give up and
// print nothing, so a caller that needs an answer asks again.
func (u *user) hook(agent string, payload object) string {
	u.t.Helper()
	result := u.RunHook(agent, payload)
	if result.Code != 0 {
		u.t.Fatalf("%s: %s", u.Hook, result)
	}
	if result.Stdout != "" {
		u.printed.addFields(fmt.Sprint(payload["hook_event_name"], " hook "), u.decode(result.Stdout))
	}
	return result.Stdout
}

// found returns the ids of a search's hits that hold the word. A hybrid search has others too.
func (u *user) found(word string, filters ...string) (ids []string) {
	u.t.Helper()
	for _, hit := range list(u.json("search", append(filters, word, "-k", "100")...)["hits"]) {
		id := hit["id"].(string)
		if strings.Contains(u.run("show", id, "--json"), word) {
			ids = append(ids, id)
		}
	}
	return ids
}
