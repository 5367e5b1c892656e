package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"
)

// termsOnDisk reads the dictionary of every segment file, in use or not. They are compressed, so a search of bytes would miss a term.
func termsOnDisk(t *testing.T, dir string) map[string]bool {
	t.Helper()
	terms := map[string]bool{}
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*.seg"))
	for _, path := range files {
		data, err := os.ReadFile(path)
		must(t, err)
		s, err := ice.Load(segment.NewDataBytes(data))
		must(t, err)
		for _, field := range []string{textField, outputField} {
			dictionary, err := s.Dictionary(field)
			must(t, err)
			for entries := dictionary.Iterator(nil, nil, nil); ; {
				entry, err := entries.Next()
				if must(t, err); entry == nil {
					break
				}
				terms[entry.Term()] = true
			}
		}
	}
	return terms
}

// uniqueWord has only letters that no rule splits or stems.
func uniqueWord(n int) string {
	return "zq" + strings.Map(func(digit rune) rune { return rune("bcdfghjkmp"[digit-'0']) }, fmt.Sprint(n)) + "x"
}

func TestAScrubLeavesOnlyTheTermsOfLiveDocuments(t *testing.T) {
	for seed := range int64(3) {
		dir, random := t.TempDir(), rand.New(rand.NewSource(seed))
		ix, live, words := open(t, dir), map[uint32]Doc{}, 0
		for range 2 {
			for range 25 {
				var docs []Doc
				var deleted []uint32
				for _, n := range random.Perm(400)[:1+random.Intn(40)] {
					id := uint32(n + 1)
					if random.Intn(5) == 0 {
						delete(live, id)
						deleted = append(deleted, id)
						continue
					}
					words += 2
					doc := prompt(id, fmt.Sprint(uniqueWord(words), strings.Repeat(" pad", 1+n%7), " ", uniqueWord(1e6+random.Intn(100))))
					doc.Output = uniqueWord(words + 1)
					live[id], docs = doc, append(docs, doc)
				}
				must(t, ix.Apply(docs, deleted, "churned"))
			}
			must(t, ix.Apply([]Doc{prompt(500, "pad")}, nil, "a segment with nothing deleted but its mark"))
			live[500] = prompt(500, "pad")
			freshDir := t.TempDir()
			fresh := open(t, freshDir)
			must(t, fresh.Apply(slices.Collect(maps.Values(live)), nil, ""))
			q := Query{Terms: Terms("pad " + uniqueWord(1e6) + " " + uniqueWord(words+1)), Output: true, Limit: 500}
			want, err := fresh.Search(q)
			must(t, errors.Join(err, fresh.Close()))
			wantSame := func() {
				t.Helper()
				if got, err := ix.Search(q); err != nil || len(got.Hits) != len(live) || !slices.Equal(got.Hits, want.Hits) || ix.Mark() != "scrubbed" {
					t.Fatalf("seed %d: %d hits for %d documents, or other ones, with mark %q: %v", seed, len(got.Hits), len(live), ix.Mark(), err)
				}
			}

			must(t, ix.Apply(nil, nil, "before"))
			must(t, ix.Scrub(t.Context(), "scrubbed"))
			wantSame()
			must(t, ix.Close())
			if got, want := termsOnDisk(t, dir), termsOnDisk(t, freshDir); !maps.Equal(got, want) {
				t.Fatalf("seed %d: the files have %d terms, and the live documents %d", seed, len(got), len(want))
			}
			ix = open(t, dir)
			must(t, ix.Damage())
			wantSame()
		}
	}
}

func TestASegmentThatNeedsNoChangeIsLinkedOrElseCopied(t *testing.T) {
	for _, canLink := range []bool{true, false} {
		ix, target := open(t, t.TempDir()), filepath.Join(t.TempDir(), "1")
		must(t, ix.Apply([]Doc{prompt(1, "quince")}, nil, "one"))
		snapshot, err := ix.current.writer.Reader()
		must(t, err)
		name := fileName(".seg", snapshot.Segments()[0].ID())
		if !canLink { // the name is taken
			must(t, errors.Join(os.Mkdir(target, 0o700), os.WriteFile(filepath.Join(target, name), nil, 0o600)))
		}
		must(t, errors.Join(ix.current.copyLive(t.Context(), snapshot, target), snapshot.Close()))
		original, originalErr := os.Stat(filepath.Join(ix.current.path, name))
		made, err := os.Stat(filepath.Join(target, name))
		must(t, errors.Join(originalErr, err))
		if linked := os.SameFile(original, made); linked != (canLink && runtime.GOOS != "windows") {
			t.Errorf("canLink is %v, but linked is %v", canLink, linked)
		}
		must(t, os.WriteFile(filepath.Join(filepath.Dir(target), currentFile), []byte("1"), 0o600))
		expect(t, open(t, filepath.Dir(target)), "quince", 1)
	}
}

func TestAScrubThatIsCancelledChangesNothing(t *testing.T) {
	dir := t.TempDir()
	ix := open(t, dir)
	must(t, ix.Apply([]Doc{prompt(1, "walrus"), prompt(2, "otter")}, nil, "m"))
	must(t, ix.Apply(nil, []uint32{2}, "m"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := ix.Scrub(ctx, "scrubbed"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || ix.Mark() != "m" {
		t.Errorf("left %v with mark %q", entries, ix.Mark())
	}
	expect(t, ix, "walrus otter", 1)
}

func TestAScrubPutsNoGoodChecksumOnDamage(t *testing.T) {
	dir := t.TempDir()
	ix := open(t, dir)
	must(t, ix.Apply([]Doc{prompt(1, "walrus"), prompt(2, "otter")}, nil, "m"))
	must(t, ix.Apply(nil, []uint32{2}, "m"))
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*.seg"))
	for _, path := range files {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil { // Bluge may just have removed it
			_, err = file.WriteString("damage")
			must(t, errors.Join(err, file.Close()))
		}
	}
	if err := ix.Scrub(t.Context(), "scrubbed"); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v, want damage", err)
	}
}
