//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"aforesaid/internal/launch"
	"aforesaid/rpc"
)

// webPage is a running `aforesaid web` or `aforesaid demo`.
type webPage struct {
	u   *user
	cmd *exec.Cmd
	url *url.URL
}

func (u *user) servePage(command string) *webPage {
	u.t.Helper()
	p := &webPage{u: u, cmd: exec.Command(u.CLI, command, "--json")}
	p.cmd.Env, p.cmd.Dir = u.Env, u.Dir
	stdout, err := p.cmd.StdoutPipe()
	u.must(err)
	u.must(p.cmd.Start())
	u.t.Cleanup(func() { _ = p.stop(syscall.SIGTERM) })
	var printed struct{ URL string }
	u.must(json.NewDecoder(stdout).Decode(&printed))
	p.url, err = url.Parse(printed.URL)
	u.must(err)
	return p
}

func (p *webPage) stop(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal) // Wait says more
	return p.cmd.Wait()
}

func (p *webPage) request(method, path, body string) io.ReadCloser {
	p.u.t.Helper()
	request, err := http.NewRequest(method, "http://"+p.url.Host+path, strings.NewReader(body))
	p.u.must(err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimPrefix(p.url.Fragment, "token="))
	response, err := http.DefaultClient.Do(request)
	p.u.must(err)
	if response.StatusCode != http.StatusOK {
		p.u.t.Fatalf("%s: %s", path, response.Status)
	}
	return response.Body
}

func viaPage[P, R any](p *webPage, method rpc.Method[P, R], params P) (result R) {
	p.u.t.Helper()
	encoded, err := json.Marshal(params)
	p.u.must(err)
	body := p.request(http.MethodPost, "/rpc/"+method.Name(), string(encoded))
	defer body.Close()
	p.u.must(json.NewDecoder(body).Decode(&result))
	return result
}

func TestWebRelaysCallsAndNoticesAcrossARestart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	page := u.servePage("web")
	stream := page.request(http.MethodGet, "/events", "")
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	if !lines.Scan() || lines.Text() != "{}" {
		t.Fatalf("the stream began with %q", lines.Text())
	}
	tr := u.claude("web")
	u.must(tr.Append(tr.Exchange("which queue did we choose", "Postgres.")))
	for lines.Scan() && !strings.Contains(lines.Text(), `"notice"`) {
	}
	if !strings.Contains(lines.Text(), `"notice"`) {
		t.Fatalf("no notice came: %v", lines.Err())
	}

	u.restart()
	for lines.Scan() { // it ends with the daemon, which tells the page to subscribe again
	}
	u.must(tr.Append(tr.Exchange("and the cache", "None.")))
	u.sync()
	latest := viaPage(page, rpc.SessionTimeline, rpc.TimelineParams{SessionID: tr.ID, Limit: 1, Latest: true})
	if len(latest.Memories) != 1 || latest.Memories[0].Title != "and the cache" || latest.PreviousCursor == "" || latest.NextCursor != "" {
		t.Errorf("the last page is %+v", latest)
	}

	if taken := u.Run("web", "--port", page.url.Port()); taken.Code != 1 || !strings.Contains(taken.Stderr, "another --port") {
		t.Errorf("a port in use: %s", taken)
	}
	if wrong := u.Run("web", "--port", "70000"); wrong.Code != 2 {
		t.Errorf("a port out of range: %s", wrong)
	}
	if err := page.stop(os.Interrupt); err != nil || !rpc.Running(u.Home) {
		t.Errorf("web should end cleanly and leave the daemon: %v", err)
	}
}

func TestDemoIsSelfContained(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	private := u.claude("private")
	u.must(private.Append(private.Exchange("my own secret zanzibar", "Noted.")))
	// The temporary folder is under the home, as on Windows, and so under this marker.
	temp := filepath.Join(u.UserHome, "t")
	u.must(os.Mkdir(temp, 0o700))
	u.must(os.WriteFile(filepath.Join(u.UserHome, ".aforesaid.toml"), []byte("project = \"mine\"\n[capture]\nignore_paths = [\"**\"]\n"), 0o600))
	u.Env = append(u.Env, "TMPDIR="+temp, "AFORESAID_HOME="+u.Home, "CLAUDE_CONFIG_DIR="+filepath.Join(u.UserHome, ".claude"), "AFORESAID_AUTO_RECALL=false")

	page := u.servePage("demo")
	status := viaPage(page, rpc.Status, rpc.Empty{})
	if len(status.Warnings) > 0 || status.SkippedLines > 0 || status.Observations == 0 {
		t.Errorf("the demo's status is %+v", status)
	}
	for _, source := range status.Sources {
		if !strings.HasPrefix(source.Path, temp) {
			t.Errorf("the demo reads %s", source.Path)
		}
	}
	if hits := viaPage(page, rpc.MemorySearch, rpc.SearchParams{Query: "zanzibar"}).Hits; len(hits) > 0 {
		t.Errorf("the demo has the user's history: %+v", hits)
	}
	for _, search := range []rpc.SearchParams{
		{Kind: "note"}, {Kind: "checkpoint"}, {Agent: "claude", File: "worker.go"}, {Agent: "codex", File: "merge.ts"}, {Agent: "gemini", File: "queue.yaml"},
	} {
		if len(viaPage(page, rpc.MemorySearch, search).Hits) == 0 {
			t.Errorf("the demo has nothing for %+v", search)
		}
	}
	if usage := viaPage(page, rpc.RecallUsage, rpc.UsageParams{}); usage.Recalls == 0 || usage.Silences == 0 {
		t.Errorf("the demo should show both recall and silence: %+v", usage)
	}

	u.must(page.stop(syscall.SIGHUP))
	if left, _ := os.ReadDir(temp); len(left) > 0 || launch.Alive(status.PID) {
		t.Errorf("the demo left %v, or its daemon", left)
	}
	if _, err := os.Stat(u.Home); !os.IsNotExist(err) {
		t.Errorf("the demo touched the real home: %v", err)
	}
}

func TestAKilledDemoLeavesNoDaemon(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a child's life to its parent's")
	}
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "TMPDIR="+u.UserHome)
	page := u.servePage("demo")
	pid := viaPage(page, rpc.Status, rpc.Empty{}).PID
	_ = page.stop(os.Kill)
	u.eventually("the daemon ends", func() bool { return !launch.Alive(pid) })
}
