// Command speed measures the real programs on a large generated history, each
// beside its baseline. It needs Linux, and Python for one baseline.
//
//	go run ./bench/speed [-exchanges N] [-only import,prompt] [-dir DIR]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"aforesaid/internal/testenv/world"
)

// A step measures one row of the table. They run in this order.
type step struct {
	name string
	run  func(*bench) error
}

var steps = []step{
	{"bluge", (*bench).blugeAlone},
	{"busy", (*bench).promptsDuringImport},
	{"import", (*bench).firstImport},
	{"prompt", (*bench).prompts},
	{"stub", (*bench).stub},
	{"remote", (*bench).remote},
	{"search", (*bench).searchInProcess},
	{"commands", (*bench).commands},
	{"forget", (*bench).forget},
	{"idle", (*bench).idle},
	{"stop", (*bench).stops},
	{"session", (*bench).longSession},
	{"exchange", (*bench).longExchange},
	{"picture", (*bench).picture},
	{"hybrid", (*bench).hybrid},
	{"stores", (*bench).stores},
}

type bench struct {
	*world.World
	dir     string
	runs    int
	history summary
	// These are zero unless their steps have run.
	blugeSeconds, importSeconds, importMegabytes float64
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var names []string
	for _, s := range steps {
		names = append(names, s.name)
	}
	exchanges := flag.Int("exchanges", 100_000, "size of the history")
	seed := flag.Uint64("seed", 1, "seed of the history")
	runs := flag.Int("runs", 1000, "hook calls for each figure")
	only := flag.String("only", strings.Join(names, ","), "steps to run")
	dir := flag.String("dir", "", "keep the history and its home in this folder, and use them again")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("there is no step %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	if runtime.GOOS != "linux" {
		return errors.New("it reads /proc, so it needs Linux")
	}
	b := &bench{dir: *dir, runs: *runs}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "speed"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if err := b.open(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	if err := b.generate(*seed, *exchanges); err != nil {
		return err
	}
	for _, s := range steps {
		if slices.Contains(chosen, s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (b *bench) open() error {
	user := filepath.Join(b.dir, "user")
	if err := errors.Join(os.MkdirAll(user, 0o700), os.Setenv("CGO_ENABLED", "0")); err != nil {
		return err
	}
	binaries, err := world.Build(filepath.Join(b.dir, "bin"))
	if err == nil {
		b.World, err = world.New(binaries, user)
	}
	return err
}

func report(what, format string, args ...any) {
	fmt.Printf("%-34s %s\n", what, fmt.Sprintf(format, args...))
}
