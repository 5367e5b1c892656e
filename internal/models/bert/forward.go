package bert

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"aforesaid/internal/models/bert/kernel"
)

// Tokens go through a layer in blocks, which are what cores share out. A
// smaller block would wait for memory, and a larger one would leave the cache.
const (
	smallestBlock = 8
	largestBlock  = 64
)

// ErrNotFinite means that the weights are damaged in a way that loading cannot see.
var ErrNotFinite = errors.New("the model's result is not a finite number")

// Pooling says how the tokens' states become one vector.
type Pooling int

const (
	Mean Pooling = iota
	// First takes the state of the opening marker.
	First
)

// pass is the memory for one input. Matrices have rows of padding at the end,
// which hold anything and reach no result.
type pass struct {
	*Model
	input  Input
	states []float32
	// A layer reads all of one while its blocks write the other, for the next.
	projections [2]projection
	scratch     []scratch
}

type projection struct {
	// rows has each token's query, key and value; keys has a column for each token.
	rows, keys []float32
}

// scratch is the memory of one core.
type scratch struct {
	rows                    kernel.Rows
	narrow, wide, attention []float32
}

// Embed returns the input's vector, not normalised, using up to that many cores.
func (m *Model) Embed(ctx context.Context, input Input, pooling Pooling, cores int) ([]float32, error) {
	if len(input.IDs) == 0 || len(input.IDs) > m.MaxTokens() {
		return nil, fmt.Errorf("the model reads 1 to %d tokens, not %d", m.MaxTokens(), len(input.IDs))
	}
	p, ok := m.passes.Get().(*pass)
	if !ok {
		p = &pass{Model: m}
	}
	defer m.passes.Put(p)
	pooled := len(input.IDs)
	if pooling == First {
		pooled = 1
	}
	if err := p.run(ctx, input, pooled, max(cores, 1)); err != nil {
		return nil, err
	}
	vector := make([]float32, m.config.Hidden)
	for token := range pooled {
		for i, v := range p.state(token) {
			vector[i] += v
		}
	}
	for i, v := range vector {
		if !finite(v) {
			return nil, ErrNotFinite
		}
		vector[i] = v / float32(pooled)
	}
	return vector, nil
}

// Score returns a cross-encoder's logit for a pair, using one core.
func (m *Model) Score(ctx context.Context, pair Input) (float32, error) {
	if !m.Scores() {
		return 0, errors.New("the model is not a cross-encoder")
	}
	state, err := m.Embed(ctx, pair, First, 1)
	if err != nil {
		return 0, err
	}
	score := m.classifier.bias[0]
	for out, sum := range m.pooler.bias {
		for i, weight := range m.pooler.weight[out*len(state):][:len(state)] {
			sum += weight * state[i]
		}
		score += m.classifier.weight[out] * float32(math.Tanh(float64(sum)))
	}
	if !finite(score) {
		return 0, ErrNotFinite
	}
	return score, nil
}

func finite(v float32) bool { return math.Abs(float64(v)) <= math.MaxFloat32 }

