package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/models"
	"aforesaid/internal/models/bert/kernel"
)

// long has more tokens than any model reads, so a limit sets the length.
var long = strings.Repeat("the export failed because the replica was behind ", 70)

// stopwatch does nothing more once it has an error.
type stopwatch struct{ err error }

func (s *stopwatch) time(what string, runs int, run func() error) {
	var cpu, wall []time.Duration
	for i := 0; i < runs && s.err == nil; i++ {
		cpuBefore, start := cpuTime(), time.Now()
		s.err = run()
		cpu, wall = append(cpu, cpuTime()-cpuBefore), append(wall, time.Since(start))
	}
	if s.err == nil {
		slices.Sort(cpu)
		slices.Sort(wall)
		fmt.Printf("%-52s %8.1f %8.1f %8.1f\n", what, cpu[runs/2].Seconds()*1000, wall[runs/2].Seconds()*1000, wall[0].Seconds()*1000)
	}
}

func heap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func speed(ctx context.Context, root string) error {
	fmt.Printf("%-52s %8s %8s %8s\n", fmt.Sprintf("%s, %d cores; median ms", kernel.Name(), runtime.GOMAXPROCS(0)), "CPU", "elapsed", "best")
	var s stopwatch
	for _, name := range embedders {
		var local *models.Local
		before := heap()
		s.time(name+": open", 3, func() (err error) { local, err = open(ctx, root, name); return err })
		fmt.Printf("%s: holds %d MB\n", name, (heap()-before)/1e6)
		for _, tokens := range []int{12, 40, 128, 256} {
			s.time(fmt.Sprintf("%s: passage of %d tokens", name, tokens), 21, func() error {
				local.PassageTokens = tokens
				_, err := local.Passages(ctx, []string{long})
				return err
			})
			s.time(fmt.Sprintf("%s: query of %d tokens", name, tokens), 21, func() error {
				local.QueryTokens = tokens
				_, err := local.Query(ctx, long)
				return err
			})
		}
	}
	var reranker *models.Reranker
	s.time(models.MSMarco+": open", 1, func() error {
		source, err := models.FindReranker(root, models.MSMarco)
		if err == nil {
			reranker, err = models.OpenReranker(ctx, source)
		}
		return err
	})
	for _, budget := range []int{20 * 128, models.DefaultBudget} {
		s.time(fmt.Sprintf("%s: 20 pairs of %d tokens", models.MSMarco, budget/20), 3, func() error {
			reranker.Budget = budget
			_, err := reranker.Score(ctx, "why did the export fail", slices.Repeat([]string{long}, 20))
			return err
		})
	}
	const count, width = 100_000, 384
	scores, rows := make([]int32, count), slices.Repeat([]int8{1, -2, 3}, count*width/3)
	s.time("scan 100,000 vectors of 384 bytes", 21, func() error { kernel.DotInt8(scores, rows[:width], rows); return nil })
	return s.err
}
