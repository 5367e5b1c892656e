package index

import (
	"errors"
	"fmt"
	"math"
	"math/rand"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, dir string) *Index {
	t.Helper()
	ix, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, ix.Close()) })
	return ix
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prompt(id uint32, text string) Doc {
	return Doc{Facts: Facts{ID: id, Session: id}, Prompt: text}
}

func find(t *testing.T, ix *Index, q Query) (ids []uint32) {
	t.Helper()
	q.Limit = 10
	result, err := ix.Search(q)
	must(t, err)
	for _, hit := range result.Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func expect(t *testing.T, ix *Index, text string, want ...uint32) {
	t.Helper()
	if got := find(t, ix, Query{Terms: Terms(text)}); !slices.Equal(got, want) {
		t.Errorf("%q found %v, want %v", text, got, want)
	}
}

func TestIDFIsTheTextbookOne(t *testing.T) {
	for found, want := range map[int]float64{1: 8.80, 5000: 0.69} {
		if got := IDF(10_000, found); math.Abs(got-want) > 0.01 {
			t.Errorf("IDF(10000, %d) = %.2f, want %.2f", found, got, want)
		}
	}
}

func TestRareWordBeatsTwoCommonOnes(t *testing.T) {
	ix := open(t, t.TempDir())
	docs := []Doc{prompt(1, "zeppelin note")}
	for id := uint32(2); id <= 200; id++ {
		docs = append(docs, prompt(id, []string{"build error", "other thing"}[id%2]))
	}
	must(t, ix.Apply(docs, nil, "m"))
	for _, budget := range []int{0, 1} {
		if got := find(t, ix, Query{Terms: Terms("build error zeppelin"), Budget: budget}); got[0] != 1 {
			t.Errorf("with budget %d, found %v", budget, got)
		}
	}
}

func TestFieldsAndFilter(t *testing.T) {
	ix := open(t, t.TempDir())
	must(t, ix.Apply([]Doc{
		{Facts: Facts{ID: 1, Session: 1, Project: 7}, Prompt: "walrus", Reply: "other"},
		{Facts: Facts{ID: 2, Session: 2, Project: 8}, Prompt: "other", Reply: "walrus"},
		{Facts: Facts{ID: 3, Session: 3, Project: 8}, Prompt: "other", Output: "walrus"},
	}, nil, "m"))
	expect(t, ix, "walrus", 1, 2)
	got := find(t, ix, Query{Terms: Terms("walrus"), Output: true, Weigh: func(f Facts) float64 { return float64(f.Project - 7) }})
	if slices.Sort(got); !slices.Equal(got, []uint32{2, 3}) {
		t.Errorf("project 8 with output found %v", got)
	}
}

func TestScoresSurviveMergesAndReopening(t *testing.T) {
	dir := t.TempDir()
	churned, fresh := open(t, dir), open(t, t.TempDir())
	random := rand.New(rand.NewSource(1))
	live := map[uint32]Doc{}
	for step := range 120 {
		id := uint32(1 + random.Intn(40))
		if step%5 == 4 {
			delete(live, id)
			must(t, churned.Apply(nil, []uint32{id}, "deleted"))
			continue
		}
		live[id] = prompt(id, fmt.Sprintf("w%d %s", random.Intn(6), strings.Repeat("pad ", int(id))))
		must(t, churned.Apply([]Doc{live[id]}, nil, "added"))
	}
	for _, doc := range live {
		must(t, fresh.Apply([]Doc{doc}, nil, ""))
	}
	must(t, churned.Close())
	churned = open(t, dir)
	if churned.Damage() != nil || churned.Mark() != "deleted" {
		t.Fatalf("reopened with damage %v and mark %q", churned.Damage(), churned.Mark())
	}
	q := Query{Terms: Terms("w1 w2 pad"), Limit: 40}
	got, err := churned.Search(q)
	must(t, err)
	want, err := fresh.Search(q)
	must(t, err)
	if len(want.Hits) != len(live) || !slices.Equal(got.Hits, want.Hits) {
		t.Errorf("after churn: %v\nfresh: %v", got.Hits, want.Hits)
	}
}

func TestDamageIsReportedAndDiscarded(t *testing.T) {
	harms := map[string]func(path string, data []byte) error{
		"flipped": func(path string, data []byte) error {
			data[len(data)/2] ^= 4
			return os.WriteFile(path, data, 0o600)
		},
		"truncated": func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"emptied":   func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"removed":   func(path string, _ []byte) error { return os.Remove(path) },
	}
	for name, harm := range harms {
		for _, kind := range []string{"seg", "snp"} {
			t.Run(name+" "+kind, func(t *testing.T) {
				dir := t.TempDir()
				ix := open(t, dir)
				must(t, ix.Apply([]Doc{prompt(1, "walrus")}, nil, "m"))
				must(t, ix.Close())
				files, _ := filepath.Glob(filepath.Join(dir, "*", "*."+kind))
				for _, path := range files {
					data, err := os.ReadFile(path)
					must(t, err)
					must(t, harm(path, data))
				}
				if ix = open(t, dir); ix.Damage() == nil || ix.Mark() != "" {
					t.Fatalf("damage %v, mark %q", ix.Damage(), ix.Mark())
				}
				must(t, ix.Apply([]Doc{prompt(2, "walrus")}, nil, "m"))
				expect(t, ix, "walrus", 2)
			})
		}
	}
}

func TestAnEmptyIndexReopensUndamaged(t *testing.T) {
	dir := t.TempDir()
	must(t, open(t, dir).Close())
	if err := open(t, dir).Damage(); err != nil {
		t.Error(err)
	}
}

func TestLeakedSegmentsAreSwept(t *testing.T) {
	dir := t.TempDir()
	ix := open(t, dir)
	must(t, ix.Apply([]Doc{prompt(1, "walrus")}, nil, "m"))
	must(t, ix.Close())
	segments, _ := filepath.Glob(filepath.Join(dir, "*", "*.seg"))
	leaked := filepath.Join(filepath.Dir(segments[0]), "0000000000ff.seg")
	must(t, os.Link(segments[0], leaked))
	expect(t, open(t, dir), "walrus", 1)
	if _, err := os.Stat(leaked); err == nil {
		t.Error("the leaked segment is still there")
	}
}

func TestRebuildAnswersFromTheOldIndexUntilDone(t *testing.T) {
	dir := t.TempDir()
	ix := open(t, dir)
	must(t, ix.Apply([]Doc{prompt(1, "walrus")}, nil, "old"))
	must(t, ix.Rebuild(func(fresh *Index) error {
		defer expect(t, ix, "walrus", 1)
		return fresh.Apply([]Doc{prompt(2, "walrus")}, nil, "new")
	}))
	expect(t, ix, "walrus", 2)
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || ix.Mark() != "new" {
		t.Errorf("left %v with mark %q", entries, ix.Mark())
	}
	must(t, ix.Close())
	if _, err := ix.Search(Query{}); err == nil {
		t.Error("searched a closed index")
	}
}

// A fault in a mapped segment must leave no lock held, in ice either.
func TestSegmentsEmptiedInUseHoldNothingUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be shortened")
	}
	uses := map[string]func(ix *Index) error{
		"one term": func(ix *Index) error {
			_, err := ix.Search(Query{Terms: Terms("walrus"), Limit: 1})
			return err
		},
		"terms for two goroutines": func(ix *Index) error {
			_, err := ix.Search(Query{Terms: Terms("walrus otter seal whale heron crane stork egret"), Limit: 1})
			return err
		},
		"completions": func(ix *Index) error {
			_, err := ix.Completions("wal", 1)
			return err
		},
	}
	for name, use := range uses {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			ix := open(t, dir)
			must(t, ix.Apply([]Doc{prompt(1, "walrus")}, nil, "m"))
			ix.current.folder.verified = time.Now().Add(time.Hour) // so that the fault comes before the check
			files, _ := filepath.Glob(filepath.Join(dir, "*", "*.seg"))
			for _, path := range files {
				must(t, os.Truncate(path, 0))
			}
			for range 2 {
				if err := use(ix); !errors.Is(err, ErrDamaged) {
					t.Fatalf("got %v, want damage", err)
				}
			}
			must(t, ix.Rebuild(func(fresh *Index) error { return fresh.Apply([]Doc{prompt(2, "walrus")}, nil, "m") }))
			expect(t, ix, "walrus", 2)
		})
	}
}
