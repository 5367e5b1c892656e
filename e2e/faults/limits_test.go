package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
)

// The figures here are those of docs/reference/limits.md.
const kb, mb = 1 << 10, 1 << 20

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func (v *victim) dial() (conn net.Conn) {
	v.t.Helper()
	conn, err := net.Dial("unix", v.path("run", "rpc.sock"))
	v.must(err)
	v.t.Cleanup(func() { _ = conn.Close() })
	v.must(conn.SetDeadline(time.Now().Add(world.Patience)))
	return conn
}

// reply sends raw bytes, and returns the body of the first frame that comes back.
func (v *victim) reply(conn net.Conn, raw string) string {
	v.t.Helper()
	_, _ = io.WriteString(conn, raw) // a refusal may come first
	reader, length := bufio.NewReader(conn), 0
	_, err := fmt.Fscanf(reader, "Content-Length: %d\r\n\r\n", &length)
	v.must(err)
	body := make([]byte, length)
	_, err = io.ReadFull(reader, body)
	v.must(err)
	return string(body)
}

func TestLimitsOfTheProtocol(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	v.history("ledger", 1, 40)
	v.must(v.Start())
	request := func(method, params string) string {
		return `{"id":1,"method":"` + method + `","params":` + params + `}`
	}
	status := request("status", "{}")
	nested := func(depth int) string {
		return frame(request("status", `{"a":`+strings.Repeat("[", depth-2)+strings.Repeat("]", depth-2)+"}"))
	}
	note := func(bytes int) string {
		return frame(request("memory/remember", `{"cwd":"/","supersedes":"none","text":"`+strings.Repeat("a ", bytes/2)+`a"}`))
	}
	for _, c := range []struct{ within, past, refusal string }{
		{"A: " + strings.Repeat("a", 4*kb-50) + "\r\n" + frame(status), "A: " + strings.Repeat("a", 4*kb) + "\r\n" + frame(status), "Content-Length"},
		{frame(status + strings.Repeat(" ", sample(16*mb, mb)-len(status))), frame(strings.Repeat(" ", 16*mb+1)), "larger than 16 MB"},
		{nested(64), nested(65), "deeper than 64"},
		{frame(request("memory/search", `{"query":"a","k":1000}`)), frame(request("memory/search", `{"query":"a","k":1001}`)), "from 1 to 1000"},
		{"", note(256 * kb), "256 KB"},
		{"", frame(request("memory/remember", `{"subject":"a","relation":"is","object":"`+strings.Repeat("b", 1000)+`"}`)), "over 1000 bytes"},
		{"", frame(request("handoff/put", `{"cwd":`+strconv.Quote(v.UserHome)+`,"text":"`+strings.Repeat("a", 64*kb+1)+`"}`)), "from 1 to 65536"},
	} {
		if conn := v.dial(); c.within != "" {
			if got := v.reply(conn, c.within); !strings.Contains(got, `"result"`) {
				t.Errorf("within the limit: %.300s", got)
			}
		}
		if got := v.reply(v.dial(), c.past); !strings.Contains(got, `"error"`) || !strings.Contains(got, c.refusal) {
			t.Errorf("want a refusal with %q: %.300s", c.refusal, got)
		}
	}

	v.must(v.Stop())
	v.must(v.Start())
	var held []net.Conn
	// Start's own connection may not have been let go yet.
	v.eventually("512 connections are served", func() bool {
		for len(held) < 512 {
			conn := v.dial()
			if !strings.Contains(v.reply(conn, frame(request("initialize", "{}"))), `"result"`) {
				return false
			}
			held = append(held, conn)
		}
		return true
	})
	if got := v.reply(v.dial(), ""); !strings.Contains(got, "too many connections") {
		t.Errorf("one more got %s", got)
	}
	for _, conn := range held {
		v.must(conn.Close())
	}
	v.eventually("there is room again", func() bool { return v.status().PID != 0 })
	v.wantAsClean()
}

func TestLimitsOfFiles(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	for _, c := range []struct {
		path    string
		limit   int
		command string
		code    int
		refusal string
	}{
		{filepath.Join(v.UserHome, "large.md"), 16 * mb, "ingest large.md", 1, "16 MB limit for a document"},
		{v.path("vault", "large.md"), mb, "status", 0, "1 MB limit for a note"},
		{v.path("config.toml"), mb, "search a", 1, "at most 1 MB"},
		{filepath.Join(tr.Cwd, ".aforesaid.toml"), 64 * kb, "status", 0, "64 KiB"},
	} {
		v.must(world.WriteFile(c.path, []byte(strings.Repeat("#", c.limit)+"\n")))
		v.talk(tr, 1)
		v.sync()
		v.wantOutput(c.command, c.code, c.refusal)
		v.must(os.Remove(c.path))
	}

	marker := filepath.Join(tr.Cwd, ".aforesaid.toml")
	v.must(os.WriteFile(marker, []byte("project = '"+strings.Repeat("a", 201)+"'"), 0o600))
	v.talk(tr, 1)
	if status := v.sync(); !warns(status, "at most 200 bytes") {
		t.Errorf("warnings: %q", status.Warnings)
	}
	v.must(os.Remove(marker))

	v.must(tr.Append(`{"a":` + strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000) + "}\n"))
	v.talk(tr, 1)
	if status := v.sync(); status.SkippedLines != 1 || status.Exchanges != 46 {
		t.Errorf("%d lines skipped, %d exchanges", status.SkippedLines, status.Exchanges)
	}

	// These two are sparse.
	settings, archive := filepath.Join(v.UserHome, ".claude", "settings.json"), filepath.Join(v.UserHome, "large.jsonl")
	v.must(errors.Join(os.WriteFile(settings, nil, 0o600), os.Truncate(settings, 64*mb+1)))
	v.wantOutput("install --agent claude --no-service --dry-run", 1, "too large for a settings file")
	if sample(1, 0) > 0 {
		v.must(errors.Join(os.WriteFile(archive, []byte(`{"format":"aforesaid-archive","version":1}`+"\n"), 0o600), os.Truncate(archive, 257*mb)))
		v.wantOutput("import large.jsonl", 1, "over 256 MB")
	}
	v.wantAsClean()
}

func TestAPayloadPastTheLimitIsIgnored(t *testing.T) {
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	result := v.RunHook("claude", tr.Payload("Stop", world.Object{"last_assistant_message": strings.Repeat("a", 64*mb)}))
	if result.Code != 0 || result.Stdout+result.Stderr != "" || v.sync().Delivery.Delivered.Count > 0 {
		t.Errorf("%s", result)
	}
	v.wantAsClean()
}
