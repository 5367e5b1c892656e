package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// An endpoint is an embeddings server that notes what it is sent.
type endpoint struct {
	url string

	mu   sync.Mutex
	sent []string
}

func newEndpoint(u *user) *endpoint {
	e := new(endpoint)
	server := httptest.NewServer(e)
	u.t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func (e *endpoint) settings() string {
	return fmt.Sprintf("embedder = 'openai'\nembedder_url = %q\nembedder_model = 'digest'\n", e.url)
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	e.mu.Lock()
	e.sent = append(e.sent, request.Input...)
	e.mu.Unlock()
	var data []object
	for i, text := range request.Input {
		var vector []float64
		for _, b := range sha256.Sum256([]byte(text)) {
			vector = append(vector, float64(b)-127.5)
		}
		data = append(data, object{"index": i, "embedding": vector})
	}
	_ = json.NewEncoder(w).Encode(object{"data": data}) // the daemon may have hung up
}

// embedded waits until every memory has a vector, and returns the history's
// texts that were sent since its last call. A word alone is only a search.
func (u *user) embedded(e *endpoint) []string {
	u.t.Helper()
	state, err := u.AwaitVectors()
	u.must(err)
	if state == nil || state.Vectors == 0 {
		u.t.Fatalf("there are no vectors: %+v", state)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	sent := e.sent
	e.sent = nil
	return slices.DeleteFunc(sent, func(text string) bool {
		return !slices.ContainsFunc(keptWords, func(word string) bool { return text != word && strings.Contains(text, word) })
	})
}
