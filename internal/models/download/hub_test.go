package download

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	content = strings.Repeat("0123456789", 1000)
	repo    = Repo{"owner/model", "abc", []File{{"weights", int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}}}
)

// fakeServer answers with each handler in turn, and then with the last one.
type fakeServer struct {
	server
	mutex  sync.Mutex
	ranges []string
}

func newFakeServer(t *testing.T, handlers ...http.HandlerFunc) *fakeServer {
	m := &fakeServer{}
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/owner/model/resolve/abc/weights" {
			t.Errorf("asked for %s", r.URL)
		}
		m.mutex.Lock()
		handler := handlers[min(len(m.ranges), len(handlers)-1)]
		m.ranges = append(m.ranges, strings.TrimPrefix(r.Header.Get("Range"), "bytes="))
		m.mutex.Unlock()
		handler(w, r)
	}))
	t.Cleanup(func() { local.Close(); notBefore.Delete(local.URL) })
	m.server = server{local.URL, func(int) time.Duration { return time.Millisecond }, time.Minute, nil}
	return m
}

func (m *fakeServer) asked() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.ranges)
}

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		fmt.Fprint(w, body)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func breaksOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	fmt.Fprint(w, content[:3000])
}

func stalls(w http.ResponseWriter, r *http.Request) {
	breaksOff(w, r)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func TestFetch(t *testing.T) {
	type handlers = []http.HandlerFunc
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Path+"?signed", http.StatusFound)
	}
	for name, c := range map[string]struct {
		before   map[string]string
		handlers handlers
		ranges   []string
		err      string
	}{
		"plain":               {nil, handlers{whole}, []string{""}, ""},
		"already there":       {map[string]string{"weights": content}, handlers{whole}, nil, ""},
		"damaged on disk":     {map[string]string{"weights": content[1:] + "x"}, handlers{whole}, []string{""}, ""},
		"resumes":             {nil, handlers{breaksOff, redirect, whole}, []string{"", "3000-", "3000-"}, ""},
		"server cannot":       {nil, handlers{breaksOff, text(content)}, []string{"", "3000-"}, ""},
		"server will not":     {nil, handlers{breaksOff, status(416), whole}, []string{"", "3000-", ""}, ""},
		"wrong partial":       {map[string]string{"weights.partial": "junk"}, handlers{whole}, []string{"4-", ""}, ""},
		"long partial":        {map[string]string{"weights.partial": content + "x"}, handlers{whole}, []string{""}, ""},
		"finished partial":    {map[string]string{"weights.partial": content}, handlers{whole}, nil, ""},
		"busy":                {nil, handlers{status(503), status(429), whole}, []string{"", "", ""}, ""},
		"down":                {nil, handlers{status(500)}, []string{"", "", "", ""}, "answered 500"},
		"absent":              {nil, handlers{status(404)}, []string{""}, "answered 404"},
		"never gets further":  {nil, handlers{breaksOff}, []string{"", "3000-", "3000-", "3000-", "3000-"}, "stopped at byte 3000"},
		"a sign-in page":      {nil, handlers{text("<html>")}, []string{"", ""}, "not the model"},
		"another, longer one": {nil, handlers{text("x" + content)}, []string{"", ""}, "not the model"},
	} {
		t.Run(name, func(t *testing.T) {
			m, dir := newFakeServer(t, c.handlers...), t.TempDir()
			for name, text := range c.before {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var last int64
			err := repo.fetch(t.Context(), dir, func(done, total int64) {
				if last = done; done > total || total != repo.Size() {
					t.Errorf("progress was %d of %d", done, total)
				}
			}, m.server)
			if !slices.Equal(m.asked(), c.ranges) {
				t.Errorf("asked for %q, want %q", m.asked(), c.ranges)
			}
			got, readErr := os.ReadFile(filepath.Join(dir, "weights"))
			if c.err != "" {
				if err == nil || !strings.Contains(err.Error(), c.err) || readErr == nil || repo.Present(dir) {
					t.Errorf("got %v, and %d bytes in place", err, len(got))
				}
			} else if err != nil || string(got) != content || last != repo.Size() || !repo.Present(dir) {
				t.Errorf("got %v, %d bytes, and progress up to %d", err, len(got), last)
			}
		})
	}
}

func TestAnInterruptedFetchResumesAndIsPrivate(t *testing.T) {
	m, dir := newFakeServer(t, stalls, whole), filepath.Join(t.TempDir(), "model")
	t.Setenv("HF_ENDPOINT", m.endpoint+"/")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := repo.Fetch(ctx, dir, Route{}, func(done, _ int64) {
		if done == 3000 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || repo.Present(dir) {
		t.Fatalf("got %v", err)
	}
	if err := repo.Fetch(t.Context(), dir, Route{}, nil); err != nil || !slices.Equal(m.asked(), []string{"", "3000-"}) {
		t.Fatalf("got %v after asking for %q", err, m.asked())
	}
	for _, path := range []string{dir, filepath.Join(dir, "weights")} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestSilenceEndsATry(t *testing.T) {
	m := newFakeServer(t, stalls)
	m.silenceTimeout = 20 * time.Millisecond
	if err := repo.fetch(t.Context(), t.TempDir(), nil, m.server); err == nil || !strings.Contains(err.Error(), "sent nothing") {
		t.Errorf("got %v", err)
	}
}

func TestFetchesAtOnceDownloadOnce(t *testing.T) {
	m, dir := newFakeServer(t, whole), t.TempDir()
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			if err := repo.fetch(t.Context(), dir, nil, m.server); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if len(m.asked()) != 1 {
		t.Errorf("asked for %q", m.asked())
	}
}

func TestABadEndpointIsExplainedWithoutItsPassword(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(whole))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	noRetry := func(int) time.Duration {
		t.Error("it tried again")
		return 0
	}
	for endpoint, want := range map[string]string{
		"me:hunter2": "HF_ENDPOINT is not an http",
		strings.Replace(untrusted.URL, "//", "//me:hunter2@", 1): "certificate",
	} {
		err := repo.fetch(t.Context(), t.TempDir(), nil, server{endpoint, noRetry, time.Minute, nil})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
