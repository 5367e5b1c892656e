package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// A user has the agents and one project, and has run `aforesaid install`.
type user struct {
	*world.World
	t        *testing.T
	programs string
	modelURL string
	model    *model
	sessions []*session
}

func newUser(t *testing.T) *user {
	t.Helper()
	prefix := os.Getenv(clientsVariable)
	if prefix == "" {
		t.Skipf("needs the real agents: run .ci/clients, which sets %s", clientsVariable)
	}
	t.Parallel()
	u := &user{World: world.For(t), t: t, programs: filepath.Join(prefix, "node_modules", ".bin"), model: &model{}}
	server := httptest.NewServer(u.model)
	t.Cleanup(server.Close)
	u.modelURL = server.URL

	node, err := exec.LookPath("node")
	u.must(err)
	tmp := filepath.Join(u.UserHome, "tmp")
	u.Dir = filepath.Join(u.UserHome, "billing")
	u.must(os.Mkdir(tmp, 0o700))
	u.must(os.Mkdir(u.Dir, 0o700))
	u.Env = append(u.Env, "PATH="+u.programs+":"+filepath.Dir(node)+":/usr/bin:/bin",
		"SHELL=/bin/bash", "LANG=C.UTF-8", "TMPDIR="+tmp, "CLAUDE_CODE_TMPDIR="+tmp)
	for _, a := range agents {
		u.setUp(a)
	}
	u.run("install", "--no-service")
	return u
}

func (u *user) setUp(a agent) {
	env, files := a.setUp(u.modelURL, u.Dir)
	u.Env = append(u.Env, env...)
	for name, text := range files {
		u.must(world.WriteFile(filepath.Join(u.UserHome, name), []byte(text)))
	}
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// run runs an aforesaid command that must succeed, and returns its output.
func (u *user) run(args ...string) string {
	u.t.Helper()
	result := u.Run(args...)
	if result.Code != 0 {
		u.t.Fatalf("aforesaid %s: %s", strings.Join(args, " "), result)
	}
	return result.Stdout
}

// attempts bounds how often a step is tried. On a busy machine the stub can
// run out of time, and then it rightly says nothing.
const attempts = 5

// retry repeats a step until it reports that the stub was heard. Silence is the
// only thing to retry: the step fails the test itself for anything else.
func (u *user) retry(what string, heard func() bool) {
	u.t.Helper()
	for attempt := 1; attempt <= attempts; attempt++ {
		u.run("sync")
		if heard() {
			return
		}
		u.t.Logf("attempt %d: %s did not reach the model", attempt, what)
	}
	u.t.Fatalf("%s never reached the model", what)
}

// A session is one conversation. Only an agent's newest can take more prompts.
type session struct {
	user    *user
	agent   string
	program string
	args    []string
	resume  []string
	prompts int
	// stdout and stderr are those of the last run.
	stdout, stderr string
}

func (u *user) open(a agent) *session {
	s := &session{user: u, agent: a.name, program: cmp.Or(a.program, filepath.Join(u.programs, a.name)), args: a.start, resume: a.resume}
	u.sessions = append(u.sessions, s)
	return s
}

// send runs the agent on one prompt until its turn ends, and returns the
// requests that it made. The first is sure to hold the prompt.
func (s *session) send(prompt string, script ...reply) []request {
	u := s.user
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), world.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.program, append(slices.Clone(s.args), prompt)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.Dir, u.Env, 10*time.Second
	u.model.load(script)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	s.stdout, s.stderr = string(stdout), stderr.String()
	output := s.stdout + s.stderr
	requests := u.model.load(nil)
	if err != nil {
		u.t.Fatalf("%s, after %d requests: %v\n%s", s.agent, len(requests), err, output)
	}
	if len(requests) == 0 || requests[0].count(prompt) == 0 {
		u.t.Fatalf("%s made %d requests, and did not pass on %q:\n%s", s.agent, len(requests), prompt, output)
	}
	s.args = s.resume
	s.prompts++
	return requests
}

// checkRecord checks that each session counts exactly the prompts that were
// sent, and that the given text was stored but none of our own.
func (u *user) checkRecord(stored string) {
	u.t.Helper()
	u.run("sync")
	var list rpc.SessionListResult
	u.must(json.Unmarshal([]byte(u.run("sessions", "--json")), &list))
	const row = "%s: %d human messages, %d exchanges"
	var got, want []string
	for _, s := range list.Sessions {
		got = append(got, fmt.Sprintf(row, s.Agent, s.HumanMessages, s.Exchanges))
	}
	for _, s := range u.sessions {
		want = append(want, fmt.Sprintf(row, s.agent, s.prompts, s.prompts))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		u.t.Errorf("sessions:\n got %q\nwant %q", got, want)
	}

	if len(u.dataContaining(stored)) == 0 {
		u.t.Errorf("%q was not stored", stored)
	}
	for _, ours := range []string{historyTag, historyNotice, ownoutput.SavePrefix} {
		if paths := u.dataContaining(ours); len(paths) > 0 {
			u.t.Errorf("%q was stored in %q", ours, paths)
		}
	}
}

// These leave out the characters that agents escape.
var (
	historyTag          = strings.Trim(ownoutput.Open, "<>")
	historyNotice, _, _ = strings.Cut(ownoutput.Notice, "`")
)

// dataContaining lists the files of aforesaid, programs aside, that hold text.
func (u *user) dataContaining(text string) []string {
	u.t.Helper()
	paths, err := u.FilesContaining(text)
	u.must(err)
	return slices.DeleteFunc(paths, func(path string) bool {
		name := filepath.Base(path)
		return name == filepath.Base(u.CLI) || name == filepath.Base(u.Hook)
	})
}
