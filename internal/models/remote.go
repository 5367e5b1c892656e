package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"aforesaid/internal/models/download"
)

const (
	batchSize = 32
	// longestInput is in bytes. It is about 500 tokens, and so bounds the bill too.
	longestInput = 2000
	// A server that refuses an input this short has some other reason.
	shortestInput = 64
)

// Remote is an Embedder behind an OpenAI-compatible endpoint.
type Remote struct {
	endpoint *url.URL
	model    string
	// key is a function so that no printing of a Remote can show it.
	key   func() string
	usage usage

	client *http.Client
	// timeout is for one request.
	timeout time.Duration
	backoff func(earlierFailures int) time.Duration
	// dimensions is that of the first answer; retryAt is from Retry-After, in Unix nanoseconds.
	dimensions, retryAt atomic.Int64
}

// NewRemote checks its arguments and sends nothing. The address may end in
// /v1, /embeddings or neither. The key may be empty.
func NewRemote(address, model, key string) (*Remote, error) {
	endpoint, err := url.Parse(strings.TrimSpace(address))
	if err != nil || endpoint.Hostname() == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("embedder_url must be an http or https address, such as http://localhost:11434/v1")
	}
	model = strings.TrimSpace(model)
	if model == "" {
		return nil, errors.New("embedder_model must name one of the server's embedding models")
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return nil, errors.New("the API key holds a space or an unusual character; copy it again")
	}
	base, complete := strings.CutSuffix(strings.TrimRight(endpoint.Path, "/"), "/embeddings")
	if base == "" && !complete {
		base = "/v1"
	}
	endpoint.Path = base + "/embeddings"
	endpoint.RawPath, endpoint.Fragment = "", ""
	r := &Remote{endpoint: endpoint, model: model, key: func() string { return key }, usage: prefixesFor(model), timeout: time.Minute, backoff: download.Backoff}
	// Neither the key nor the text may go anywhere but where the user said.
	r.client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return r, nil
}

// UseProxy must come before the first request. It is ignored for an http
// endpoint, which is likely to be near, and whose text the proxy could read.
func (r *Remote) UseProxy(address string) {
	if r.endpoint.Scheme == "https" {
		r.client.Transport = download.Route{Proxy: address}.Transport()
	}
}

// prefixesFor knows the families that need a prefix, which servers do not add.
func prefixesFor(model string) usage {
	words := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return strings.ContainsRune("/-_:.", r) })
	switch {
	case slices.Contains(words, "e5") && !slices.Contains(words, "instruct"):
		return usage{queryPrefix: "query: ", passagePrefix: "passage: "}
	case slices.Contains(words, "nomic") && slices.Contains(words, "text"):
		return usage{queryPrefix: "search_query: ", passagePrefix: "search_document: "}
	case slices.Contains(words, "embeddinggemma"):
		return usage{queryPrefix: "task: search result | query: ", passagePrefix: "title: none | text: "}
	}
	return usage{}
}

// ID covers the model and the server, since two servers may mean different
// models by one name. It leaves out the parts of the address that hold secrets.
func (r *Remote) ID() string {
	sum := sha256.Sum256(fmt.Append(nil, strings.ToLower(r.endpoint.Host), r.endpoint.Path, r.usage))
	return fmt.Sprintf("openai:%s:%x", r.model, sum[:6])
}

func (r *Remote) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := r.embed(ctx, []string{prepare(r.usage.queryPrefix + text)})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (r *Remote) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, batchSize) {
		inputs := make([]string, len(batch))
		for i, text := range batch {
			inputs[i] = prepare(r.usage.passagePrefix + text)
		}
		more, err := r.embed(ctx, inputs)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, more...)
	}
	return vectors, nil
}

// embed halves what the server finds too large: the batch, and then the text.
// Limits differ between servers, and are in tokens that only the server can count.
func (r *Remote) embed(ctx context.Context, inputs []string) ([][]float32, error) {
	vectors, err := r.request(ctx, inputs)
	if refused, ok := errors.AsType[*StatusError](err); !ok || !refused.tooLarge() {
		return vectors, err
	}
	if len(inputs) == 1 {
		if len(inputs[0]) <= shortestInput {
			return nil, err
		}
		return r.embed(ctx, []string{prepare(cut(inputs[0], len(inputs[0])/2))})
	}
	if vectors, err = r.embed(ctx, inputs[:len(inputs)/2]); err != nil {
		return nil, err
	}
	rest, err := r.embed(ctx, inputs[len(inputs)/2:])
	if err != nil {
		return nil, err
	}
	return append(vectors, rest...), nil
}

// prepare never returns an empty text, which servers refuse.
func prepare(text string) string {
	return cmp.Or(cut(strings.TrimSpace(text), longestInput), ".")
}

// cut keeps at most size bytes, and no part of a character.
func cut(text string, size int) string { return strings.ToValidUTF8(text[:min(size, len(text))], "") }
