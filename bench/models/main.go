// Command models downloads the local models, and measures their speed and what
// their vectors alone recall. docs/measurements.md has the figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"aforesaid/internal/models"
	"aforesaid/internal/models/download"
)

func main() {
	log.SetFlags(0)
	cache, _ := os.UserCacheDir()
	root := flag.String("models", filepath.Join(cache, "aforesaid-ci", "models"), "the folder of models")
	var opts recallOptions
	flag.IntVar(&opts.tokens, "tokens", 128, "recall: read this many tokens of each text")
	flag.IntVar(&opts.docs, "docs", 0, "recall: keep this many exchanges of each history, the answers among them")
	flag.IntVar(&opts.histories, "histories", 0, "recall: keep this many histories of each set")
	flag.StringVar(&opts.set, "set", "", "recall: run only this set")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/models [flags] fetch | speed | recall DATA_FOLDER...")
		flag.PrintDefaults()
	}
	flag.Parse()
	var err error
	switch ctx := context.Background(); {
	case flag.Arg(0) == "fetch":
		err = fetch(ctx, *root)
	case flag.Arg(0) == "speed":
		err = speed(ctx, *root)
	case flag.Arg(0) == "recall" && flag.NArg() > 1:
		err = recall(ctx, *root, flag.Args()[1:], opts)
	default:
		flag.Usage()
		os.Exit(2)
	}
	if err != nil {
		log.Fatal(err)
	}
}

var embedders = []string{models.MiniLM, models.E5}

func fetch(ctx context.Context, root string) error {
	for _, name := range append(embedders, models.MSMarco) {
		find := models.FindEmbedder
		if name == models.MSMarco {
			find = models.FindReranker
		}
		source, err := find(root, name)
		if err != nil {
			return err
		}
		var shown int64
		if err := source.Fetch(ctx, download.Route{}, func(done, total int64) {
			if quarter := done * 4 / total; quarter != shown {
				shown = quarter
				fmt.Printf("%s: %d of %d MB\n", name, done/1e6, total/1e6)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

func open(ctx context.Context, root, name string) (*models.Local, error) {
	source, err := models.FindEmbedder(root, name)
	if err != nil {
		return nil, err
	}
	return models.Open(ctx, source)
}
