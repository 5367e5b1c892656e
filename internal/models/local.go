package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/models/bert"
)

// Local is an Embedder in this process. Dropping it frees its memory.
type Local struct {
	// QueryTokens and PassageTokens bound how much of a text is read, and so the
	// time taken. They start at the model's limit; lower them before the first use.
	QueryTokens, PassageTokens int

	model    *bert.Model
	usage    usage
	name     string
	checksum [sha256.Size]byte
}

// Open checks and loads a model, in a fraction of a second. It never downloads.
func Open(ctx context.Context, source Source) (*Local, error) {
	model, err := source.load(ctx)
	if err != nil {
		return nil, err
	}
	if model.Scores() {
		return nil, fmt.Errorf("%s holds a reranker; name a model that makes embeddings", source.Dir)
	}
	l := &Local{model: model}
	if err := l.identify(source); err != nil {
		return nil, err
	}
	l.usage.maxTokens = min(l.usage.maxTokens, model.MaxTokens())
	l.QueryTokens, l.PassageTokens = l.usage.maxTokens, l.usage.maxTokens
	return l, nil
}

// identify goes by content, so that moving a model keeps its vectors, and a copy
// of a known one is used as that one is.
func (l *Local) identify(source Source) (err error) {
	sums := map[string]string{}
	for _, file := range source.repo.Files {
		sums[file.Name] = file.SHA256
	}
	if source.named() {
		for _, name := range []string{bert.WeightsFile, bert.VocabularyFile, bert.ConfigFile, bert.TokenizerFile} {
			if sums[name], err = disk.Checksum(filepath.Join(source.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, e := range catalogue() {
		if weights := e.repo.Files[len(e.repo.Files)-1]; weights.SHA256 == sums[bert.WeightsFile] {
			l.name, l.usage = path.Base(e.repo.Name), e.usage
			l.checksum = sha256.Sum256(fmt.Append(nil, weights.SHA256, l.usage))
			return nil
		}
	}
	l.name = "bert"
	l.usage, err = readUsage(source.Dir)
	l.checksum = sha256.Sum256(fmt.Append(nil, sums, l.usage))
	return err
}

// readUsage follows the files that sentence-transformers saves beside a model.
func readUsage(dir string) (u usage, err error) {
	saved := struct {
		MaxTokens int  `json:"max_seq_length"`
		First     bool `json:"pooling_mode_cls_token"`
		Mean      bool `json:"pooling_mode_mean_tokens"`
		Prompts   struct{ Query, Passage, Document string }
	}{Mean: true}
	for _, name := range []string{"sentence_bert_config.json", "1_Pooling/config.json", "config_sentence_transformers.json"} {
		if err := bert.ReadOptions(dir, name, &saved); err != nil {
			return u, err
		}
	}
	if !saved.First && !saved.Mean {
		return u, fmt.Errorf("the model in %s pools neither by mean nor by the first token; choose another", dir)
	}
	u = usage{saved.Prompts.Query, cmp.Or(saved.Prompts.Document, saved.Prompts.Passage), bert.Mean, 512}
	if saved.First {
		u.pooling = bert.First
	}
	if saved.MaxTokens > 2 {
		u.maxTokens = saved.MaxTokens
	}
	return u, nil
}

// ID covers the model and PassageTokens.
func (l *Local) ID() string {
	return fmt.Sprintf("local:%s:%x:%d", l.name, l.checksum[:6], min(l.PassageTokens, l.usage.maxTokens))
}

func (l *Local) Query(ctx context.Context, text string) ([]float32, error) {
	return l.embed(ctx, l.usage.queryPrefix+text, l.QueryTokens, foregroundCores())
}

func (l *Local) Passages(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	vectors = make([][]float32, len(texts))
	for i, text := range texts {
		if vectors[i], err = l.embed(ctx, l.usage.passagePrefix+text, l.PassageTokens, 1); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

func (l *Local) embed(ctx context.Context, text string, tokens, cores int) ([]float32, error) {
	vector, err := l.model.Embed(ctx, l.model.Encode(text, min(tokens, l.usage.maxTokens)), l.usage.pooling, cores)
	if err != nil {
		return nil, err
	}
	return vector, normalise(vector)
}

// foregroundCores leaves most of a large machine to its user.
func foregroundCores() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU(), 4) }
