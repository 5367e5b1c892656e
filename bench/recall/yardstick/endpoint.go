package yardstick

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"aforesaid/internal/models"
)

// Endpoint serves a local model in OpenAI's format, and keeps its vectors in a
// file. The daemon gets the vectors that it would make itself, but batched,
// and a second run embeds nothing.
type Endpoint struct {
	model models.Embedder

	mu      sync.Mutex
	vectors map[[sha256.Size]byte][]float32
	file    *os.File
}

// OpenEndpoint loads the default model from its folder under models.
func OpenEndpoint(ctx context.Context, modelsDir, cache string) (*Endpoint, error) {
	source, err := models.FindEmbedder(modelsDir, "")
	if err != nil {
		return nil, err
	}
	e := &Endpoint{vectors: map[[sha256.Size]byte][]float32{}}
	if e.model, err = models.Open(ctx, source); err != nil {
		return nil, err
	}
	kept, err := os.ReadFile(cache)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A record is a text's hash, the length of its vector, and the vector.
	const header = sha256.Size + 4
	whole := 0
	for len(kept)-whole >= header {
		record := kept[whole:]
		vector := make([]float32, min(binary.LittleEndian.Uint32(record[sha256.Size:]), 1<<16))
		size, err := binary.Decode(record[header:], binary.LittleEndian, vector)
		if err != nil { // an interrupted run cut it short
			break
		}
		e.vectors[[sha256.Size]byte(record)], whole = vector, whole+header+size
	}
	if err := os.MkdirAll(filepath.Dir(cache), 0o700); err != nil {
		return nil, err
	}
	if e.file, err = os.OpenFile(cache, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	return e, os.Truncate(cache, int64(whole))
}

// Close closes the file of vectors.
func (e *Endpoint) Close() error { return e.file.Close() }

// Embed returns a text's vector. The default model embeds questions and passages alike.
func (e *Endpoint) Embed(ctx context.Context, text string) ([]float32, error) {
	key := sha256.Sum256([]byte(e.model.ID() + "\x00" + text))
	e.mu.Lock()
	vector := e.vectors[key]
	e.mu.Unlock()
	if vector != nil {
		return vector, nil
	}
	made, err := e.model.Passages(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	record, err := binary.Append(binary.LittleEndian.AppendUint32(key[:], uint32(len(made[0]))), binary.LittleEndian, made[0])
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.vectors[key] = made[0]
	_, err = e.file.Write(record)
	return made[0], err
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	type item struct {
		Embedding []float32 `json:"embedding"`
	}
	var request struct{ Input []string }
	err := json.NewDecoder(r.Body).Decode(&request)
	items := make([]item, len(request.Input))
	for i := 0; err == nil && i < len(items); i++ {
		// A hook that gives up asks again, and then finds its vector ready.
		items[i].Embedding, err = e.Embed(context.WithoutCancel(r.Context()), request.Input[i])
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": items}) // the daemon reports a broken answer
}
