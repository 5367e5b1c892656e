package yardstick

import (
	"context"
	"fmt"
	"net/http/httptest"
	"path/filepath"

	"aforesaid/internal/models"
)

// SemanticArms returns the arms that need a model, and what to call after them.
func SemanticArms(modelsDir string, direct, hybrid, rerank bool) (arms []Arm, stop func(), err error) {
	if modelsDir, err = filepath.Abs(modelsDir); err != nil {
		return nil, nil, err
	}
	arm := Arm{Name: "lexical"}
	if stop = func() {}; hybrid {
		arm = Arm{Name: "hybrid", Embedder: fmt.Sprintf("embedder = 'local'\nembedder_model = %q", filepath.Join(modelsDir, models.MiniLM))}
		if !direct {
			endpoint, err := OpenEndpoint(context.Background(), modelsDir, filepath.Join(modelsDir, "vectors.cache"))
			if err != nil {
				return nil, nil, fmt.Errorf("%w; run `go run ./bench/models fetch`", err)
			}
			server := httptest.NewServer(endpoint)
			arm.Embedder = fmt.Sprintf("embedder = 'openai'\nembedder_url = %q\nembedder_model = %q", server.URL, models.MiniLM)
			stop = func() {
				server.Close()
				_ = endpoint.Close() // it is only a cache
			}
		}
		arms = append(arms, arm)
	}
	if rerank {
		arm.Name, arm.Reranker = arm.Name+", reranked", filepath.Join(modelsDir, models.MSMarco)
		arms = append(arms, arm)
	}
	return arms, stop, nil
}
