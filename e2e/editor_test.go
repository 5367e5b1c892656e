package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// editor speaks frames to `aforesaid rpc --stdio`.
type editor struct {
	*user
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (u *user) editor() *editor {
	u.t.Helper()
	cmd := exec.Command(u.CLI, "rpc", "--stdio")
	cmd.Env, cmd.Dir = u.Env, u.Dir
	in, err := cmd.StdinPipe()
	u.must(err)
	out, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	stuck := time.AfterFunc(world.Patience, func() { _ = cmd.Process.Kill() })
	u.t.Cleanup(func() {
		stuck.Stop()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &editor{user: u, cmd: cmd, in: in, out: bufio.NewReader(out)}
}

func (e *editor) send(body string) {
	e.t.Helper()
	_, err := fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	e.must(err)
}

type message struct {
	ID     any
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *rpc.Error
}

func receive[T any](e *editor) (into T) {
	e.t.Helper()
	header, err := textproto.NewReader(e.out).ReadMIMEHeader()
	e.must(err)
	length, err := strconv.Atoi(header.Get("Content-Length"))
	e.must(err)
	body := make([]byte, length)
	_, err = io.ReadFull(e.out, body)
	e.must(err)
	e.must(json.Unmarshal(body, &into))
	return into
}

func (e *editor) call(method string, params any) json.RawMessage {
	e.t.Helper()
	body, err := json.Marshal(object{"jsonrpc": "2.0", "id": method, "method": method, "params": params})
	e.must(err)
	e.send(string(body))
	for {
		if m := receive[message](e); m.ID == method {
			if m.Error != nil {
				e.t.Fatalf("%s: %v", method, m.Error)
			}
			return m.Result
		}
	}
}

func (e *editor) awaitNotice(wanted func(rpc.Notice) bool) (all []rpc.Notice) {
	e.t.Helper()
	for {
		if m := receive[message](e); m.Method == rpc.MemoryNotice.Name() {
			var notice rpc.Notice
			e.must(json.Unmarshal(m.Params, &notice))
			if all = append(all, notice); wanted(notice) {
				return all
			}
		}
	}
}

func TestALanguageClientStartsTheDaemonAndLeavesItRunning(t *testing.T) {
	t.Parallel()
	e := newUser(t).editor()
	hello := e.call("initialize", object{"processId": 1, "rootUri": nil, "capabilities": object{}})
	if !strings.Contains(string(hello), `"memory/notice"`) {
		t.Errorf("initialize: %s", hello)
	}
	e.send(`{"jsonrpc":"2.0","method":"initialized","params":{}}`)
	e.call("shutdown", nil)
	e.send(`{"jsonrpc":"2.0","method":"exit"}`)
	if rest, _ := io.ReadAll(e.out); len(rest) > 0 || e.cmd.Wait() != nil {
		t.Errorf("after exit: %q, %v", rest, e.cmd.ProcessState)
	}
	call(e.user, rpc.Status, rpc.Empty{})
}

func TestABatchIsAnsweredInOneFrameEvenAfterInputEnds(t *testing.T) {
	t.Parallel()
	e := newUser(t).editor()
	e.send(`[]`)
	if m := receive[message](e); m.Error == nil || m.Error.Code != rpc.CodeInvalidRequest {
		t.Errorf("an empty batch: %+v", m)
	}
	e.send(`[{"jsonrpc":"2.0","method":"status"}]`) // only notifications, so no reply
	e.send(`[{"id":-1,"method":"status"},{"method":"status"},7,{"id":"x","method":"nope"},{"id":null,"method":"ingest/sync"}]`)
	e.must(e.in.Close())
	var got []string
	for _, m := range receive[[]message](e) {
		code := 0
		if m.Error != nil {
			code = m.Error.Code
		}
		got = append(got, fmt.Sprint(m.ID, " ", code, " ", m.Result != nil))
	}
	if want := []string{"-1 0 true", "<nil> -32600 false", "x -32601 false", "<nil> 0 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnImportReportsProgressBeforeItsReply(t *testing.T) {
	t.Parallel()
	e := newUser(t).editor()
	tr := e.claude("progress")
	e.must(tr.Append(tr.Exchange("rotate the signing keys", "Rotated.")))
	e.send(`{"id":1,"method":"ingest/sync","params":{"workDoneToken":"mine"}}`)
	var kinds []string
	for m := receive[message](e); m.ID == nil; m = receive[message](e) {
		var report rpc.ProgressParams
		e.must(json.Unmarshal(m.Params, &report))
		kinds = append(kinds, fmt.Sprint(report.Token, " ", report.Value.Kind))
	}
	if kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "mine report" }); !slices.Equal(kinds, []string{"mine begin", "mine end"}) {
		t.Errorf("progress: %q", kinds)
	}
}

func TestASubscriberHearsOfItsProjectOnly(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	e := u.editor()
	e.call("memory/subscribe", object{"cwd": u.project()})
	other, tr := u.Transcript(world.Claude, "other", u.project()+"-other"), u.claude("mine")
	u.must(other.Append(other.Exchange("repaint the bikeshed", "Painted.")))
	u.sync()
	u.must(tr.Append(tr.Exchange("why does the pangolin exporter drop the quarterly invoices", "Its cursor skipped the last page.")))
	heard := e.awaitNotice(func(n rpc.Notice) bool { return n.Type == rpc.NoticeMemory })
	if len(heard) != 1 || !strings.HasPrefix(heard[0].Memory.Title, "why does the pangolin") {
		t.Fatalf("heard %+v", heard)
	}
	id := heard[0].Memory.ID

	call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventPreCompact, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd})
	e.awaitNotice(func(n rpc.Notice) bool { return n.Type == rpc.NoticeCheckpoint && n.Memory.SessionID == tr.ID })

	next := u.claude("next")
	prompt := "the pangolin exporter drops the quarterly invoices again"
	next.Clock = time.Now().Add(-time.Second)
	call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventPrompt, Agent: "claude", SessionID: next.ID, Cwd: tr.Cwd, Prompt: prompt})
	e.awaitNotice(func(n rpc.Notice) bool { return n.Type == rpc.NoticeInjection && len(n.Served.Given) > 0 })
	u.must(next.Append(next.Exchange(prompt, "Same cause.")))
	u.sync()
	if served := call(u, rpc.RecallLog, rpc.RecallLogParams{}).Prompts[0]; served.Exchange == nil || served.Exchange.Title != prompt ||
		!slices.Contains(served.Given[0].Shared, "pangolin") {
		t.Errorf("the log does not say why: %+v", served)
	}

	call(u, rpc.MemoryForget, rpc.ForgetParams{IDs: []string{id}, Confirm: true})
	e.awaitNotice(func(n rpc.Notice) bool { return n.Type == rpc.NoticeRefresh })
}

func TestASubscriberHearsOfAnErasureThatDeletesNoMemory(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	e := u.editor()
	e.call("memory/subscribe", object{})
	u.say(u.claude("a"), "Discuss zqkept")
	e.awaitNotice(func(n rpc.Notice) bool { return n.Type == rpc.NoticeMemory })
	call(u, rpc.MemoryForget, rpc.ForgetParams{Query: "zqabsent", Confirm: true})
	e.awaitNotice(func(n rpc.Notice) bool { return n.Type == rpc.NoticeRefresh })
}

func TestASubscriberThatNeverReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	e := u.editor()
	e.call("memory/subscribe", nil)
	for range 200 { // replies that fill the pipe and the socket
		e.send(`{"id":1,"method":"rpc.discover"}`)
	}
	tr := u.claude("busy")
	for i := range 20 {
		u.must(tr.Append(tr.Exchange(fmt.Sprint("step ", i), "Done.")))
		call(u, rpc.HookEvent, rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: tr.ID, TranscriptPath: tr.Path, Cwd: tr.Cwd})
	}
	u.wantHumans(tr, 20)
}
