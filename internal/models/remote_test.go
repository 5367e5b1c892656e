package models

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

const testKey = "not-a-real-key"

type reply func(w http.ResponseWriter, r *http.Request, inputs []string)

// endpoint gives each reply in turn, and then the last one.
type endpoint struct {
	*Remote
	mutex   sync.Mutex
	batches [][]string
}

func newEndpoint(t *testing.T, model string, replies ...reply) *endpoint {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Model string
			Input []string
		}
		err := json.NewDecoder(r.Body).Decode(&body)
		if err != nil || body.Model != model || r.Method+r.URL.Path != "POST/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("%s %s for %s: %v", r.Method, r.URL, body.Model, err)
		}
		e.mutex.Lock()
		next := replies[min(len(e.batches), len(replies)-1)]
		e.batches = append(e.batches, body.Input)
		e.mutex.Unlock()
		next(w, r, body.Input)
	}))
	t.Cleanup(server.Close)
	e.Remote = get(NewRemote(server.URL, model, testKey+"\n"))(t)
	e.backoff = func(int) time.Duration { return time.Millisecond }
	return e
}

func (e *endpoint) sent() [][]string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Clone(e.batches)
}

// lengths answers in reverse order, with vectors that tell each input's length.
func lengths(w http.ResponseWriter, _ *http.Request, inputs []string) {
	var items []string
	for i, input := range slices.Backward(inputs) {
		items = append(items, fmt.Sprintf(`{"index": %d, "embedding": [%d, 1]}`, i, len(input)))
	}
	fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(items, ","))
}

func lengthIn(vector []float32) int { return int(math.Round(float64(vector[0] / vector[1]))) }

