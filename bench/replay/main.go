// Command replay plays real histories through the real programs, turn by turn,
// and scores what recall injects. It also fits recall's weights.
// docs/measurements.md describes the data and the figures.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/recall/odds"
	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
)

var (
	fitting   = flag.Bool("fit", false, "fit the weights again, and score each history by weights that were fitted without it")
	questions = flag.String("questions", "", "with -fit, further `FOLDERS` of questions to fit on, separated by commas")
	write     = flag.Bool("write", false, "with -fit, put the weights that were fitted on everything into the source")
	ablating  = flag.Bool("ablate", false, "with -fit, also fit without each group of measures")
	quick     = flag.Bool("quick", false, "with -fit, work the figures out from the evidence, and leave out the second replay")
	cache     = flag.String("evidence", "", "with -fit, keep the evidence in this `FILE`, and use it if it is there")
	hybrid    = flag.String("hybrid", "", "use the default embedding model in this `FOLDER`; with -fit, fit only the reasons that need it")
	logDir    = flag.String("log", "", "write each prompt and what it was given to this `FOLDER`")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/replay [flags] HISTORY_FOLDER...")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if err := cmp.Or(run(out), out.Flush()); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) (err error) {
	var histories []history
	for _, folder := range flag.Args() {
		h, err := loadHistory(folder)
		if err != nil {
			return err
		}
		histories = append(histories, h)
	}
	var p player
	if p.dir, err = os.MkdirTemp("", "replay"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(p.dir) }()
	_ = os.Setenv("CGO_ENABLED", "0")
	if *fitting {
		_ = os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -tags=ablate")
	}
	if p.binaries, err = world.Build(p.dir); err != nil {
		return err
	}
	if *hybrid != "" {
		arms, stop, err := yardstick.SemanticArms(*hybrid, false, true, false)
		if err != nil {
			return err
		}
		defer stop()
		p.config = arms[0].Embedder
	}
	var models []odds.Model
	if *fitting {
		if models, err = refit(out, p, histories); err != nil || *quick {
			return err
		}
	}
	return score(out, p, histories, models)
}

// refit prints what a fit shows, and returns a model for each history that was fitted without it.
func refit(out io.Writer, p player, histories []history) (models []odds.Model, err error) {
	folders := append(strings.FieldsFunc(*questions, func(r rune) bool { return r == ',' }), filepath.Join(testenv.Checkout(), "bench", "recall", "data"))
	s := study{histories: histories, free: func(r odds.Reason) bool { return (r.Requires == odds.Embedded) == (*hybrid != "") }}
	if s.evidence, err = p.gather(histories, folders, *cache); err != nil {
		return nil, err
	}
	model, err := s.fitWithout(odds.Fitted(), "")
	if err != nil {
		return nil, err
	}
	if *write {
		if err := writeModel(filepath.Join(testenv.Checkout(), "internal", "recall", "odds", "weights.json"), model); err != nil {
			return nil, err
		}
	}
	if models, err = s.leaveEachOut(model); err != nil {
		return nil, err
	}
	s.printQuestions(out, model)
	s.printCurve(out, models)
	if *ablating {
		err = s.printAblation(out, model)
	}
	return models, err
}

// writeModel gives each weight a line of its own.
func writeModel(path string, model odds.Model) error {
	text, err := json.MarshalIndent(model, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.NewReplacer("\n          ", " ", "\n        }", " }").Replace(string(text))+"\n"), 0o600)
}

// score replays each history through the stub: with its own model, if there are any.
func score(out io.Writer, p player, histories []history, models []odds.Model) error {
	var sample, supplied, all tally
	var failures, speeds strings.Builder
	line := func(name string, t tally) { fmt.Fprintf(out, "%s\t%s\t%d\n", name, t, t.bytes/max(t.prompts, 1)) }
	fmt.Fprintf(out, "\nreplayed\t%s\tbytes per prompt\n", tallyHeadings)
	for i, h := range histories {
		if models != nil {
			p.weights = filepath.Join(p.dir, "weights.json")
			if err := writeModel(p.weights, models[i]); err != nil {
				return err
			}
		}
		rows, err := p.play(h)
		if err := cmp.Or(err, writeLog(h.name, rows)); err != nil {
			return err
		}
		printFailures(&failures, h.name, rows)
		printSpeed(&speeds, h.name, rows)
		var one tally
		one.add(rows, h.sample)
		line(h.name, one)
		sample.add(rows, h.sample)
		supplied.add(rows, h.supplied)
		all.add(rows, h.all())
	}
	line("all", sample)
	line("all, by the supplied grades alone", supplied)
	line("all, with every graded prompt", all)
	fmt.Fprintf(out, "\nknown fixes\t%s\n%s", failureHeadings, &failures)
	fmt.Fprintf(out, "\nprompt hook\tp50\tp99\t/bin/true\tp50 against it\n%s", &speeds)
	return nil
}

func writeLog(name string, rows []row) error {
	if *logDir == "" {
		return nil
	}
	var lines []byte
	for _, r := range rows {
		line, err := json.Marshal(r)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return world.WriteFile(filepath.Join(*logDir, name+".jsonl"), lines)
}
