package main

import (
	"fmt"
	"strings"

	"aforesaid/bench/speed/history"
)

// commands times those whose work grows with the history, each at its worst: when it finds nothing, or lists everything.
func (b *bench) commands() error {
	if _, err := b.ready(); err != nil {
		return err
	}
	defer func(dir string) { b.Dir = dir }(b.Dir)
	b.Dir = history.Dir(b.World, 0) // the largest project
	const runs, absent = 3, "zqabsent"
	for _, args := range [][]string{
		{"search", fmt.Sprintf("%q", history.NewVoice(b.history.Seed+6).Prose(8)+" "+absent)},
		{"search", "池"},
		{"sessions", "-k", "20"},
		{"sessions", "--match", absent},
		{"sessions"},
		{"rule", "suggest"},
		{"forget", "--dry-run", "--query", absent},
	} {
		var took timings
		for range runs {
			if _, err := b.timed(&took, nil, b.CLI, args...); err != nil {
				return fmt.Errorf("%q: %w", args, err)
			}
		}
		report("command", "%.2f s: %s", took.percentile(50)/1000, strings.Join(args, " "))
	}
	return nil
}
