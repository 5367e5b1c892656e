package models

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/models/bert"
	"aforesaid/internal/models/download"
	"aforesaid/internal/testenv/tinybert"
)

func folder(t *testing.T, model tinybert.Model, files ...string) Source {
	t.Helper()
	dir := model.Folder(t)
	for file := range slices.Chunk(files, 2) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file[0])), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600))
	}
	return get(FindEmbedder("", dir))(t)
}

func TestSettingsResolve(t *testing.T) {
	root, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for setting, want := range map[string]string{
		"": filepath.Join(root, MiniLM), " E5-small-v2 ": filepath.Join(root, E5), "intfloat/" + E5: filepath.Join(root, E5),
		"~/mine": filepath.Join(home, "mine"), home + "/": home,
	} {
		if got := get(FindEmbedder(root, setting))(t); got.Dir != want {
			t.Errorf("%q: got %s, want %s", setting, got.Dir, want)
		}
	}
	if got := get(FindReranker(root, ""))(t); got.Name != MSMarco || got.Present() || got.Size() < 90e6 {
		t.Errorf("the default reranker is %+v", got)
	}
	for _, setting := range []string{"nomic-embed-text", MSMarco, "../" + E5} {
		if _, err := FindEmbedder(root, setting); err == nil || !strings.Contains(err.Error(), MiniLM+", "+E5) {
			t.Errorf("%q: got %v", setting, err)
		}
	}
}

func TestOpeningSaysWhatIsWrong(t *testing.T) {
	known := get(FindEmbedder(t.TempDir(), ""))(t)
	if _, err := Open(t.Context(), known); !errors.Is(err, ErrNotFetched) {
		t.Errorf("before the download: %v", err)
	}
	must(t, os.CopyFS(known.Dir, os.DirFS(tinybert.New(1).Folder(t))))
	if _, err := Open(t.Context(), known); !errors.Is(err, ErrNotFetched) || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("with other files: %v", err)
	}
	for want, source := range map[string]Source{
		"the folder needs": get(FindEmbedder("", t.TempDir()))(t),
		"holds a reranker": folder(t, tinybert.NewReranker(1)),
		"pools neither":    folder(t, tinybert.New(1), "1_Pooling/config.json", `{"pooling_mode_mean_tokens": false}`),
	} {
		must(t, source.Fetch(t.Context(), download.Route{}, nil))
		if _, err := Open(t.Context(), source); err == nil || errors.Is(err, ErrNotFetched) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
	if _, err := OpenReranker(t.Context(), folder(t, tinybert.New(1))); err == nil || !strings.Contains(err.Error(), "no reranker") {
		t.Errorf("got %v", err)
	}
}

func TestTheIDChangesWithTheVectorsAndOnlyThen(t *testing.T) {
	open := func(seed uint64, files ...string) *Local {
		return get(Open(t.Context(), folder(t, tinybert.New(seed), files...)))(t)
	}
	texts := []string{"Users cannot log in"}
	base, shorter := open(1), open(1)
	want := get(base.Passages(t.Context(), texts))(t)[0]
	if got := get(shorter.Query(t.Context(), texts[0]))(t); shorter.ID() != base.ID() || !slices.Equal(got, want) || math.Abs(dot(got, got)-1) > 1e-5 {
		t.Errorf("a copy gives %s %v, not %s %v", shorter.ID(), got, base.ID(), want)
	}
	shorter.PassageTokens = 4
	for name, other := range map[string]*Local{
		"weights":       open(2),
		"PassageTokens": shorter,
		"case":          open(1, bert.TokenizerFile, `{"do_lower_case": false}`),
		"pooling":       open(1, "1_Pooling/config.json", `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`),
		"length":        open(1, "sentence_bert_config.json", `{"max_seq_length": 5}`),
		"prefix":        open(1, "config_sentence_transformers.json", `{"prompts": {"document": "text: "}}`),
	} {
		if other.ID() == base.ID() || slices.Equal(get(other.Passages(t.Context(), texts))(t)[0], want) {
			t.Errorf("a change of %s left the ID %s or the vector as it was", name, other.ID())
		}
	}
}

func TestRerankingKeepsOrderAndBudget(t *testing.T) {
	reranker := get(OpenReranker(t.Context(), folder(t, tinybert.NewReranker(1))))(t)
	passages := []string{strings.Repeat("a ", 9000), "", strings.Repeat("b ", 80), "c d e"}
	// The short pairs take 4 and 7 tokens, which leaves 50 for each long one.
	reranker.Budget = 111
	got := get(reranker.Score(t.Context(), "log", passages))(t)
	for i, passage := range passages {
		if want := get(reranker.model.Score(t.Context(), reranker.model.EncodePair("log", passage, 50)))(t); got[i] != want {
			t.Errorf("passage %d: got %v, want %v", i, got[i], want)
		}
	}
	if got := get(reranker.Score(t.Context(), "log", nil))(t); len(got) != 0 {
		t.Errorf("no passages got %v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := reranker.Score(ctx, "log", passages); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
