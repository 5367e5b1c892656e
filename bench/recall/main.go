// Command recall measures search and the prompt hook on labelled sets, through
// the real daemon and stub. docs/recall.md describes the data and the figures.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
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
	{"no calibration", "calibration=0"},
	{"no gate", "gate=0"},
}

func main() {
	ablate := flag.Bool("ablate", false, "also run with each technique switched off")
	weights := flag.String("weights", "", "also run with other weights, as in pairs=0.5,k1=1; separate runs with spaces")
	only := flag.String("set", "", "run only this set")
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
	runs := []struct{ name, weights string }{{"as shipped", ""}}
	if *ablate {
		runs = append(runs, ablations...)
	}
	for other := range strings.FieldsSeq(*weights) {
		runs = append(runs, struct{ name, weights string }{other, other})
	}
	if err := measure(flag.Args(), *only, *size, runs, opts); err != nil {
		log.Fatal(err)
	}
}

func measure(folders []string, only string, size int, runs []struct{ name, weights string }, opts yardstick.Options) error {
	data, err := yardstick.Load(folders...)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "recall")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if len(runs) > 1 {
		_ = os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -tags=ablate")
	}
	_ = os.Setenv("CGO_ENABLED", "0")
	if opts.Binaries, err = world.Build(dir); err != nil {
		return err
	}
	for _, run := range runs {
		opts.Weights = append(opts.Weights, run.weights)
	}
	for _, set := range data.Sets {
		if only != "" && set.Name != only {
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
		for i, run := range runs {
			fmt.Fprintf(table, "  %s\t%s\n", run.name, strings.Join(scores[i].Figures(), "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}
