package faults

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

type harm func(v *victim, path string)

var fileHarms = map[string]harm{
	"missing":   func(v *victim, path string) { v.must(os.Remove(path)) },
	"empty":     func(v *victim, path string) { v.must(os.Truncate(path, 0)) },
	"truncated": func(v *victim, path string) { v.must(os.Truncate(path, size(path)/2)) },
	"bit flipped": func(v *victim, path string) {
		v.edit(path, func(data []byte) { data[v.random.IntN(len(data))] ^= 1 << v.random.IntN(8) })
	},
	"garbage": func(v *victim, path string) {
		v.edit(path, func(data []byte) { copy(data, bytes.Repeat([]byte{0xa5, 0xff, 3}, len(data))) })
	},
	"a folder": func(v *victim, path string) { v.must(errors.Join(os.Remove(path), os.Mkdir(path, 0o700))) },
}

func aFile(v *victim, path string) {
	v.must(errors.Join(os.RemoveAll(path), os.WriteFile(path, []byte("a stranger's"), 0o600)))
}

func noFolder(v *victim, path string) { v.must(os.RemoveAll(path)) }

// each harms all that match, since the daemon has no need of some.
func each(pattern string, do harm) func(*victim) {
	return func(v *victim) {
		paths := v.glob(pattern)
		if len(paths) == 0 {
			v.t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			do(v, path)
		}
	}
}

// inTurn runs a subtest for each case, or for a seeded few.
func inTurn[T any](v *victim, cases map[string]T, run func(v *victim, c T)) {
	names := slices.Sorted(maps.Keys(cases))
	v.random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for _, name := range names[:sample(len(names), 2)] {
		v.t.Run(name, func(t *testing.T) {
			defer func() { _ = v.Stop() }() // after a failure
			run(v.in(t), cases[name])
		})
	}
}

func indexHarms(files ...string) map[string]func(*victim) {
	harms := map[string]func(*victim){
		"index is missing": each("index", noFolder), "generation is missing": each("index/[0-9]*", noFolder),
		"index is a file": each("index", aFile), "generation is a file": each("index/[0-9]*", aFile),
	}
	for _, pattern := range files {
		for name, do := range fileHarms {
			harms[filepath.Base(pattern)+" is "+name] = each(pattern, do)
		}
	}
	return harms
}

// The transcripts are deleted first, so that only the database can be the source.
func TestDamageToAClosedIndex(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	v.history("other", 1, 5)
	v.must(v.Start())
	v.sync()
	v.must(v.Stop())
	foreign := v.keep(v.path("index"))
	v.must(errors.Join(os.RemoveAll(v.Home), os.RemoveAll(filepath.Join(v.UserHome, ".claude"))))
	v.history("ledger", 2, 20)
	v.must(v.Start())
	v.sync()
	v.must(os.RemoveAll(filepath.Join(v.UserHome, ".claude")))
	want := v.outcome()
	restore := v.keep(v.Home)

	harms := indexHarms("index/*/*.seg", "index/*/*.snp", "index/current")
	harms["another database's"] = func(*victim) { foreign() }
	harms["leaked files"] = func(v *victim) {
		segment := v.glob("index/*/*.seg")[0]
		v.must(os.Link(segment, filepath.Join(filepath.Dir(segment), "0000000fffff.seg")))
		v.must(os.WriteFile(filepath.Join(filepath.Dir(segment), "0000000ffffe.seg"), nil, 0o600))
		v.must(os.WriteFile(v.path("index", ".aforesaid-1.tmp"), nil, 0o600))
	}
	inTurn(v, harms, func(v *victim, harm func(*victim)) {
		restore()
		harm(v)
		v.must(v.Start())
		v.wantSame(v.outcome(), want)
		if leaked := append(v.glob("index/*/0000000ffff?.seg"), v.glob("index/.*.tmp")...); len(leaked) > 0 {
			v.t.Errorf("left: %v", leaked)
		}
		for _, path := range v.glob("index.*") {
			if data, _ := os.ReadFile(path); string(data) != "a stranger's" {
				v.t.Errorf("%s holds %q", path, data)
			}
		}
	})
}

func TestDamageToAnIndexInUse(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	v.outcome()
	restore, shorter := v.keep(v.Home), v.keep(filepath.Dir(tr.Path))
	more := tr.Exchange("Discuss the quokka.", "Done.")
	v.must(tr.Append(more))
	want := v.cleanRun()

	inTurn(v, indexHarms("index/*/*.seg"), func(v *victim, harm func(*victim)) {
		restore()
		shorter()
		v.must(v.Start())
		pid := v.sync().PID
		harm(v)
		v.must(tr.Append(more))
		v.eventually("it is repaired unasked", func() bool { return v.finds("quokka") })
		if status := v.sync(); status.PID != pid || !warns(status, "index was damaged") {
			v.t.Errorf("%+v", status)
		}
		v.wantSame(v.outcome(), want)
	})
}
