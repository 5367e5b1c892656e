package web

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
)

// serving starts a server whose home has no daemon, so a call that passes every
// guard ends in 503.
func serving(t *testing.T) *Server {
	t.Helper()
	s, err := Listen(t.Context(), t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return s
}

type headers = map[string]string

func ask(t *testing.T, s *Server, request, body string, extra headers) (int, http.Header, string) {
	t.Helper()
	method, target, _ := strings.Cut(request, " ")
	r, err := http.NewRequest(method, "http://"+s.listener.Addr().String()+target, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+s.token)
	for name, value := range extra {
		r.Header.Set(name, value)
	}
	r.Host = extra["Host"]
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(text)
}

func TestGuards(t *testing.T) {
	s := serving(t)
	own := "http://" + s.listener.Addr().String()
	for _, c := range []struct {
		name, request, body string
		extra               headers
		want                int
	}{
		{"a good call", "POST /rpc/status", "{}", headers{"Origin": own}, 503},
		{"a good stream", "GET /events", "", nil, 503},
		{"a forwarded port", "POST /rpc/status", "{}", headers{"Host": "localhost:9", "Origin": "http://localhost:9"}, 503},
		{"the page needs no token", "GET /", "", headers{"Authorization": ""}, 200},

		{"no token", "POST /rpc/status", "{}", headers{"Authorization": ""}, 401},
		{"no token for the stream", "GET /events", "", headers{"Authorization": ""}, 401},
		{"an empty token", "POST /rpc/status", "{}", headers{"Authorization": "Bearer "}, 401},
		{"part of the token", "POST /rpc/status", "{}", headers{"Authorization": "Bearer " + s.token[:20]}, 401},
		{"another server's token", "POST /rpc/status", "{}", headers{"Authorization": "Bearer " + serving(t).token}, 401},
		{"a token in the query", "GET /events?token=" + s.token, "", headers{"Authorization": ""}, 401},
		{"a token in a cookie", "GET /events", "", headers{"Authorization": "", "Cookie": "token=" + s.token}, 401},

		{"another name", "GET /", "", headers{"Host": "site.example"}, 403},
		{"a name that starts like ours", "POST /rpc/status", "{}", headers{"Host": "127.0.0.1.site.example"}, 403},
		{"a name under localhost", "POST /rpc/status", "{}", headers{"Host": "site.localhost"}, 403},
		{"another site", "POST /rpc/status", "{}", headers{"Origin": "https://site.example"}, 403},
		{"another port's page", "POST /rpc/status", "{}", headers{"Origin": "http://127.0.0.1:9"}, 403},
		{"a sandboxed page", "POST /rpc/status", "{}", headers{"Origin": "null"}, 403},
		{"a preflight", "OPTIONS /rpc/status", "", headers{"Origin": "https://site.example"}, 403},

		{"reading a file", "POST /rpc/ingest/path", "{}", nil, 404},
		{"writing a file", "POST /rpc/archive/export", "{}", nil, 404},
		{"stopping the daemon", "POST /rpc/daemon/stop", "{}", nil, 404},
		{"posing as a hook", "POST /rpc/hook/event", "{}", nil, 404},
		{"a call by GET", "GET /rpc/memory/forget", "", nil, 404},
		{"an unknown filter", "POST /rpc/memory/forget", `{"query":"x","project":"y","confirm":true}`, nil, 400},
		{"no JSON", "POST /rpc/status", "status", nil, 400},
		{"too much", "POST /rpc/memory/search", `{"query":"` + strings.Repeat("x", maxBody) + `"}`, nil, 400},

		{"a folder", "GET /core/", "", nil, 404},
		{"a file that is no asset", "GET /core/lists.d.ts", "", nil, 404},
		{"a path that climbs", "GET /..%2f..%2fui%2fpage%2fmain.js", "", nil, 404},
	} {
		status, header, body := ask(t, s, c.request, c.body, c.extra)
		if status != c.want {
			t.Errorf("%s: got %d, want %d: %s", c.name, status, c.want, body)
		}
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the policy is %q", c.name, policy)
		}
		if header.Get("Cache-Control") != "no-store" || header.Get("Set-Cookie") != "" || header.Get("Access-Control-Allow-Origin") != "" || strings.Contains(body, s.token) {
			t.Errorf("%s: the response gives something away: %v %s", c.name, header, body)
		}
	}
}

