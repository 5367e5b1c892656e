package e2e

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"aforesaid/internal/install/doctor"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/testenv/tinybert"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// withLoginHistory stores seven exchanges, of which the oldest is about a login.
func (u *user) withLoginHistory() *world.Transcript {
	tr := u.claude("history")
	u.must(tr.Append(tr.Exchange(loginPrompt, loginReply), tr.Exchange("Invoice totals are wrong.", "Cents were lost in rounding."), exchanges(tr, 1, 5)))
	return tr
}

func withEndpoint(t *testing.T) (*user, *endpoint) {
	t.Helper()
	u := newUser(t)
	e := u.endpoint()
	u.withLoginHistory()
	u.must(u.Configure(e.settings("first")))
	u.must(u.Start())
	u.embedded()
	return u, e
}

// hold keeps the requests that match waiting until release is called, or their sender leaves.
func (e *endpoint) hold(matches func(model string, input []string) bool) (release func()) {
	released := make(chan struct{})
	e.intercept(func(r *http.Request, model string, input []string) int {
		if matches(model, input) {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		return 0
	})
	return func() { close(released) }
}

func mentioning(word string) func(string, []string) bool {
	return func(_ string, input []string) bool { return strings.Contains(strings.Join(input, " "), word) }
}

func TestAParaphraseIsFoundOnlyWithAnEmbedder(t *testing.T) {
	u := newUser(t)
	e := u.endpoint()
	u.withLoginHistory()
	u.must(u.Configure(strings.Replace(e.settings("first"), "openai", "none", 1)))
	u.must(u.Start())
	u.starts(u.claude("new"), "startup")
	status, result := u.sync(), call(u, rpc.MemorySearch, rpc.SearchParams{Query: loginParaphrase})
	if status.Semantic != nil || result.Mode != rpc.ModeLexical || result.Fallback != "" || len(result.Hits) > 0 || u.prompt(loginParaphrase, nil) != (rpc.EventResult{}) {
		t.Errorf("with no embedder: %+v, %+v", status.Semantic, result)
	}
	if _, err := os.Stat(filepath.Join(u.Home, "models")); err == nil || len(e.received("")) > 0 {
		t.Errorf("with no embedder, there is a folder of models, or %q was sent", e.received(""))
	}

	u.must(u.Configure(e.settings("first")))
	if s := u.embedded(); s.Vectors != 7 || s.Memories != 7 || s.Pending != 0 {
		t.Errorf("coverage: %+v", s)
	}
	u.wantIn(u.run(0, "status"), "first at 127.0.0.1", "7 of 7 memories embedded")
	u.finds(doctor.OK, "embedder", "7 of 7")
	u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: loginParaphrase}), "zqtoken")
	u.wantIn(u.recall(loginParaphrase).Specific.Context, "zqtoken")
	u.wantIn(u.run(0, "why", "--scope", "all", loginParaphrase), "chosen", "cosine", "meaning")
	u.wantNoHits("volcanic basalt columns", `"people cannot sign"`)
	for _, params := range []rpc.SearchParams{{Agent: "codex"}, {Kind: "note"}, {Since: time.Now().Add(time.Hour)}} {
		params.Query = loginParaphrase
		if hits := u.hybridSearch(params).Hits; len(hits) > 0 {
			t.Errorf("%+v lets %+v through", params, hits)
		}
	}
	if got := u.hybridPrompt("Draw volcanic basalt columns in the terrain editor"); got != "" {
		t.Errorf("an unrelated prompt was given %s", got)
	}
	if got := u.tell(rpc.Event{Name: rpc.EventPrompt, Prompt: loginParaphrase, Cwd: u.folder("shop", true)}, u.claude("elsewhere")); got.Context != "" {
		t.Errorf("another project was given %s", got.Context)
	}
	if u.prompt("run the tests", nil); len(e.received("run the tests")) > 0 {
		t.Error("a routine prompt was sent")
	}
	if got := u.prompt(loginParaphrase, map[string]string{"embedder": "none"}); got != (rpc.EventResult{}) {
		t.Errorf("a hook that turned the embedder off got %+v", got)
	}
}

