// Command recall measures search and the prompt hook on labelled sets, through
// the real daemon and stub. docs/measurements.md describes the data and the figures.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/testenv/world"
)

// ablations each switch off one technique.
var ablations = []struct{ name, weights string }{
	{"reply weighted like the prompt", "reply=1"},
	{"no word pairs", "pairs=0"},
	{"no neighbours", "neighbours=0"},
	{"no session evidence", "session=0"},
	{"no dates", "dates=0"},
	{"pastes weighted like prose", "paste=1"},
	{"no revisions first", "revisions=0"},
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	cache, _ := os.UserCacheDir() // without one, the models go under this folder
	models := flag.String("models", filepath.Join(cache, "aforesaid-ci", "models"), "the folder that bench/models fetch filled")
	hybrid := flag.Bool("hybrid", false, "also run with the default embedding model")
	rerank := flag.Bool("rerank", false, "also run search with the reranker, after the embedder if -hybrid is given")
	direct := flag.Bool("direct", false, `with -hybrid, use embedder = "local", which is throttled and keeps no vectors between runs`)
	ablate := flag.Bool("ablate", false, "also run the last arm with each technique switched off")
	weights := flag.String("weights", "", "also run the last arm with other weights, as in pairs=0.5,k1=1; separate runs with spaces")
	only := flag.String("set", "", "run only these sets, separated by commas")
	size := flag.Int("size", 0, "cut each history into pieces of this many exchanges")
	var opts yardstick.Options
	flag.BoolVar(&opts.SearchOnly, "search", false, "leave out the prompt hook")
	verbose := flag.Bool("v", false, "print each false injection")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/recall [flags] DATA_FOLDER...")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	if *verbose {
		opts.Log = os.Stderr
	}
	base := []yardstick.Arm{{Name: "lexical"}}
	if *hybrid || *rerank {
		semantic, stop, err := yardstick.SemanticArms(*models, *direct, *hybrid, *rerank)
		if err != nil {
			return err
		}
		defer stop()
		base = append(base, semantic...)
	}
	opts.Arms = base
	vary := func(name, weights string) {
		arm := base[len(base)-1]
		arm.Name, arm.Weights = name, weights
		opts.Arms = append(opts.Arms, arm)
	}
	for i := 0; *ablate && i < len(ablations); i++ {
		vary(ablations[i].name, ablations[i].weights)
	}
	for other := range strings.FieldsSeq(*weights) {
		vary(other, other)
	}
	return measure(flag.Args(), *only, *size, opts)
}

func measure(folders []string, only string, size int, opts yardstick.Options) error {
	data, err := yardstick.Load(folders...)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "recall")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if slices.ContainsFunc(opts.Arms, func(arm yardstick.Arm) bool { return arm.Weights != "" }) {
		_ = os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -tags=ablate")
	}
	_ = os.Setenv("CGO_ENABLED", "0")
	if opts.Binaries, err = world.Build(dir); err != nil {
		return err
	}
	for _, set := range data.Sets {
		if only != "" && !slices.Contains(strings.Split(only, ","), set.Name) {
			continue
		}
		if size > 0 {
			set = set.Cut(size)
		}
		scores, err := yardstick.Run(data, set, dir, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", set.Name, err)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "%s\t%s\n", set.Name, strings.Join(scores[0].Headings(), "\t"))
		for i, arm := range opts.Arms {
			fmt.Fprintf(table, "  %s\t%s\n", arm.Name, strings.Join(scores[i].Figures(), "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}
