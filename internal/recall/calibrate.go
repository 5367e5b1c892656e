package recall

import (
	"context"
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"aforesaid/internal/base/ablate"
	"aforesaid/internal/config"
	"aforesaid/internal/store"
)

// probes are model-written prompts that name no subject of any one project.
//
//go:embed probes.txt
var probes string

var calibrating = ablate.Weight("calibration", 1) > 0

const (
	// A smaller history has too few coincidences to measure.
	calibrateFrom = 200
	// passingProbes is how many may pass, since some will be truly relevant.
	passingProbes = 2
	// highestThreshold keeps an odd history from silencing recall.
	highestThreshold = 2.5
)

// calibration raises recall's threshold for histories in which prompts about
// nothing find convincing matches. Scope zero is all projects.
type calibration struct {
	fits atomic.Pointer[map[int64]store.Fit]
}

func (c *calibration) threshold(scope int64) float64 {
	if fits := c.fits.Load(); fits != nil && calibrating {
		return (*fits)[scope].Threshold
	}
	return 0
}

// Calibrate measures each project whose history has changed much since it was
// last measured. It returns the new fits, for the caller to store. Calls must take turns.
func (r *Reader) Calibrate(ctx context.Context) (changed []store.Fit, err error) {
	stored, err := store.Read(ctx, r.db, store.View.Fits)
	if err != nil {
		return nil, err
	}
	fits := map[int64]store.Fit{}
	publish := func() { r.calibration.fits.Store(new(maps.Clone(fits))) }
	for _, fit := range stored {
		fits[fit.Project] = fit
	}
	publish()
	for _, old := range stored {
		docs := r.index.Count(uint32(old.Project))
		if docs < calibrateFrom && old.Docs == 0 || 4*max(docs-old.Docs, old.Docs-docs) < old.Docs {
			continue
		}
		fit := store.Fit{Project: old.Project}
		if docs >= calibrateFrom {
			fit.Docs = docs
			if fit.Threshold, err = r.probe(ctx, old.Project); err != nil {
				return changed, err
			}
		}
		fits[fit.Project] = fit
		changed = append(changed, fit)
		publish()
	}
	return changed, nil
}

func (r *Reader) probe(ctx context.Context, scope int64) (threshold float64, err error) {
	odds := make([]float64, passingProbes+1) // so never below zero
	var p Prompt
	if scope != 0 {
		p.Settings.AutoRecallScope = "project"
	}
	for text := range strings.Lines(probes) {
		d, err := store.Read(ctx, r.db, func(v store.View) (Decision, error) {
			return r.decide(ctx, v, parseQuery(strings.TrimSpace(text)), nil, p, scope)
		})
		if err != nil {
			r.indexer.RebuildIfDamaged(err)
			return 0, err
		}
		if len(d.Considered) > 0 {
			odds = append(odds, d.Considered[0].odds)
		}
	}
	slices.Sort(odds)
	return min(odds[len(odds)-1-passingProbes], highestThreshold), nil
}

// Warm runs a prompt for nothing, so that the first real one finds the code's
// tables built and the index's pages in memory. That one reports any failure.
func (r *Reader) Warm(ctx context.Context, dir string) {
	d, _ := r.Decide(ctx, Prompt{Text: "Why did the database migration fail last week?\n\nError: connection refused", Dir: dir, Settings: config.Settings{AutoRecallK: 1, Embedder: "none"}})
	d.Frame(longestQuote)
}