func TestAFailingEmbedderLeavesALexicalResultThatSaysSo(t *testing.T) {
	u, e := withEndpoint(t)
	const question = "Why does authentication fail for customers after a password reset?"
	wantLexical := func(why vectors.Mode) {
		t.Helper()
		u.eventually("a prompt falls back as "+string(why), func() bool {
			got := u.prompt(question, nil)
			if got.Mode != rpc.ModeLexical || !strings.Contains(got.Context, "zqtoken") {
				t.Fatalf("%s: %+v", why, got)
			}
			return got.Fallback == why.Reason()
		})
		u.wantIn(u.run(0, "why", "-k", "1"), why.Reason())
		u.wantIn(u.run(0, "status"), why.Reason())
		u.wantIn(u.recall(question).Specific.Context, "zqtoken")
	}

	release := e.hold(mentioning(""))
	wantLexical(vectors.Slow)
	u.awaitSemantic("prompts stop waiting", func(s rpc.Semantic) bool {
		u.prompt(question, nil)
		return s.Late
	})
	u.finds(doctor.Warn, "embedder", "too slowly")
	release()
	u.hybridPrompt(question)

	e.intercept(func(*http.Request, string, []string) int { return http.StatusUnauthorized })
	wantLexical(vectors.Broken)
	u.wantIn(u.run(0, "search", "password"), "zqtoken", "By words alone: the embedder")
	u.mcp(u.UserHome, "").gives("recall", object{"query": "password", "scope": "all"}, "zqtoken", "words alone")
	u.say(u.claude("later"), "Discuss zqprivate")
	u.sync()
	u.awaitSemantic("the background work fails", func(s rpc.Semantic) bool { return s.Failures > 0 })
	u.finds(doctor.Fail, "embedder", "401", "API key")
	u.say(u.claude("later still"), "Discuss zqmore")
	u.awaitSemantic("the backlog shows", func(s rpc.Semantic) bool { return s.Vectors == 7 && s.Memories == 9 })
	if logs := u.Logs(); !strings.Contains(logs, "401") || strings.Contains(logs, "no vector for") {
		t.Errorf("the log should have the status, and none of the server's words:\n%s", logs)
	}

	release = e.hold(mentioning(""))
	u.must(u.Stop())
	u.must(u.Configure(e.settings("second")))
	u.must(u.Start())
	wantLexical(vectors.Cold)
	release()
	u.embedded()
	u.hybridPrompt(question)

	before := len(e.received(""))
	u.eventually("a session's start warms the model", func() bool {
		u.starts(u.claude("new"), "startup")
		return len(e.received("")) > before
	})
}

func TestEmbeddingGoesNewestFirstAndResumes(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	e := u.endpoint()
	tr := u.claude("long")
	u.must(tr.Append(exchanges(tr, 1, 80), tr.Exchange("Discuss zqpoison", "Done.")))
	u.sync()
	release := e.hold(mentioning(marker(1)))
	u.must(u.Configure(e.settings("first")))
	u.eventually("the oldest is on its way", func() bool { return len(e.received(marker(1))) > 0 })
	u.awaitSemantic("the others are embedded", func(s rpc.Semantic) bool { return s.Vectors == 64 && s.Pending == 17 && s.State == rpc.ModelEmbedding })
	if sent := e.received("Please rename"); !strings.Contains(sent[0], marker(80)) || !strings.Contains(sent[79], marker(1)) {
		t.Errorf("the order was %q", sent)
	}
	u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: "rename the " + strings.ToUpper(marker(1))}), marker(1))
	u.must(u.Kill())
	release()
	u.fork(tr, "fork")
	u.must(u.Start())
	if s := u.embedded(); s.Vectors != 162 || len(e.received(marker(80))) != 1 {
		t.Errorf("%+v, and one text was sent as %q", s, e.received(marker(80)))
	}

	e.intercept(func(_ *http.Request, _ string, input []string) int {
		return map[bool]int{true: http.StatusBadRequest}[mentioning("zqpoison")("", input)]
	})
	u.must(u.Configure(e.settings("second")))
	if s := u.embedded(); s.Vectors != 160 || s.Refused != 2 || s.Memories != 162 {
		t.Errorf("with a text that the server refuses: %+v", s)
	}
}

