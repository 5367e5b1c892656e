package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/sourcegraph/jsonrpc2"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// TestScripts runs the scenarios in testdata. They have three more commands:
//
//	exits CODE ARG...                     run aforesaid, and want that status
//	say AGENT SESSION DIR PROMPT REPLY    append an exchange to a transcript
//	firsthit VAR                          set VAR to the first ID in the JSON on stdout
func TestScripts(t *testing.T) {
	t.Parallel()
	type scene struct {
		*world.World
		transcripts map[string]*world.Transcript
	}
	bin := world.For(t).Binaries
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			w, err := world.New(bin, env.WorkDir)
			if err != nil {
				return err
			}
			env.Vars = append(env.Vars, w.Env...)
			env.Values["scene"] = scene{w, map[string]*world.Transcript{}}
			env.Defer(func() {
				if err := w.Close(); err != nil {
					t.Error(err)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, exit := 0, new(exec.ExitError)
				if err := ts.Exec(bin.CLI, args[1:]...); errors.As(err, &exit) {
					code = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit status %d, want %s", code, args[0])
				}
			},
			"say": func(ts *testscript.TestScript, _ bool, args []string) {
				s := ts.Value("scene").(scene)
				tr := s.transcripts[args[1]]
				if tr == nil {
					shape := map[string]world.Shape{"claude": world.Claude, "codex": world.Codex}[args[0]]
					tr = s.Transcript(shape, args[1], ts.MkAbs(args[2]))
					tr.Clock = tr.Clock.AddDate(0, 0, len(s.transcripts))
					s.transcripts[args[1]] = tr
					ts.Check(os.MkdirAll(tr.Cwd, 0o700))
				}
				ts.Check(tr.Append(tr.Exchange(args[3], args[4])))
			},
			"firsthit": func(ts *testscript.TestScript, _ bool, args []string) {
				var result rpc.SearchResult
				ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &result))
				if len(result.Hits) == 0 {
					ts.Fatalf("no hits")
				}
				ts.Setenv(args[0], result.Hits[0].ID)
			},
		},
	})
}

func TestProtocolMismatchNamesBothSidesAndTheCure(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.must(os.MkdirAll(filepath.Join(u.Home, "run"), 0o700))
	listener, err := net.Listen("unix", filepath.Join(u.Home, "run", "rpc.sock"))
	u.must(err)
	defer listener.Close()
	future := jsonrpc2.HandlerWithError(func(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
		if request.Method == rpc.Initialize.Name() {
			return rpc.InitializeResult{Version: "99.1.0", Protocol: 99}, nil
		}
		return nil, &jsonrpc2.Error{Code: rpc.CodeProtocol, Message: "wrong protocol"}
	})
	go func() {
		if conn, err := listener.Accept(); err == nil {
			jsonrpc2.NewConn(t.Context(), jsonrpc2.NewBufferedStream(conn, jsonrpc2.VSCodeObjectCodec{}), future)
		}
	}()
	ours := strings.TrimPrefix(strings.TrimSpace(u.Run("--version").Stdout), "aforesaid ")
	result := u.Run("search", "anything")
	for _, want := range []string{ours, "99.1.0", "protocol 99", "aforesaid service stop"} {
		if result.Code != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("no %q in: %s", want, result)
		}
	}
}
