package models

import (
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
	"unicode/utf8"
)

const (
	batchSize = 32
	// longestInput is in bytes. It is about 500 tokens, and so bounds the bill too.
	longestInput = 2000
	// A server that refuses an input this short has some other complaint.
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
	// timeout is for one request; backoff is the first wait after a failure.
	timeout, backoff time.Duration
	// dimensions is that of the first answer; quietUntil is in Unix nanoseconds.
	dimensions, quietUntil atomic.Int64
}

// NewRemote checks its arguments and sends nothing. The address may end in
// /v1, /embeddings or neither. The key may be empty.
func NewRemote(address, model, key string) (*Remote, error) {
	endpoint, err := url.Parse(strings.TrimSpace(address))
	if err != nil || endpoint.Hostname() == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("embedder_url must be an http or https address, such as http://localhost:11434/v1")
	}
	if model = strings.TrimSpace(model); model == "" {
		return nil, errors.New("embedder_model must name one of the server's embedding models")
	}
	if key = strings.TrimSpace(key); strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return nil, errors.New("the API key holds a space or an unusual character; copy it again")
	}
	base, complete := strings.CutSuffix(strings.TrimRight(endpoint.Path, "/"), "/embeddings")
	if base == "" && !complete {
		base = "/v1"
	}
	endpoint.Path, endpoint.RawPath, endpoint.Fragment = base+"/embeddings", "", ""
	r := &Remote{endpoint: endpoint, model: model, key: func() string { return key }, usage: prefixesFor(model), timeout: time.Minute, backoff: time.Second / 2}
	// Neither the key nor the text may go anywhere but where the user said.
	r.client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return r, nil
}

// prefixesFor knows the families that need a prefix, which servers do not add.
func prefixesFor(model string) usage {
	words := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return strings.ContainsRune("/-_:.", r) })
	switch {
	case slices.Contains(words, "e5") && !slices.Contains(words, "instruct"):
		return usage{queryPrefix: "query: ", passagePrefix: "passage: "}
	case slices.Contains(words, "nomic") && slices.Contains(words, "text"):
		return usage{queryPrefix: "search_query: ", passagePrefix: "search_document: "}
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

// embed answers a complaint about size by halving: the batch, and then the text.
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
	if text = cut(strings.TrimSpace(text), longestInput); text == "" {
		return "."
	}
	return text
}

func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