// run leaves the final states of the first wanted tokens in p.
func (p *pass) run(ctx context.Context, input Input, wanted, cores int) error {
	tokens, hidden := len(input.IDs), p.config.Hidden
	padded := kernel.RoundUp(tokens, kernel.Lanes)
	p.input = input
	p.states = kernel.Resize(p.states, padded*hidden)
	p.scratch = kernel.Resize(p.scratch, cores)
	for i, old := range p.projections {
		p.projections[i] = projection{kernel.Resize(old.rows, padded*3*hidden), kernel.Resize(old.keys, padded*hidden)}
	}
	blocks := kernel.RoundUp((tokens+largestBlock-1)/largestBlock, cores)
	block := max(kernel.RoundUp((tokens+blocks-1)/blocks, kernel.TileRows), smallestBlock)
	// Only attention looks at other tokens, so the cores wait for each other just before it.
	for step := 0; step <= len(p.layers); step++ {
		if step == len(p.layers) {
			tokens = wanted
		}
		Share((tokens+block-1)/block, cores, func(core, i int) {
			if ctx.Err() == nil {
				p.advance(&p.scratch[core], step, i*block, min(block, tokens-i*block))
			}
		})
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Share runs jobs on up to that many cores. The caller is core 0, and takes the
// jobs of any core that is busy elsewhere.
func Share(jobs, cores int, do func(core, job int)) {
	var taken atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add(jobs)
	work := func(core int) {
		for job := int(taken.Add(1)); job <= jobs; job = int(taken.Add(1)) {
			do(core, job-1)
			unfinished.Done()
		}
	}
	for core := 1; core < min(cores, jobs); core++ {
		go work(core)
	}
	work(0)
	unfinished.Wait()
}

func (p *pass) state(token int) []float32 {
	return p.states[token*p.config.Hidden:][:p.config.Hidden]
}

// advance takes a block through the layer before step, or through the table of
// words, and prepares it for the attention of the next layer.
func (p *pass) advance(s *scratch, step, first, count int) {
	c := p.config
	padded := kernel.RoundUp(count, kernel.TileRows)
	s.narrow, s.wide = kernel.Resize(s.narrow, padded*c.Hidden), kernel.Resize(s.wide, padded*c.Intermediate)
	states := p.states[first*c.Hidden:]
	apply := func(l *kernel.Linear, out, in []float32, width int) {
		s.rows.Reset(count, width)
		for i := range count {
			s.rows.Set(i, in[i*width:])
		}
		l.Apply(out, &s.rows)
	}
	addNorm := func(norm weights) {
		for i := range count {
			kernel.AddNorm(p.state(first+i), s.narrow[i*c.Hidden:], norm.weight, norm.bias, c.Epsilon)
		}
	}
	if step == 0 {
		p.lookUp(s, first, count)
		addNorm(p.inputNorm)
	} else {
		l := &p.layers[step-1]
		p.attend(s, p.projections[(step-1)%2], first, count)
		apply(l.merge, s.narrow, s.narrow, c.Hidden)
		addNorm(l.attentionNorm)
		apply(l.expand, s.wide, states, c.Hidden)
		for i := range count {
			kernel.GELU(s.wide[i*c.Intermediate:][:c.Intermediate])
		}
		apply(l.contract, s.narrow, s.wide, c.Intermediate)
		addNorm(l.outputNorm)
	}
	if step < len(p.layers) {
		next := p.projections[step%2]
		apply(p.layers[step].project, next.rows[first*3*c.Hidden:], states, c.Hidden)
		next.transposeKeys(c.Hidden, first, count)
	}
}

// lookUp puts the words in the states, and their places in s.narrow.
func (p *pass) lookUp(s *scratch, first, count int) {
	hidden := p.config.Hidden
	for i := range count {
		p.words.Get(int(p.input.IDs[first+i]), p.state(first+i))
		segment := p.segments
		if first+i >= p.input.Second && p.config.Segments > 1 {
			segment = segment[hidden:]
		}
		for j, v := range p.positions[(first+i)*hidden:][:hidden] {
			s.narrow[i*hidden+j] = v + segment[j]
		}
	}
}

func (p projection) transposeKeys(hidden, first, count int) {
	stride := len(p.keys) / hidden
	for j := range hidden {
		column := p.keys[j*stride+first:][:count]
		at := first*3*hidden + hidden + j
		for i := range column {
			column[i] = p.rows[at+i*3*hidden]
		}
	}
}

// attend leaves the heads' results side by side in s.narrow.
func (p *pass) attend(s *scratch, from projection, first, count int) {
	hidden, tokens := p.config.Hidden, len(p.input.IDs)
	size, padded := hidden/p.config.Heads, len(from.keys)/hidden
	scale := float32(1 / math.Sqrt(float64(size)))
	s.attention = kernel.Resize(s.attention, kernel.RoundUp(count, kernel.TileRows)*padded)
	attention := kernel.Grid{Data: s.attention, Stride: padded}
	for head := 0; head < hidden; head += size {
		queries := kernel.Grid{Data: from.rows[first*3*hidden+head:], Stride: 3 * hidden}
		keys := kernel.Grid{Data: from.keys[head*padded:], Stride: padded}
		values := kernel.Grid{Data: from.rows[2*hidden+head:], Stride: 3 * hidden}
		kernel.Multiply(attention, queries, keys, count, size, padded)
		for i := range count {
			kernel.Softmax(s.attention[i*padded:], tokens, scale)
		}
		kernel.Multiply(kernel.Grid{Data: s.narrow[head:], Stride: hidden}, attention, values, count, tokens, size)
	}
}
