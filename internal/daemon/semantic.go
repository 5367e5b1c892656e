package daemon

import (
	"context"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// afterEmbedding is kept back from a hook's time, for the rest of its answer.
const afterEmbedding = 70 * time.Millisecond

// embedding returns what embeds a request, and leaves in mode how that went.
func (d *daemon) embedding(ctx context.Context, request vectors.Request, mode *vectors.Mode) recall.Embed {
	if request.Settings.Embedder == "none" {
		return nil
	}
	room := recall.SearchGist
	if request.Prompt {
		room = recall.PromptGist
	}
	request.Gist = func(text string) string { return recall.Gist(text, room) }
	return func() (question *vectors.Question) {
		question, *mode = d.semantic.Ask(ctx, request)
		return question
	}
}

func (d *daemon) embeddingOfPrompt(ctx context.Context, event rpc.Event, settings config.Settings, mode *vectors.Mode) recall.Embed {
	request := vectors.Request{Settings: settings, Text: event.Prompt, Dir: event.Cwd, Prompt: true}
	if !event.Deadline.IsZero() {
		request.Deadline = event.Deadline.Add(-afterEmbedding)
	}
	return d.embedding(ctx, request, mode)
}

// reranking returns what reranks a search, and leaves in result how that went.
func (d *daemon) reranking(ctx context.Context, result *rpc.SearchResult) recall.Rerank {
	return func(query string, passages []string) []float32 {
		logits, err := d.semantic.Rerank(ctx, query, passages)
		if result.Reranked = err == nil; err != nil {
			result.NotReranked = err.Error()
		}
		return logits
	}
}

func wireMode(mode vectors.Mode) (name, fallback string) {
	if mode == vectors.Hybrid {
		return rpc.ModeHybrid, ""
	}
	return rpc.ModeLexical, mode.Reason()
}

func (d *daemon) describeModels(v store.View, result *rpc.StatusResult, warn *warnings) (err error) {
	result.Reranker = d.semantic.RerankerStatus()
	result.Semantic, err = d.semantic.Status(v)
	if s := result.Semantic; s != nil && s.State == rpc.ModelFailing {
		meanwhile := "recall goes by words alone"
		if s.Previous != "" {
			meanwhile = s.Previous + " answers"
		}
		warn.add("%s (%s); %s until a later try succeeds", rpc.EmbedderWarning, s.Error, meanwhile)
	}
	return err
}