func TestChangingTheModelHasNoDowntime(t *testing.T) {
	t.Parallel()
	u, e := withEndpoint(t)
	release := e.hold(func(model string, input []string) bool {
		return model == "second" && mentioning("zqtoken")(model, input)
	})
	u.must(u.Configure(e.settings("second")))
	u.awaitSemantic("the change has begun", func(s rpc.Semantic) bool { return s.Name == "second" && s.Previous == "first" })
	u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: loginParaphrase}), "zqtoken")
	release()
	u.embedded()
	e.intercept(func(_ *http.Request, model string, _ []string) int {
		return map[bool]int{true: http.StatusNotFound}[model == "first"]
	})
	u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: loginParaphrase}), "zqtoken")
	u.eventually("the old vectors are gone", func() bool {
		defer func() { u.must(u.Start()) }()
		return u.queryDatabase("SELECT count(DISTINCT embedder) FROM vectors") == "1"
	})
}

func TestAVectorIsErasedWithItsMemory(t *testing.T) {
	t.Parallel()
	for name, left := range map[string]int{"forget": 6, "purge": 0, "forget with the embedder off": 6} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, e := withEndpoint(t)
			vector, err := hex.DecodeString(u.queryDatabase("SELECT hex(vector) FROM vectors JOIN entries USING (memory) WHERE text LIKE '%zqtoken%'"))
			u.must(err)
			onDisk := func() bool {
				paths, _ := filepath.Glob(filepath.Join(u.Home, "memory.db*"))
				return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(u.fileText(path), string(vector)) })
			}
			if !onDisk() {
				t.Fatal("the vector cannot be seen")
			}
			if strings.HasSuffix(name, "off") {
				u.must(u.Configure(""))
			}
			u.must(u.Start())
			if u.sync(); name == "purge" {
				u.run(0, "project", "purge", "ledger", "--yes")
			} else {
				u.run(0, "forget", "--query", "zqtoken", "--yes")
			}
			if onDisk() {
				t.Error("the vector is still in the database's files")
			}
			u.must(u.Configure(e.settings("first")))
			if s := u.embedded(); s.Vectors != left {
				t.Errorf("%d vectors, want %d", s.Vectors, left)
			}
		})
	}
	t.Run("while it is being embedded", func(t *testing.T) {
		t.Parallel()
		u, e := withEndpoint(t)
		release := e.hold(mentioning("zqlate"))
		u.say(u.claude("later"), "Discuss zqlate")
		u.eventually("it is on its way", func() bool { return len(e.received("zqlate")) > 0 })
		u.run(0, "forget", "--query", "zqlate", "--yes")
		release()
		if s, rows := u.embedded(), u.queryDatabase("SELECT count(*) FROM vectors WHERE memory > 0"); s.Vectors != 7 || rows != "7" {
			t.Errorf("%+v, in %s rows", s, rows)
		}
	})
}

