// Package tinybert makes small BERT models with random weights, for tests that
// need a model's folder but not its judgement.
package tinybert

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The sizes of every model.
const (
	Hidden       = 32
	Heads        = 2
	Intermediate = 48
	Layers       = 2
	Positions    = 150
)

// Tensor is numbers in row order.
type Tensor struct {
	Shape  []int
	Values []float32
}

// Model has its tensors under the names that transformers gives them.
type Model map[string]Tensor

// Vocabulary spells any lowercase English word, and knows a few whole.
func Vocabulary() []string {
	tokens := strings.Fields("[PAD] [UNK] [CLS] [SEP] [MASK] log login ##in ##ging user ##s cafe . , ' [ ] $ 数")
	for _, r := range "abcdefghijklmnopqrtuvwxyz0123456789" {
		tokens = append(tokens, string(r), "##"+string(r))
	}
	return append(tokens, "s")
}

// New makes an embedding model, which is the same for the same seed.
func New(seed uint64) Model { return build(seed, "") }

// NewReranker makes a cross-encoder.
func NewReranker(seed uint64) Model { return build(seed, "bert.") }

func build(seed uint64, root string) Model {
	random, m := rand.New(rand.NewPCG(seed, 0)), Model{}
	add := func(name string, mean, spread float64, shape ...int) {
		size := 1
		for _, n := range shape {
			size *= n
		}
		m[name] = Tensor{shape, make([]float32, size)}
		for i := range size {
			m[name].Values[i] = float32(mean + spread*random.NormFloat64())
		}
	}
	dense := func(name string, outputs, inputs int) {
		add(name+".weight", 0, 1/math.Sqrt(float64(inputs)), outputs, inputs)
		add(name+".bias", 0, 0.1, outputs)
	}
	norm := func(name string) {
		add(name+"LayerNorm.weight", 1, 0.1, Hidden)
		add(name+"LayerNorm.bias", 0, 0.1, Hidden)
	}
	add(root+"embeddings.word_embeddings.weight", 0, 1, len(Vocabulary()), Hidden)
	add(root+"embeddings.position_embeddings.weight", 0, 0.2, Positions, Hidden)
	add(root+"embeddings.token_type_embeddings.weight", 0, 0.2, 2, Hidden)
	norm(root + "embeddings.")
	for i := range Layers {
		at := fmt.Sprintf("%sencoder.layer.%d.", root, i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			dense(at+"attention."+name, Hidden, Hidden)
		}
		dense(at+"intermediate.dense", Intermediate, Hidden)
		dense(at+"output.dense", Hidden, Intermediate)
		norm(at + "attention.output.")
		norm(at + "output.")
	}
	if root != "" {
		dense(root+"pooler.dense", Hidden, Hidden)
		dense("classifier", 1, Hidden)
	}
	return m
}

// Config is the text of config.json.
func Config() string {
	return fmt.Sprintf(`{"model_type": "bert", "hidden_size": %d, "num_attention_heads": %d, "intermediate_size": %d,
"num_hidden_layers": %d, "max_position_embeddings": %d, "vocab_size": %d}`, Hidden, Heads, Intermediate, Layers, Positions, len(Vocabulary()))
}

// Safetensors is the content of model.safetensors.
func (m Model) Safetensors() []byte {
	var data []byte
	entries := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		start := len(data)
		data, _ = binary.Append(data, binary.LittleEndian, m[name].Values)
		entries[name] = map[string]any{"dtype": "F32", "shape": m[name].Shape, "data_offsets": []int{start, len(data)}}
	}
	header, _ := json.Marshal(entries)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data)
}

// Folder writes the model to a temporary folder, and returns its path.
func (m Model) Folder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"config.json": Config(), "vocab.txt": strings.Join(Vocabulary(), "\n") + "\n", "model.safetensors": string(m.Safetensors()),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
