//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/rpc"
)

const (
	prompt = `{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/p","prompt":"the queue"}`
	stop   = `{"hook_event_name":"Stop","session_id":"s","cwd":"/p"}`
)

var stub string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "stub")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	stub = filepath.Join(dir, "aforesaid-hook")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", stub, ".").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome is short enough to hold its own socket.
func newHome(t *testing.T) string {
	home, err := os.MkdirTemp("/tmp", "home")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return home
}

// runWith fails the test unless the stub exits 0 by itself, with nothing on stderr.
func runWith(t *testing.T, home string, stdin io.Reader, stdout io.Writer, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, stub, args...)
	cmd.Env = []string{"HOME=" + home, "AFORESAID_HOME=" + home}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	if err := cmd.Run(); err != nil || stderr.Len() > 0 {
		t.Fatalf("%v: %v, stderr %q", args, err, &stderr)
	}
}

func run(t *testing.T, home, payload string, args ...string) string {
	t.Helper()
	var stdout bytes.Buffer
	runWith(t, home, strings.NewReader(payload), &stdout, args...)
	return stdout.String()
}

// answered asks again after silence, which is the stub's right on a loaded machine.
func answered(ask func() string) (output string) {
	for try := 0; try < 20 && output == ""; try++ {
		output = ask()
	}
	return strings.TrimSpace(output)
}

func daemon(t *testing.T, home string, result rpc.EventResult) {
	server, err := rpc.Listen(home)
	must(t, err)
	rpc.HookEvent.Handle(server, func(context.Context, rpc.Event) (rpc.EventResult, error) { return result, nil })
	served := make(chan error)
	go func() { served <- server.Serve(t.Context()) }()
	t.Cleanup(func() { must(t, <-served); must(t, server.Close()) })
}

func listen(t *testing.T, home string) *net.UnixListener {
	must(t, os.Mkdir(filepath.Join(home, "run"), 0o700))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(home, "run", "rpc.sock"), Net: "unix"})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestEachEventHasItsChannel(t *testing.T) {
	home := newHome(t)
	daemon(t, home, rpc.EventResult{Context: "<a> & 日本", SaveRequest: "save"})
	for _, agent := range []string{"claude", "codex", "generic"} {
		for payload, want := range map[string]string{
			prompt:                               `{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"<a> & 日本"}}`,
			`{"hook_event_name":"SessionStart"}`: `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"<a> & 日本"}}`,
			stop:                                 `{"decision":"block","reason":"save"}`,
		} {
			if got := answered(func() string { return run(t, newHome(t), payload, "--agent", agent, "--home", home) }); got != want {
				t.Errorf("%s, %s: got %s", agent, payload, got)
			}
		}
	}
	for _, payload := range []string{
		`{"hook_event_name":"Stop","stop_hook_active":true}`, `{"hook_event_name":"PreCompact"}`, `{"hook_event_name":"SessionEnd"}`,
		`{"hook_event_name":"SubagentStop"}`, `{"hook_event_name":7}`, "", "null", "[]", "\xff\x00", prompt[:30], strings.Repeat("[", 1<<20),
	} {
		if got := run(t, home, payload); got != "" {
			t.Errorf("%.50q: printed %s", payload, got)
		}
	}
	for _, arg := range []string{"--help", "-h", "--nope", "--agent", "--agent=nope", "stray"} {
		if got := run(t, home, stop, arg); got != "" {
			t.Errorf("%s: printed %s", arg, got)
		}
	}
	if got := answered(func() string { return run(t, home, "", "--version") }); !strings.HasPrefix(got, "aforesaid-hook 0.") {
		t.Errorf("--version: %q", got)
	}
}

func TestOversizedContextIsDropped(t *testing.T) {
	home := newHome(t)
	daemon(t, home, rpc.EventResult{Context: strings.Repeat("x", 9501)})
	if got := run(t, home, prompt); got != "" {
		t.Errorf("printed %d bytes", len(got))
	}
}

func TestOpenStdinAndClosedStdout(t *testing.T) {
	home := newHome(t)
	daemon(t, home, rpc.EventResult{SaveRequest: "save"})
	leftOpen := func(payload string) string {
		reader, writer, err := os.Pipe()
		must(t, err)
		defer reader.Close()
		defer writer.Close()
		fmt.Fprint(writer, payload)
		var stdout bytes.Buffer
		runWith(t, home, reader, &stdout)
		return stdout.String()
	}
	if answered(func() string { return leftOpen(stop) }) == "" || leftOpen(stop[:20]) != "" {
		t.Error("with stdin open, only a complete payload must be answered")
	}
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	must(t, reader.Close())
	runWith(t, home, strings.NewReader(stop), writer)
}

func TestStaleSocket(t *testing.T) {
	home := newHome(t)
	listener := listen(t, home)
	listener.SetUnlinkOnClose(false)
	must(t, listener.Close())
	for range 50 {
		if got := run(t, home, prompt) + run(t, home, stop); got != "" {
			t.Fatalf("printed %s", got)
		}
	}
	daemon(t, home, rpc.EventResult{SaveRequest: "save"})
	if answered(func() string { return run(t, home, stop) }) == "" {
		t.Error("no answer from the daemon that replaced the socket")
	}
}

func TestFrozenDaemon(t *testing.T) {
	home := newHome(t)
	listen(t, home)
	huge := strings.Replace(prompt, "queue", strings.Repeat("x", 1<<20), 1)
	if got := run(t, home, stop) + run(t, home, huge); got != "" {
		t.Errorf("printed %s", got)
	}
}

func TestMisbehavingDaemon(t *testing.T) {
	frame := func(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }
	good := frame(`{"id":1,"result":{"save_request":"save"}}`)
	for _, reply := range []string{
		good, "", good[:len(good)-3], "\x00junk\r\n\r\n", "Content-Length: 99999999999\r\n\r\n",
		frame("null"), frame("[{}]"), frame(`{"id":1,"method":"x"}`), frame(`{"id":1,"result":null}`),
		frame(`{"id":9,"result":{"save_request":"save"}}`), frame(`{"id":1,"result":{"save_request":"save","context":7}}`),
		frame(fmt.Sprintf(`{"id":1,"error":{"code":%d,"message":"protocol 2"}}`, rpc.CodeProtocol)),
	} {
		home := newHome(t)
		listener := listen(t, home)
		go func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				_, _ = conn.Read(make([]byte, 4096))
				fmt.Fprint(conn, reply)
				_ = conn.Close()
			}
		}()
		if reply == good {
			if answered(func() string { return run(t, home, stop) }) == "" {
				t.Error("the mock's one good reply was not printed")
			}
		} else if got := run(t, home, stop); got != "" {
			t.Errorf("%q: printed %s", reply, got)
		}
	}
}

func TestStubLinksNothingHeavy(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		cmd := exec.Command("go", "list", "-buildvcs=false", "-deps", ".")
		cmd.Env = append(os.Environ(), "GOOS="+system)
		output, err := cmd.Output()
		must(t, err)
		if !bytes.Contains(output, []byte("aforesaid/rpc\n")) {
			t.Fatalf("%s: unexpected listing %s", system, output)
		}
		// Each of these adds start-up time to every prompt.
		for _, banned := range []string{"bluge", "sqlite", "fsnotify", "kardianos", "cobra", "charm.land", "charmbracelet", "net/http"} {
			if bytes.Contains(output, []byte(banned)) {
				t.Errorf("%s: the stub links %s", system, banned)
			}
		}
	}
}
