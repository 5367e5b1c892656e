package bert

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"aforesaid/internal/testenv/tinybert"
)

// textbook is BERT as its paper has it, in float64.
type textbook struct {
	tinybert.Model
	root string
}

func (b textbook) dense(name string, x []float64) (y []float64) {
	weights := b.Model[name+".weight"].Values
	for out, bias := range b.Model[name+".bias"].Values {
		y = append(y, float64(bias))
		for i, v := range x {
			y[out] += v * float64(weights[out*len(x)+i])
		}
	}
	return y
}

func (b textbook) addNorm(name string, x, y []float64) (z []float64) {
	var mean, square float64
	for i := range x {
		mean, square = mean+(x[i]+y[i])/tinybert.Hidden, square+(x[i]+y[i])*(x[i]+y[i])/tinybert.Hidden
	}
	gain, bias := b.Model[name+"LayerNorm.weight"].Values, b.Model[name+"LayerNorm.bias"].Values
	for i := range x {
		z = append(z, (x[i]+y[i]-mean)/math.Sqrt(square-mean*mean)*float64(gain[i])+float64(bias[i]))
	}
	return z
}

func (b textbook) states(input Input) (states [][]float64) {
	for position, id := range input.IDs {
		sum := make([]float64, tinybert.Hidden)
		for table, row := range map[string]int{"word": int(id), "position": position, "token_type": min(position/input.Second, 1)} {
			for i := range sum {
				sum[i] += float64(b.Model[b.root+"embeddings."+table+"_embeddings.weight"].Values[row*len(sum)+i])
			}
		}
		states = append(states, b.addNorm(b.root+"embeddings.", sum, make([]float64, len(sum))))
	}
	for layer := range tinybert.Layers {
		at := fmt.Sprintf("%sencoder.layer.%d.", b.root, layer)
		var keys, values [][]float64
		for _, x := range states {
			keys, values = append(keys, b.dense(at+"attention.self.key", x)), append(values, b.dense(at+"attention.self.value", x))
		}
		for token, x := range states {
			x = b.addNorm(at+"attention.output.", x, b.dense(at+"attention.output.dense", attention(b.dense(at+"attention.self.query", x), keys, values)))
			wide := b.dense(at+"intermediate.dense", x)
			for i, v := range wide {
				wide[i] = v * (1 + math.Erf(v/math.Sqrt2)) / 2
			}
			states[token] = b.addNorm(at+"output.", x, b.dense(at+"output.dense", wide))
		}
	}
	return states
}

func attention(query []float64, keys, values [][]float64) []float64 {
	const size = tinybert.Hidden / tinybert.Heads
	mixed := make([]float64, len(query))
	for head := 0; head < len(query); head += size {
		var total float64
		for other, key := range keys {
			var affinity float64
			for i := head; i < head+size; i++ {
				affinity += query[i] * key[i] / math.Sqrt(size)
			}
			weight := math.Exp(affinity)
			total += weight
			for i := head; i < head+size; i++ {
				mixed[i] += weight * values[other][i]
			}
		}
		for i := head; i < head+size; i++ {
			mixed[i] /= total
		}
	}
	return mixed
}

func load(t testing.TB, dir string) *Model {
	t.Helper()
	m, err := Load(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func randomInput(tokens, second int) Input {
	random, input := rand.New(rand.NewPCG(uint64(tokens), 0)), Input{Second: second}
	for words := len(tinybert.Vocabulary()); len(input.IDs) < tokens; {
		input.IDs = append(input.IDs, int32(random.IntN(words)))
	}
	return input
}

// The lengths run side by side, on memory that other lengths have used.
func TestVectorsAreTheTextbooksOnAnyNumberOfCores(t *testing.T) {
	tiny := tinybert.New(1)
	m := load(t, tiny.Folder(t))
	var running sync.WaitGroup
	for _, tokens := range []int{tinybert.Positions, 1, 2, 7, 16, 17, 33, 64, 65, 129} {
		running.Go(func() {
			input := randomInput(tokens, tokens)
			states := textbook{Model: tiny}.states(input)
			for pooling, pooled := range map[Pooling][][]float64{Mean: states, First: states[:1]} {
				got, err := m.Embed(t.Context(), input, pooling, 1)
				if err != nil || len(got) != tinybert.Hidden {
					t.Errorf("%d tokens: %v, %v", tokens, got, err)
				}
				for i := range got {
					var want float64
					for _, state := range pooled {
						want += state[i] / float64(len(pooled))
					}
					if !(math.Abs(float64(got[i])-want) < 2e-3) {
						t.Errorf("%d tokens, pooling %d, number %d: got %v, want %v", tokens, pooling, i, got[i], want)
					}
				}
				for cores := 2; cores <= 4; cores++ {
					if again, err := m.Embed(t.Context(), input, pooling, cores); !slices.Equal(again, got) {
						t.Errorf("%d tokens differ on %d cores: %v", tokens, cores, err)
					}
				}
			}
		})
	}
	running.Wait()
}

func TestScoresAreTheTextbooks(t *testing.T) {
	book := textbook{tinybert.NewReranker(2), "bert."}
	m := load(t, book.Folder(t))
	for _, input := range []Input{randomInput(3, 2), randomInput(90, 11)} {
		pooled := book.dense("bert.pooler.dense", book.states(input)[0])
		for i, v := range pooled {
			pooled[i] = math.Tanh(v)
		}
		want := book.dense("classifier", pooled)[0]
		if got, err := m.Score(t.Context(), input); err != nil || math.Abs(float64(got)-want) > 2e-3 {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

// fuse is a context that ends after it has been looked at some times.
type fuse struct {
	context.Context
	looks int
}

func (f *fuse) Err() error {
	if f.looks--; f.looks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAPassCanStopAtEveryLayer(t *testing.T) {
	m, input := load(t, tinybert.New(1).Folder(t)), randomInput(20, 20)
	want, _ := m.Embed(t.Context(), input, Mean, 1)
	for looks := range 2 * (tinybert.Layers + 1) {
		if _, err := m.Embed(&fuse{t.Context(), looks}, input, Mean, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %d looks: %v", looks, err)
		}
		if got, err := m.Embed(t.Context(), input, Mean, 1); err != nil || !slices.Equal(got, want) {
			t.Errorf("the next pass was harmed: %v", err)
		}
	}
}

func TestAnOverflowIsAnErrorAndHarmsNoOtherText(t *testing.T) {
	tiny := tinybert.New(1)
	tiny["embeddings.position_embeddings.weight"].Values[10*tinybert.Hidden] = math.MaxFloat32
	tiny["embeddings.position_embeddings.weight"].Values[10*tinybert.Hidden+1] = math.MaxFloat32
	m := load(t, tiny.Folder(t))
	want, _ := m.Embed(t.Context(), randomInput(5, 5), Mean, 1)
	if _, err := m.Embed(t.Context(), randomInput(20, 20), Mean, 1); !errors.Is(err, ErrNotFinite) {
		t.Errorf("got %v", err)
	}
	if got, err := m.Embed(t.Context(), randomInput(5, 5), Mean, 1); err != nil || !slices.Equal(got, want) {
		t.Errorf("the next pass was harmed: %v", err)
	}
}