func TestAnEndpointIsSentOnlyWhatMayBeStored(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	e := u.endpoint()
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	tr := u.claude("a")
	u.must(tr.Append(tr.Prompt("Deploy zqkept with "+secret+" for ACME-123456"), tr.Command("cat zqcommand", "zqoutput"), tr.Reply("Done.")))
	paused, excluded := u.folder("paused", true), u.folder("excluded", true)
	u.say(u.Transcript(world.Claude, "b", paused), "Discuss zqpaused")
	u.say(u.Transcript(world.Claude, "c", excluded), "Discuss zqexcluded")
	u.sync()
	u.run(0, "pause", "--project="+paused)
	keyFile := u.write("key", "zqkey\n")
	u.must(u.Configure(e.settings("first") + fmt.Sprintf("embedder_key_file = %q\nexclude = [%q]\nredact_patterns = ['ACME-\\d+']\n", keyFile, excluded)))
	if s := u.embedded(); s.Vectors != 1 || s.Withheld != 2 {
		t.Errorf("coverage: %+v", s)
	}
	u.hybridSearch(rpc.SearchParams{Query: "zqsearch " + secret + " ACME-123456"})
	u.hybridPrompt("Is zqprompt still " + secret + " for ACME-123456?")
	if got := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "zqexcluded", Cwd: excluded}); got.Fallback != vectors.Withheld.Reason() {
		t.Errorf("a search in an excluded folder: %+v", got)
	}
	for word, sent := range map[string]bool{
		"zqkept": true, "zqsearch": true, "zqprompt": true,
		secret: false, "ACME-123456": false, "zqcommand": false, "zqoutput": false, "zqpaused": false, "zqexcluded": false,
	} {
		if got := e.received(word); len(got) > 0 != sent {
			t.Errorf("%s was sent as %q", word, got)
		}
	}
	u.run(0, "resume", "--project="+paused)
	u.awaitSemantic("the pause's memory is embedded", func(s rpc.Semantic) bool { return s.Vectors == 2 })
	u.wantNoTrace("zqkey")
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.key != "Bearer zqkey" {
		t.Errorf("the key was %q", e.key)
	}
}

func TestHybridOnAndOffEditOnlyTheirSettings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.withLoginHistory()
	const mine = "# mine\nsave_interval = 7\n"
	u.must(u.Configure(mine + "embedder = \"none\"  # for now\n"))
	u.wantIn(u.run(1, "hybrid", "on", "--model", "gpt"), "no local model is called")
	u.wantIn(u.run(1, "hybrid", "on", "--model", u.folder("empty", false)), "config.json", "hybrid off")
	model := tinybert.New(1).Folder(t)
	u.wantIn(u.run(0, "hybrid", "on", "--model", model), "is on", "7 of 7 memories embedded")
	u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: loginPrompt}), "zqtoken")
	u.wantIn(u.hybridPrompt("Why does authentication fail for customers after a password reset?"), "zqtoken")
	u.run(0, "hybrid", "off")
	u.wantIn(u.fileText(filepath.Join(u.Home, "config.toml")), mine+"embedder = 'none'  # for now\n", model)
	if got := call(u, rpc.MemorySearch, rpc.SearchParams{Query: loginPrompt}); got.Mode != rpc.ModeLexical || got.Fallback != "" {
		t.Errorf("once off: %+v", got)
	}
}

func TestAFailedDownloadIsReportedAndHarmless(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.withLoginHistory()
	var requests atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer hub.Close()
	u.Env = append(u.Env, "HF_ENDPOINT="+hub.URL)
	u.must(u.Configure("reranker_model = 'none'"))
	if u.wantIn(u.run(0, "search", "--rerank", "password"), "zqtoken", "Not reranked"); requests.Load() > 0 {
		t.Error("a model was fetched against the settings")
	}
	u.must(u.Configure("embedder_model = 'nomic-embed-text'"))
	u.wantIn(u.run(1, "hybrid", "on"), "cannot download all-MiniLM-L6-v2", "keeps trying")
	u.wantIn(u.run(0, "search", "--rerank", "password"), "zqtoken", "By words alone", "Not reranked: cannot download ms-marco")
	u.finds(doctor.Warn, "reranker", "cannot download")
	u.write(filepath.Join(u.Home, "models", "all-MiniLM-L6-v2", "model.safetensors.partial"), "x")
	u.run(0, "uninstall", "--purge", "--yes")
	if _, err := os.Stat(u.Home); err == nil {
		t.Error("a purge left the home")
	}
}

// recorder is a server that refuses everything, and lists what it was asked.
func recorder(t *testing.T, status int, header http.Header) (address string, asked func() string) {
	var mu sync.Mutex
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, r.Method+" "+r.Host+r.URL.Path)
		maps.Copy(w.Header(), header)
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(requests, "\n")
	}
}

