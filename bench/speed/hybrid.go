package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/models"
	"aforesaid/internal/models/bert/kernel"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

var modelsFlag = flag.String("models", "", "for the hybrid step, the folder that bench/models fetched into, if not its default")

// hybrid times prompts with the real local model, turn about with lexical ones.
func (b *bench) hybrid() (err error) {
	modelsDir := *modelsFlag
	if cache, _ := os.UserCacheDir(); modelsDir == "" {
		modelsDir = filepath.Join(cache, "aforesaid-ci", "models")
	}
	if modelsDir, err = filepath.Abs(modelsDir); err != nil {
		return err
	}
	source, err := models.FindEmbedder(modelsDir, "")
	if err != nil || !source.Present() {
		report("hybrid", "SKIPPED: run `go run ./bench/models fetch` first")
		return err
	}
	if _, err := b.ready(); err != nil {
		return err
	}
	if err := errors.Join(b.Stop(), b.fillVectors(source)); err != nil {
		return err
	}
	err = b.Configure(fmt.Sprintf("embedder = 'local'\nembedder_model = %q\nreranker_model = %q\n", source.Dir, filepath.Join(modelsDir, models.MSMarco)))
	defer func() { err = errors.Join(err, b.Stop(), b.Configure("")) }()
	start := time.Now()
	if err := errors.Join(err, b.Start()); err != nil {
		return err
	}
	state, err := b.AwaitVectors()
	if err != nil {
		return err
	}
	loaded := time.Since(start)
	time.Sleep(8 * time.Second) // until it has returned what loading took
	daemon, err := b.ready()
	if err != nil {
		return err
	}
	report("hybrid, start", "%d vectors ready in %.1f s; %.0f MB anonymous", state.Vectors, loaded.Seconds(), daemon.megabytes("RssAnon"))
	return errors.Join(b.hybridPrompts("30 words", "project", 0), b.hybridPrompts("all projects", "all", 0), b.hybridPrompts("paste", "project", pasteWords), b.rerankedSearches())
}

func (b *bench) hybridPrompts(name, scope string, pasted int) error {
	before, err := world.Call(b.World, rpc.Status, rpc.Empty{})
	env, voice := slices.Clip(b.Env), history.NewVoice(b.history.Seed+1)
	defer func() { b.Env = env }()
	arms := map[string]*series{"none": {}, "local": {}}
	for i := 0; i < b.runs && err == nil; i++ {
		about := b.sampled(i)
		prompt := voice.Restate(about.Prompt, promptWords)
		if pasted > 0 {
			prompt += "\n\n" + voice.Log(pasted)
		}
		// They alternate in going first, since the second finds the caches warm.
		for _, arm := range [][]string{{"none", "local"}, {"local", "none"}}[i%2] {
			b.Env = append(env, "AFORESAID_AUTO_RECALL_SCOPE="+scope, "AFORESAID_EMBEDDER="+arm)
			err = errors.Join(err, b.ask(arms[arm], about, prompt))
		}
	}
	after, failure := world.Call(b.World, rpc.Status, rpc.Empty{})
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	hybrid, lexical := arms["local"].hook, arms["none"].hook
	report("hybrid hook, "+name, "%v; lexical %v; %.1f times that at p50; %d of %d fell back",
		hybrid, lexical, hybrid.percentile(50)/lexical.percentile(50), after.Semantic.Fallbacks-before.Semantic.Fallbacks, len(hybrid))
	return nil
}

func (b *bench) rerankedSearches() error {
	const searches, words = 20, 12
	voice := history.NewVoice(b.history.Seed + 1)
	var taken timings
	for i := range searches {
		start := time.Now()
		result, err := world.Call(b.World, rpc.MemorySearch, rpc.SearchParams{Query: voice.Restate(b.sampled(i).Prompt, words), Rerank: true})
		if taken.add(time.Since(start)); err != nil || !result.Reranked {
			return errors.Join(err, errors.New("not reranked: "+result.NotReranked))
		}
	}
	report("search, reranking 20", "%v", taken)
	return nil
}

// fillVectors stands in for an hour of embedding. The first memories get their
// real vectors, and each of the rest a random blend of three of those. A scan
// takes as long whatever the numbers are, but these say nothing about recall.
func (b *bench) fillVectors(source models.Source) (err error) {
	const embedded, page = 200, 2000
	ctx, random := context.Background(), rand.New(rand.NewPCG(b.history.Seed, 2))
	model, err := models.Open(ctx, source)
	if err != nil {
		return err
	}
	db, err := store.Open(filepath.Join(b.Home, "memory.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var genuine [][]float32
	vectorOf := func(v store.View, memory int64) ([]float32, error) {
		if len(genuine) == embedded {
			return blend(genuine[random.IntN(embedded)], genuine[random.IntN(embedded)], genuine[random.IntN(embedded)]), nil
		}
		m, err := v.Memory(memory, store.WithoutOutput)
		embedded, failure := model.Passages(ctx, []string{vectors.Passage(m)})
		if err := errors.Join(err, failure); err != nil {
			return nil, err
		}
		genuine = append(genuine, embedded[0])
		return embedded[0], nil
	}
	for after, more := int64(0), true; more && err == nil; {
		err = db.Update(ctx, func(tx *store.Tx) error {
			num, err := tx.EnsureEmbedder(model.ID())
			changes, failure := tx.VectorChanges(num, after, page)
			more, err = len(changes) == page, errors.Join(err, failure)
			for _, c := range changes {
				if after = c.Seq; err != nil || c.Num == 0 || c.Vector.Seq == c.Seq {
					continue
				}
				var floats []float32
				if floats, err = vectorOf(tx.View, c.Memory); err == nil {
					numbers := make([]int8, len(floats))
					x := store.Vector{Memory: c.Memory, Seq: c.Seq, Hash: random.Int64(), Scale: kernel.QuantizeInt8(numbers, floats)}
					for _, n := range numbers {
						x.Bytes = append(x.Bytes, byte(n))
					}
					_, err = tx.PutVector(num, x)
				}
			}
			return err
		})
	}
	return err
}

func blend(vectors ...[]float32) []float32 {
	sum := make([]float32, len(vectors[0]))
	var squares float64
	for i := range sum {
		for _, vector := range vectors {
			sum[i] += vector[i]
		}
		squares += float64(sum[i] * sum[i])
	}
	for i := range sum {
		sum[i] /= float32(math.Sqrt(squares))
	}
	return sum
}
