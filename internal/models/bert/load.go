// Package bert runs BERT encoders and cross-encoders from the files that Hugging
// Face keeps them in. A damaged file is an error that names it.
package bert

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"aforesaid/internal/models/bert/kernel"
)

// Model holds no file open, and is safe for concurrent use.
type Model struct {
	*Tokenizer
	config              config
	words               kernel.Rows
	positions, segments []float32
	inputNorm           weights
	layers              []layer
	// Only a cross-encoder has these.
	pooler, classifier weights
	passes             sync.Pool
}

type weights struct{ weight, bias []float32 }

type layer struct {
	// project gives a token's query, key and value, side by side.
	project, merge, expand, contract *kernel.Linear
	attentionNorm, outputNorm        weights
}

// Load reads the model in dir.
func Load(ctx context.Context, dir string) (*Model, error) {
	m := &Model{}
	text, err := readText(dir, ConfigFile)
	if err != nil {
		return nil, err
	}
	if m.config, err = parseConfig(text); err != nil {
		return nil, unusable(dir, ConfigFile, err)
	}
	options := tokenizerOptions{Lower: true, SplitHan: true}
	if err := ReadOptions(dir, TokenizerFile, &options); err != nil {
		return nil, err
	}
	if text, err = readText(dir, VocabularyFile); err != nil {
		return nil, err
	}
	// Some models pad their table of words to a round size.
	const padding = 128
	m.Tokenizer, err = newTokenizer(text, options)
	if err == nil && (m.size > m.config.Vocabulary || m.size <= m.config.Vocabulary-padding) {
		err = fmt.Errorf("it has %d tokens, where %s says %d", m.size, ConfigFile, m.config.Vocabulary)
	}
	if err != nil {
		return nil, unusable(dir, VocabularyFile, err)
	}
	file, err := os.Open(filepath.Join(dir, WeightsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := m.readWeights(ctx, file, info.Size()); err != nil {
		return nil, cmp.Or(ctx.Err(), unusable(dir, WeightsFile, err))
	}
	return m, nil
}

// MaxTokens is the longest input that the model can read.
func (m *Model) MaxTokens() int { return m.config.Positions }

// Scores reports whether the model is a cross-encoder.
func (m *Model) Scores() bool { return m.classifier.weight != nil }

func (m *Model) readWeights(ctx context.Context, file io.ReaderAt, size int64) error {
	t, err := openTensors(file, size)
	if err != nil {
		return err
	}
	l := loader{tensors: t}
	c := m.config
	root := ""
	if t.has("bert.embeddings.word_embeddings.weight") {
		root = "bert."
	}
	l.table(&m.words, root+"embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden)
	m.positions = l.append(nil, root+"embeddings.position_embeddings.weight", c.Positions, c.Hidden)
	m.segments = l.append(nil, root+"embeddings.token_type_embeddings.weight", c.Segments, c.Hidden)
	m.inputNorm = l.norm(root+"embeddings.LayerNorm", c.Hidden)
	for i := 0; i < c.Layers && l.err == nil; i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		at := fmt.Sprintf("%sencoder.layer.%d.", root, i)
		m.layers = append(m.layers, layer{
			project:       l.linear(c.Hidden, c.Hidden, at+"attention.self.query", at+"attention.self.key", at+"attention.self.value"),
			merge:         l.linear(c.Hidden, c.Hidden, at+"attention.output.dense"),
			expand:        l.linear(c.Intermediate, c.Hidden, at+"intermediate.dense"),
			contract:      l.linear(c.Hidden, c.Intermediate, at+"output.dense"),
			attentionNorm: l.norm(at+"attention.output.LayerNorm", c.Hidden),
			outputNorm:    l.norm(at+"output.LayerNorm", c.Hidden),
		})
	}
	if t.has("classifier.weight") {
		m.pooler = l.dense(weights{}, root+"pooler.dense", c.Hidden, c.Hidden)
		m.classifier = l.dense(weights{}, "classifier", 1, c.Hidden)
	}
	return l.err
}

// loader does nothing more once it has an error.
type loader struct {
	*tensors
	err     error
	scratch []float32
}

func (l *loader) append(to []float32, name string, shape ...int) []float32 {
	var width int
	if l.err == nil {
		width, l.err = l.check(name, shape...)
	}
	if l.err != nil {
		return nil
	}
	offsets := l.entries[name].Offsets
	before := len(to)
	to = append(to, make([]float32, int(offsets[1]-offsets[0])/width)...)
	l.err = l.read(name, width, 0, to[before:])
	return to
}

// table reads the largest tensor in pieces, so that it is never held as floats.
func (l *loader) table(into *kernel.Rows, name string, rows, columns int) {
	const step = 256
	var width int
	if width, l.err = l.check(name, rows, columns); l.err != nil {
		return
	}
	into.Reset(rows, columns)
	for from := 0; from < rows && l.err == nil; from += step {
		count := min(step, rows-from)
		l.scratch = kernel.Resize(l.scratch, count*columns)
		l.err = l.read(name, width, from*columns, l.scratch)
		for i := range count {
			into.Set(from+i, l.scratch[i*columns:])
		}
	}
}

func (l *loader) norm(name string, size int) weights {
	if l.has(name + ".gamma") {
		return weights{l.append(nil, name+".gamma", size), l.append(nil, name+".beta", size)}
	}
	return weights{l.append(nil, name+".weight", size), l.append(nil, name+".bias", size)}
}

func (l *loader) dense(to weights, name string, outputs, inputs int) weights {
	return weights{l.append(to.weight, name+".weight", outputs, inputs), l.append(to.bias, name+".bias", outputs)}
}

// linear joins the named layers, which share their input.
func (l *loader) linear(outputs, inputs int, names ...string) *kernel.Linear {
	joined := weights{weight: l.scratch[:0]}
	for _, name := range names {
		joined = l.dense(joined, name, outputs, inputs)
	}
	if l.err != nil {
		return nil
	}
	l.scratch = joined.weight
	return kernel.NewLinear(joined.weight, joined.bias)
}