func says(status int, body string, header ...string) reply {
	return func(w http.ResponseWriter, _ *http.Request, _ []string) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestAddresses(t *testing.T) {
	plainID := get(NewRemote("http://host:1", "m", ""))(t).ID()
	for address, want := range map[string]string{
		" http://host:1/ ":             "http://host:1/v1/embeddings",
		"http://host:1/v1/":            "http://host:1/v1/embeddings",
		"http://host:1/v1/embeddings/": "http://host:1/v1/embeddings",
		"http://host:1/embeddings":     "http://host:1/embeddings",
		"https://host/v1beta/openai":   "https://host/v1beta/openai/embeddings",
		"https://host/a?api-version=2": "https://host/a/embeddings?api-version=2",
	} {
		got := get(NewRemote(address, "m", testKey))(t)
		if got.endpoint.String() != want || (got.ID() == plainID) != (want == "http://host:1/v1/embeddings") {
			t.Errorf("%s: got %s, with the ID %s", address, got.endpoint, got.ID())
		}
		if printed := fmt.Sprintf("%+v %#v", got, got); strings.Contains(printed, testKey) {
			t.Errorf("the key shows in %s", printed)
		}
	}
	// A change to an ID makes every user embed their whole history again.
	if plainID != "openai:m:1cec32b06b59" {
		t.Errorf("the ID became %s", plainID)
	}
	for _, c := range [][4]string{
		{"localhost:11434", "m", "", "embedder_url"}, {"", "m", "", "embedder_url"}, {"ftp://host", "m", "", "embedder_url"},
		{"http://host", " ", "", "embedder_model"}, {"http://host", "m", "a\nb", "API key"},
	} {
		if _, err := NewRemote(c[0], c[1], c[2]); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestPassagesGoInBatchesAndComeBackInOrder(t *testing.T) {
	e := newEndpoint(t, "m", lengths)
	var texts []string
	for n := range 70 {
		texts = append(texts, strings.Repeat("x", n))
	}
	vectors := get(e.Passages(t.Context(), append(texts, strings.Repeat("数", 9000))))(t)
	for n, vector := range vectors[:70] {
		if lengthIn(vector) != max(n, 1) || math.Abs(dot(vector, vector)-1) > 1e-5 {
			t.Errorf("text %d got %v", n, vector)
		}
	}
	if len(e.sent()) != 3 || lengthIn(vectors[70]) != longestInput/3*3 {
		t.Errorf("%d requests, and %d bytes of the long text", len(e.sent()), lengthIn(vectors[70]))
	}
}

func TestPrefixes(t *testing.T) {
	for model, want := range map[string]string{
		"intfloat/e5-small-v2": "[[query: q] [passage: p]]", "nomic-embed-text:latest": "[[search_query: q] [search_document: p]]", "model-3e5f": "[[q] [p]]",
		"google/embeddinggemma-300m": "[[task: search result | query: q] [title: none | text: p]]",
	} {
		e := newEndpoint(t, model, lengths)
		get(e.Query(t.Context(), "q"))(t)
		get(e.Passages(t.Context(), []string{"p"}))(t)
		if got := fmt.Sprint(e.sent()); got != want {
			t.Errorf("%s: sent %s", model, got)
		}
	}
}

func TestFailures(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request, []string) { panic(http.ErrAbortHandler) }
	data := func(items string) []reply { return []reply{says(200, `{"data": [`+items+`]}`)} }
	for name, c := range map[string]struct {
		replies  []reply
		requests int
		err      string
	}{
		"408 and 409":    {[]reply{says(408, ""), says(409, ""), lengths}, 3, ""},
		"429, then gone": {[]reply{says(429, "too many tokens"), hangUp, lengths}, 3, ""},
		"down":           {[]reply{says(503, "<html>")}, 3, "answered 503 Service Unavailable"},
		"told to":        {[]reply{says(400, "", "X-Should-Retry", "true"), lengths}, 2, ""},
		"told not to":    {[]reply{says(500, "", "X-Should-Retry", "false")}, 1, "answered 500"},
		"wrong key":      {[]reply{says(401, `{"error": {"message": "\u001b[31mbad `+testKey+`."}}`)}, 1, ": bad [REDACTED]; check the API key"},
		"wrong model":    {[]reply{says(404, `{"error": "no such model"}`)}, 1, "no such model; check embedder_url"},
		"redirect":       {[]reply{says(307, "", "Location", "/elsewhere")}, 1, "redirects are not followed"},
		"a long wait":    {[]reply{says(429, "", "Retry-After", "3000")}, 1, "answered 429"},
		"always large":   {[]reply{says(413, "")}, 2, "answered 413"},
		"a web page":     {[]reply{says(200, "<html>")}, 1, "not in OpenAI's format"},
		"error as 200":   {[]reply{says(200, `{"error": "load a model"}`)}, 1, "load a model"},
		"no index":       {data(`{"embedding": [1]}, {"embedding": [2]}`), 1, ""},
		"too few":        {data(`{"embedding": [1]}`), 1, "1 vectors came for 2 texts"},
		"same index":     {data(`{"index": 0, "embedding": [1]}, {"index": 0, "embedding": [1]}`), 1, "index 0"},
		"wild index":     {data(`{"index": 0, "embedding": [1]}, {"index": 2, "embedding": [1]}`), 1, "index 2"},
		"ragged":         {data(`{"embedding": [1]}, {"embedding": [1, 2]}`), 1, "differ in length"},
		"zeros":          {data(`{"embedding": [1]}, {"embedding": [0]}`), 1, "all zeros"},
		"null":           {data(`{"embedding": [1, 1]}, {"embedding": [1, null]}`), 1, "format"},
	} {
		e := newEndpoint(t, "m", c.replies...)
		_, err := e.Passages(t.Context(), []string{"a", "b"})
		if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) || len(e.sent()) != c.requests {
			t.Errorf("%s: got %v after %d requests", name, err, len(e.sent()))
		}
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	e := newEndpoint(t, "m", func(_ http.ResponseWriter, r *http.Request, _ []string) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := e.Query(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a deadline: %v", err)
	}
	e.timeout = 20 * time.Millisecond
	if _, err := e.Query(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "no answer in 20ms") {
		t.Errorf("without one: %v", err)
	}
}

func TestRetryAfter(t *testing.T) {
	e, start := newEndpoint(t, "m", says(429, "", "Retry-After-Ms", "80", "Retry-After", "3000"), lengths), time.Now()
	get(e.Query(t.Context(), "a"))(t)
	if time.Since(start) < 80*time.Millisecond {
		t.Errorf("waited only %v", time.Since(start))
	}
	// A wait that outlasts the deadline fails at once, and holds for the next call.
	for _, wait := range []string{"55", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), "1e300"} {
		e = newEndpoint(t, "m", says(503, "", "Retry-After", wait), lengths)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		for _, want := range []string{"answered 503", "asked for no requests"} {
			if _, err := e.Query(ctx, "a"); err == nil || !strings.Contains(err.Error(), want) || len(e.sent()) != 1 {
				t.Errorf("%s: got %v after %d requests", wait, err, len(e.sent()))
			}
		}
		cancel()
	}
}

func TestOnlyTheInputThatIsTooLongIsCut(t *testing.T) {
	for status, message := range map[int]string{400: "the input length exceeds the context length", 500: "input is too large to process", 413: ""} {
		e := newEndpoint(t, "m", func(w http.ResponseWriter, r *http.Request, inputs []string) {
			if slices.ContainsFunc(inputs, func(input string) bool { return len(input) > 300 || strings.ContainsRune(input, utf8.RuneError) }) {
				says(status, `{"error": {"message": "`+message+`"}}`)(w, r, inputs)
			} else {
				lengths(w, r, inputs)
			}
		})
		var got []int
		for _, vector := range get(e.Passages(t.Context(), []string{strings.Repeat("a", 300), strings.Repeat("é", 501), "c"}))(t) {
			got = append(got, lengthIn(vector))
		}
		if !slices.Equal(got, []int{300, 250, 1}) || len(e.sent()) != 7 {
			t.Errorf("%d: got %v after %d requests", status, got, len(e.sent()))
		}
	}
}

func TestAChangeOfDimensionsIsRefused(t *testing.T) {
	e := newEndpoint(t, "m", lengths, says(200, `{"data": [{"embedding": [1, 2, 3]}]}`))
	get(e.Query(t.Context(), "a"))(t)
	if _, err := e.Query(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "3 numbers, not 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseVectors(f *testing.F) {
	f.Add([]byte(`{"data": [{"index": 1, "embedding": [1e-44, -3e38]}, {"index": 0, "embedding": [0, 1e-45]}]}`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		vectors, _ := parseVectors(answer, 2)
		for _, vector := range vectors {
			if len(vectors) != 2 || len(vector) != len(vectors[0]) || !(math.Abs(dot(vector, vector)-1) < 1e-4) {
				t.Errorf("accepted %v", vectors)
			}
		}
	})
}

func TestARealServer(t *testing.T) {
	address := os.Getenv("AFORESAID_TEST_EMBEDDINGS_URL")
	if address == "" {
		t.Skip("AFORESAID_TEST_EMBEDDINGS_URL names no server with " + MiniLM + " and the key " + testKey + "; .ci/models starts llama.cpp")
	}
	remote, cases := get(NewRemote(address, MiniLM, testKey))(t), reference(t, MiniLM)
	// More than a batch, with texts that have too many bytes, too many tokens, and neither.
	texts := slices.Repeat([]string{cases[1].Text, cases[2].Text}, batchSize/2+1)
	for _, c := range cases {
		texts = append(texts, c.Text)
	}
	vectors := get(remote.Passages(t.Context(), append(texts, strings.Repeat("1,", 900))))(t)
	for i, vector := range vectors[:batchSize+2] {
		if similarity := cosine(vector, cases[1+i%2].vector()); !(similarity >= 0.999) {
			t.Errorf("text %d: cosine %v", i, similarity)
		}
	}
	if similarity := dot(get(remote.Query(t.Context(), cases[1].Text))(t), vectors[0]); !(similarity >= 0.999) {
		t.Errorf("a query: cosine %v", similarity)
	}
	_, err := get(NewRemote(address, MiniLM, "another-key"))(t).Query(t.Context(), "a")
	if refused, ok := errors.AsType[*StatusError](err); !ok || refused.Status != http.StatusUnauthorized {
		t.Errorf("with the wrong key: %v", err)
	}
}