func TestURLIsLoopbackWithTheTokenInItsFragment(t *testing.T) {
	s := serving(t)
	link, err := url.Parse(s.URL())
	if err != nil || !net.ParseIP(link.Hostname()).IsLoopback() || link.RequestURI() != "/" || len(link.Fragment) < len("token=")+26 {
		t.Errorf("the URL is %s (%v)", s.URL(), err)
	}
}

func TestEveryReferenceIsAnAssetOfOurOwn(t *testing.T) {
	s := serving(t)
	reference := regexp.MustCompile(`(?m)(?:^import .* from '|(?:src|href)="|url\()([^'"#)]+)`)
	found := 0
	err := fs.WalkDir(embedded, "ui/page", func(name string, entry fs.DirEntry, err error) error {
		content, _ := fs.ReadFile(embedded, name)
		for _, match := range reference.FindAllSubmatch(content, -1) {
			found++
			target := strings.TrimPrefix(path.Join(path.Dir(name), string(match[1])), "ui/page")
			if status, header, _ := ask(t, s, "GET "+target, "", nil); status != 200 || header.Get("Content-Type") != contentTypes[path.Ext(target)] {
				t.Errorf("%s names %s, which gives %d", name, match[1], status)
			}
		}
		return err
	})
	if err != nil || found < 20 {
		t.Fatalf("found %d references: %v", found, err)
	}
}

func TestThePageIsGivenEveryAgentAndKind(t *testing.T) {
	s := serving(t)
	_, _, lists := ask(t, s, "GET /core/lists.js", "", nil)
	_, _, styles := ask(t, s, "GET /styles/agents.css", "", nil)
	for _, a := range agent.All {
		if !strings.Contains(lists, fmt.Sprintf("[%q,%q]", a.Name, a.Title)) {
			t.Errorf("%s is not in %s", a.Name, lists)
		}
		if rule := fmt.Sprintf("=%q] { --agent: %s;", a.Name, a.Color); strings.Contains(styles, rule) != (a.Color != "") {
			t.Errorf("the colour of %s is wrong in %s", a.Name, styles)
		}
	}
	for _, kind := range kinds.All {
		if !strings.Contains(lists, `"`+kind+`"`) {
			t.Errorf("%s is not in %s", kind, lists)
		}
	}
}

func TestTheBrowserGetsAPrivateFileWithATicketForOneUse(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in browser is a shell script")
	}
	s, bin := serving(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, opener("").Args[0]), []byte("#!/bin/sh\nprintf %s \"$*\" >\"$0.args\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	remove, err := s.Open()
	if err != nil {
		t.Fatal(err)
	}
	var args []byte
	for deadline := time.Now().Add(time.Minute); len(args) == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		args, _ = os.ReadFile(opener("").Path + ".args")
	}
	info, err := os.Stat(string(args))
	if err != nil || info.Mode().Perm() != 0o600 || strings.Contains(string(args), s.ticket) {
		t.Fatalf("the browser got %q: %v, %v", args, info, err)
	}
	if page, _ := os.ReadFile(string(args)); !strings.Contains(string(page), "url="+s.link("ticket="+s.ticket)) || strings.Contains(string(page), s.token) {
		t.Errorf("the file does not redirect with the ticket alone: %s", page)
	}
	for _, try := range []struct {
		request, secret string
		want            int
	}{{"POST /token", "wrong", 401}, {"GET /events", s.ticket, 401}, {"POST /token", s.ticket, 200}, {"POST /token", s.ticket, 401}} {
		status, _, body := ask(t, s, try.request, "", headers{"Authorization": "Bearer " + try.secret})
		if status != try.want || strings.Contains(body, s.token) != (status == 200) {
			t.Errorf("%+v: got %d: %s", try, status, body)
		}
	}
	remove()
	if _, err := os.Stat(string(args)); !os.IsNotExist(err) {
		t.Errorf("the file is still there: %v", err)
	}
}
