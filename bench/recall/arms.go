package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/embedder"
)

// semanticArms returns the arms that need a model, and what to call after them.
func semanticArms(models string, direct, hybrid, rerank bool) (arms []yardstick.Arm, stop func(), err error) {
	if models, err = filepath.Abs(models); err != nil {
		return nil, nil, err
	}
	arm := yardstick.Arm{Name: "lexical"}
	if stop = func() {}; hybrid {
		arm = yardstick.Arm{Name: "hybrid", Embedder: fmt.Sprintf("embedder = 'local'\nembedder_model = %q", filepath.Join(models, embedder.MiniLM))}
		if !direct {
			endpoint, err := yardstick.OpenEndpoint(context.Background(), models, filepath.Join(models, "vectors.cache"))
			if err != nil {
				return nil, nil, fmt.Errorf("%w; run `go run ./bench/models fetch`", err)
			}
			server := httptest.NewServer(endpoint)
			arm.Embedder = fmt.Sprintf("embedder = 'openai'\nembedder_url = %q\nembedder_model = %q", server.URL, embedder.MiniLM)
			stop = func() {
				server.Close()
				_ = endpoint.Close() // it is only a cache
			}
		}
		arms = append(arms, arm)
	}
	if rerank {
		arm.Name, arm.Reranker = arm.Name+", reranked", filepath.Join(models, embedder.MSMarco)
		arms = append(arms, arm)
	}
	return arms, stop, nil
}
