package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/models/bert"
	"aforesaid/internal/models/download"
)

// The models that can be downloaded.
const (
	MiniLM  = "all-MiniLM-L6-v2"
	E5      = "e5-small-v2"
	MSMarco = "ms-marco-MiniLM-L6-v2"
)

// ErrNotFetched means that a model's download is missing or damaged. Fetch repairs both.
var ErrNotFetched = errors.New("the model needs to be downloaded")

// usage is how a model was trained to be used.
type usage struct {
	queryPrefix, passagePrefix string
	pooling                    bert.Pooling
	maxTokens                  int
}

type entry struct {
	repo    download.Repo
	usage   usage
	reranks bool
}

func catalogue() []entry {
	files := func(configSize int64, config string, weightsSize int64, weights string) []download.File {
		return []download.File{
			{Name: bert.ConfigFile, Size: configSize, SHA256: config},
			{Name: bert.VocabularyFile, Size: 231508, SHA256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
			{Name: bert.WeightsFile, Size: weightsSize, SHA256: weights},
		}
	}
	return []entry{{
		repo: download.Repo{Name: "sentence-transformers/" + MiniLM, Revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", Files: files(
			612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
			90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db")},
		usage: usage{maxTokens: 256},
	}, {
		repo: download.Repo{Name: "intfloat/" + E5, Revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52", Files: files(
			615, "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f",
			133466304, "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1")},
		usage: usage{queryPrefix: "query: ", passagePrefix: "passage: ", maxTokens: 512},
	}, {
		repo: download.Repo{Name: "cross-encoder/" + MSMarco, Revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a", Files: files(
			794, "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
			90870598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae")},
		reranks: true,
	}}
}

// Source is where a local model's files are, or will be.
type Source struct {
	Name, Dir string
	// root holds the downloads. It and repo are empty for a folder that the user named.
	root string
	repo download.Repo
}

// FindEmbedder resolves a setting: nothing for the default, the name of a model
// to keep under root, or a folder, absolute or starting with ~/. It reads no file.
func FindEmbedder(root, setting string) (Source, error) { return find(root, setting, false) }

// FindReranker is FindEmbedder for cross-encoders.
func FindReranker(root, setting string) (Source, error) { return find(root, setting, true) }

func find(root, setting string, reranks bool) (Source, error) {
	setting = paths.Expand(strings.TrimSpace(setting))
	if filepath.IsAbs(setting) {
		return Source{Name: filepath.Base(setting), Dir: filepath.Clean(setting)}, nil
	}
	var names []string
	for _, e := range catalogue() {
		if e.reranks != reranks {
			continue
		}
		name := path.Base(e.repo.Name)
		if setting == "" || strings.EqualFold(setting, name) || strings.EqualFold(setting, e.repo.Name) {
			return Source{name, filepath.Join(root, name), root, e.repo}, nil
		}
		names = append(names, name)
	}
	return Source{}, fmt.Errorf("no local model is called %q; use %s or the absolute path of a model's folder", setting, strings.Join(names, ", "))
}

// Size is the bytes that Fetch downloads at most.
func (s Source) Size() int64 { return s.repo.Size() }

// Present reports, without reading the files, that nothing is left to download.
func (s Source) Present() bool { return s.repo.Present(s.Dir) }

// Fetch downloads what is missing or damaged, and resumes an earlier try. It
// leaves a folder that the user named alone. progress may be nil.
func (s Source) Fetch(ctx context.Context, route download.Route, progress func(done, total int64)) error {
	if s.named() {
		return nil
	}
	if !s.Present() {
		if err := disk.PrivateDir(s.root); err != nil {
			return err
		}
	}
	return s.repo.Fetch(ctx, s.Dir, route, progress)
}

func (s Source) named() bool { return s.repo.Name == "" }

func (s Source) load(ctx context.Context) (*bert.Model, error) {
	if err := s.repo.Verify(s.Dir); errors.Is(err, fs.ErrNotExist) || errors.Is(err, download.ErrDamaged) {
		return nil, fmt.Errorf("%w: %w", ErrNotFetched, err)
	}
	model, err := bert.Load(ctx, s.Dir)
	if err != nil && s.named() && ctx.Err() == nil {
		err = fmt.Errorf("%w; the folder needs a BERT model's %s, %s and %s", err, bert.ConfigFile, bert.VocabularyFile, bert.WeightsFile)
	}
	return model, err
}
