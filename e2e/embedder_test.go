package e2e

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"unicode"

	"aforesaid/internal/text/words"
	"aforesaid/rpc"
)

// An endpoint is an embeddings server that counts words, and knows a few synonyms.
type endpoint struct {
	*httptest.Server

	mu   sync.Mutex
	sent []string
	key  string
	// before, if set, sees each request first, and returns an HTTP status to fail it with.
	before func(r *http.Request, model string, input []string) int
}

var synonyms = map[string]string{
	"people": "customers", "sign": "authentication", "cannot": "fails", "recovering": "reset", "passphrase": "password",
	"money": "invoice", "pennies": "cents", "vanish": "lost", "sums": "totals",
}

const (
	loginPrompt, loginReply = "Authentication fails for customers after a password reset.", "The stale zqtoken was cached."
	loginParaphrase         = "Why is it that people cannot sign in after recovering a passphrase?"
)

func (u *user) endpoint() *endpoint {
	e := new(endpoint)
	e.Server = httptest.NewServer(e)
	u.t.Cleanup(func() {
		u.must(u.Stop()) // which ends any request that is held
		e.Close()
	})
	return e
}

func (e *endpoint) settings(model string) string {
	return fmt.Sprintf("embedder = 'openai'\nembedder_url = %q\nembedder_model = %q\n", e.URL, model)
}

func (e *endpoint) intercept(before func(r *http.Request, model string, input []string) int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.before = before
}

// received returns the texts that hold part, in the order that they came.
func (e *endpoint) received(part string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.sent), func(text string) bool { return !strings.Contains(text, part) })
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	e.mu.Lock()
	e.sent, e.key = append(e.sent, request.Input...), r.Header.Get("Authorization")
	before := e.before
	e.mu.Unlock()
	if before != nil {
		if status := before(r, request.Model, request.Input); status != 0 {
			http.Error(w, "no vector for "+request.Input[0], status)
			return
		}
	}
	var data []object
	for i, text := range request.Input {
		vector := make([]float32, 512+len(request.Model)) // so that models cannot be mixed unnoticed
		vector[0] = 0.3
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if same, known := synonyms[word]; known {
				word = same
			}
			if !words.IsStopWord(word) {
				vector[crc32.ChecksumIEEE([]byte(word))%uint32(len(vector))]++
			}
		}
		data = append(data, object{"index": i, "embedding": vector})
	}
	_ = json.NewEncoder(w).Encode(object{"data": data}) // the daemon may have hung up
}

func (u *user) embedded() rpc.Semantic {
	u.t.Helper()
	state, err := u.AwaitVectors()
	if u.must(err); state == nil {
		u.t.Fatal("there is no embedder")
	}
	return *state
}

func (u *user) awaitSemantic(what string, ok func(rpc.Semantic) bool) (state rpc.Semantic) {
	u.t.Helper()
	u.eventually(what, func() bool {
		s := call(u, rpc.Status, rpc.Empty{}).Semantic
		if s != nil {
			state = *s
		}
		return s != nil && ok(state)
	})
	return state
}

// hybridSearch asks until the embedder answers in time.
func (u *user) hybridSearch(params rpc.SearchParams) (result rpc.SearchResult) {
	u.t.Helper()
	u.eventually("a search is hybrid", func() bool {
		result = call(u, rpc.MemorySearch, params)
		return result.Mode == rpc.ModeHybrid
	})
	return result
}

func (u *user) wantFirst(result rpc.SearchResult, text string) {
	u.t.Helper()
	if len(result.Hits) == 0 || !strings.Contains(result.Hits[0].Snippet, text) {
		u.t.Fatalf("%q is not first in %+v", text, result)
	}
}

// prompt is from a new session, with no deadline but the embedder's own.
func (u *user) prompt(text string, settings map[string]string) rpc.EventResult {
	u.t.Helper()
	u.askers++
	return u.event(u.claude(fmt.Sprint("asker ", u.askers)), rpc.EventPrompt, func(e *rpc.Event) { e.Prompt, e.Settings = text, settings })
}

// hybridPrompt asks until the embedder answers in time.
func (u *user) hybridPrompt(text string) (context string) {
	u.t.Helper()
	u.eventually("a prompt is hybrid", func() bool {
		result := u.prompt(text, nil)
		context = result.Context
		return result.Mode == rpc.ModeHybrid
	})
	return context
}