func TestARunningDaemonTakesAMirrorAndAProxyAndObeysARateLimit(t *testing.T) {
	t.Parallel()
	unused, askedUnused := recorder(t, http.StatusNotFound, nil)
	mirror, askedMirror := recorder(t, http.StatusTooManyRequests, http.Header{"Ratelimit": {`"resolvers";r=0;t=600`}})
	proxy, askedProxy := recorder(t, http.StatusForbidden, nil)
	u := newUser(t)
	u.Env = append(u.Env, "HF_ENDPOINT="+unused)
	u.withLoginHistory()
	u.must(u.Start())

	u.must(u.Configure(fmt.Sprintf("model_mirror = '%s/hub/'", mirror)))
	u.wantIn(u.run(1, "hybrid", "on"), "rate limit allows no request until")
	u.wantIn(u.run(0, "search", "--rerank", "password"), "Not reranked", "rate limit")
	if asked := askedMirror(); strings.Count(asked, "GET") != 1 || !strings.Contains(asked, "/hub/sentence-transformers/") {
		t.Errorf("the mirror was asked %q", asked)
	}

	host, withPassword := strings.TrimPrefix(unused, "http://"), strings.Replace(proxy, "//", "//me:hunter2@", 1)
	for settings, want := range map[string]string{
		"embedder = 'local'": "GET " + host + "/sentence-transformers/",
		"embedder = 'openai'\nembedder_model = 'm'\nembedder_url = 'https://" + host + "'": "CONNECT " + host,
	} {
		u.must(u.Configure(fmt.Sprintf("%s\nmodel_proxy = %q", settings, withPassword)))
		u.awaitSemantic("the proxy refuses", func(s rpc.Semantic) bool {
			return strings.Contains(askedProxy(), want) && strings.Contains(s.Error, "Forbidden")
		})
		u.wantNotIn(u.run(0, "status", "--json")+u.Logs(), "hunter2")
	}
	if asked := askedUnused(); asked != "" {
		t.Errorf("these went past the settings: %q", asked)
	}

	u.must(u.Configure("model_proxy = 'me:hunter2@localhost:3128'"))
	refused := u.run(1, "search", "password")
	u.wantIn(refused, "model_proxy", "starts with http://")
	u.wantNotIn(refused, "hunter2")
}

func TestRerankingReordersTheSameHitsEverywhere(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for n := range 30 {
		tr := u.claude(marker(n))
		u.must(tr.Append(exchanges(tr, n, n)))
	}
	u.must(u.Configure(fmt.Sprintf("reranker_model = %q", tinybert.NewReranker(1).Folder(t))))
	u.run(0, "sync")
	ids := func(result rpc.SearchResult) (ids []string) {
		for _, hit := range result.Hits {
			ids = append(ids, hit.ID)
		}
		return ids
	}
	plain := ids(call(u, rpc.MemorySearch, rpc.SearchParams{Query: "helper", K: 30}))
	result := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "helper", K: 30, Rerank: true})
	reranked := ids(result)
	if !result.Reranked || len(reranked) != 30 || slices.Equal(plain[:20], reranked[:20]) || !slices.Equal(plain[20:], reranked[20:]) {
		t.Fatalf("%v became %v (%s)", plain, reranked, result.NotReranked)
	}
	first := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "helper", K: 3, Rerank: true})
	second := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "helper", K: 3, Rerank: true, Cursor: first.NextCursor})
	if paged := append(ids(first), ids(second)...); !slices.Equal(paged, reranked[:6]) {
		t.Errorf("pages give %v, want %v", paged, reranked[:6])
	}
	u.wantIn(u.run(0, "search", "--rerank", "-k", "1", "helper"), reranked[0])
	u.mcp(u.UserHome, "").gives("recall", object{"query": "helper", "scope": "all", "k": 1, "rerank": true}, reranked[0])
}
