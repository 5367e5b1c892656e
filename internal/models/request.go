package models

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/models/download"
	"aforesaid/internal/text/plain"
)

// The rules for retries are those of OpenAI's own clients.
const (
	retries       = 2
	largestAnswer = 32 << 20
)

// StatusError is a server's refusal.
type StatusError struct {
	Status int
	// Message is the server's own, without the key, and safe to show.
	Message string
	host    string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.host, e.Status, http.StatusText(e.Status))
	if e.Message != "" {
		text += ": " + strings.TrimSuffix(e.Message, ".")
	}
	switch {
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		text += "; check the API key"
	case e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed:
		text += "; check embedder_url and embedder_model"
	case e.Status < http.StatusBadRequest:
		text += "; redirects are not followed, so set embedder_url to the final address"
	}
	return text
}

// tooLarge goes by the words: OpenAI and Ollama say so with a 400, llama.cpp with a 500.
func (e *StatusError) tooLarge() bool {
	message := strings.ToLower(e.Message)
	return e.Status == http.StatusRequestEntityTooLarge ||
		slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, e.Status) &&
			slices.ContainsFunc([]string{"too large", "too long", "too many", "context length", "context size", "batch size", "tokens"}, func(words string) bool {
				return strings.Contains(message, words)
			})
}

// request sends one batch, again if the failure may pass.
func (r *Remote) request(ctx context.Context, inputs []string) ([][]float32, error) {
	body, err := json.Marshal(map[string]any{"model": r.model, "input": inputs})
	if err != nil {
		return nil, err
	}
	var wait time.Duration
	for try := 0; ; try++ {
		// What a server asked of one call holds for all of them.
		wait = max(wait, time.Until(time.Unix(0, r.retryAt.Load())))
		if wait > 0 {
			if deadline, ok := ctx.Deadline(); wait > download.LongestWait || ok && time.Until(deadline) < wait {
				return nil, cmp.Or(err, fmt.Errorf("%s asked for no requests in the next %v", r.endpoint.Host, wait.Round(time.Second)))
			}
			if err := worker.Sleep(ctx, wait); err != nil {
				return nil, err
			}
		}
		var response *http.Response
		var answer []byte
		response, answer, err = r.post(ctx, body) //nolint:bodyclose // post has closed it
		again := false
		wait = time.Duration(float64(r.backoff(try)) * (1 - rand.Float64()/4))
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			again = !download.Permanent(err)
		case response.StatusCode/100 == 2:
			return r.decode(answer, len(inputs))
		default:
			refused := &StatusError{response.StatusCode, r.errorMessage(answer), r.endpoint.Host}
			advice := response.Header.Get("X-Should-Retry")
			err = refused
			again = advice == "true" || advice != "false" && download.Transient(refused.Status) && !refused.tooLarge()
			if asked, ok := download.RetryAfter(response.Header); ok && again {
				wait = 0
				r.retryAt.Store(time.Now().Add(asked).UnixNano())
			}
		}
		if !again || try == retries {
			return nil, err
		}
	}
}

func (r *Remote) post(ctx context.Context, body []byte) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("no answer in %v", r.timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, download.Cause(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", download.UserAgent())
	if key := r.key(); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	var answer []byte
	response, err := r.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach %s: %w; check that the server runs, and embedder_url", r.endpoint.Host, download.Cause(err))
	}
	return response, answer, nil
}

// errorMessage takes only the message, since the rest may repeat the input.
func (r *Remote) errorMessage(answer []byte) string {
	var message string
	if !json.Valid(answer) {
		if text := strings.TrimSpace(string(answer)); !strings.HasPrefix(text, "<") {
			message = text
		}
	} else {
		for _, field := range gjson.GetManyBytes(answer, "error.message", "error", "message", "detail", "detail.0.msg") {
			message = cmp.Or(message, field.Str)
		}
	}
	message = plain.Line(message)
	password, _ := r.endpoint.User.Password()
	secrets := []string{r.key(), password, r.endpoint.RawQuery}
	for _, values := range r.endpoint.Query() {
		secrets = append(secrets, values...)
	}
	for _, secret := range secrets {
		// Anything shorter is a placeholder, and would match ordinary words.
		if len(secret) >= 6 {
			message = strings.ReplaceAll(message, secret, "[REDACTED]")
		}
	}
	return plain.Cut(message, 300)
}

func (r *Remote) decode(answer []byte, count int) ([][]float32, error) {
	vectors, err := parseVectors(answer, count)
	if err != nil {
		if json.Valid(answer) {
			if message := r.errorMessage(answer); message != "" {
				err = errors.New(message)
			}
		}
		return nil, fmt.Errorf("%s gave no embeddings: %w; check embedder_url and embedder_model", r.endpoint.Host, err)
	}
	size := int64(len(vectors[0]))
	if !r.dimensions.CompareAndSwap(0, size) && r.dimensions.Load() != size {
		return nil, fmt.Errorf("%s now gives vectors of %d numbers, not %d; if its model changed, change embedder_model too", r.endpoint.Host, size, r.dimensions.Load())
	}
	return vectors, nil
}

func parseVectors(answer []byte, count int) ([][]float32, error) {
	var parsed struct {
		Data []struct {
			Index     *int
			Embedding []number
		}
	}
	if err := json.Unmarshal(answer, &parsed); err != nil {
		return nil, errors.New("the answer is not in OpenAI's format")
	}
	if len(parsed.Data) != count {
		return nil, fmt.Errorf("%d vectors came for %d texts", len(parsed.Data), count)
	}
	vectors := make([][]float32, count)
	for i, item := range parsed.Data {
		// Some servers leave out the index.
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= count || vectors[i] != nil {
			return nil, fmt.Errorf("the index %d is repeated or out of range", i)
		}
		if len(item.Embedding) != len(parsed.Data[0].Embedding) {
			return nil, errors.New("the vectors differ in length")
		}
		vectors[i] = make([]float32, len(item.Embedding))
		for j, v := range item.Embedding {
			vectors[i][j] = float32(v)
		}
		if err := normalise(vectors[i]); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// number refuses null, which is how servers write NaN, and which would read as 0.
type number float32

func (n *number) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 32)
	*n = number(v)
	return err
}
