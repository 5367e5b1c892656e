package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
)

// summary is what the steps need to know of the history.
type summary struct {
	history.Plan
	Files int
	Bytes int64
	// Sample has exchanges from all over it, with prompts long enough to restate.
	Sample []history.Exchange
	Newest history.Exchange
}

// textFile holds each exchange as a line of JSON, for Bluge alone.
const textFile = "text.jsonl"

func (b *bench) generate(seed uint64, exchanges int) error {
	path := filepath.Join(b.dir, "history.json")
	saved, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(saved, &b.history)
	} else if err = b.write(history.Plan{Seed: seed, Exchanges: exchanges, End: time.Now().Add(-time.Hour)}); err == nil {
		if saved, err = json.Marshal(b.history); err == nil {
			err = world.WriteFile(path, saved)
		}
	}
	if err == nil && (b.history.Seed != seed || b.history.Exchanges != exchanges) {
		err = fmt.Errorf("%s holds another history; choose a new folder", b.dir)
	}
	if err == nil {
		report("history", "%d exchanges in %d projects, %d files, %d MB", exchanges, history.Projects, b.history.Files, b.history.Bytes/1e6)
	}
	return err
}

func (b *bench) write(plan history.Plan) (err error) {
	const sampled, shortest = 2000, 12
	file, err := os.Create(filepath.Join(b.dir, textFile))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	text, seen := json.NewEncoder(out), 0
	h := &b.history
	h.Plan = plan
	h.Files, h.Bytes, err = plan.Write(b.World, func(e history.Exchange) {
		_ = text.Encode(e) // Flush reports it
		if e.Tools, e.Reply = "", ""; len(strings.Fields(e.Prompt)) >= shortest {
			if h.Newest = e; seen%max(1, plan.Exchanges*3/4/sampled) == 0 {
				h.Sample = append(h.Sample, e)
			}
			seen++
		}
	})
	return errors.Join(err, out.Flush(), file.Close())
}
