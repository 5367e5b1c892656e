// Package models turns text into vectors and scores, with a model in this
// process or behind an OpenAI-compatible endpoint. It costs nothing until a
// model is opened, and does not redact: its callers do.
package models

import (
	"context"
	"errors"
	"math"
)

// Embedder gives vectors of length 1, so that a dot product is a cosine. It is
// safe for concurrent use. It reads only the start of a long text.
type Embedder interface {
	// ID changes whenever the vectors do. Never compare vectors across IDs.
	ID() string
	// Query embeds a question for someone who waits: on several cores, and
	// with no waiting between tries beyond the deadline.
	Query(ctx context.Context, text string) ([]float32, error)
	// Passages embeds stored texts, in order, as background work on one core.
	Passages(ctx context.Context, texts []string) ([][]float32, error)
}

func normalise(vector []float32) error {
	var squares float64
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	if !(squares > 0) || math.IsInf(squares, 0) {
		return errors.New("the vector is empty, all zeros or not finite")
	}
	length := math.Sqrt(squares)
	for i, v := range vector {
		vector[i] = float32(float64(v) / length)
	}
	return nil
}
