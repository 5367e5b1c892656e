package rpc

// The values of a result's Mode.
const (
	ModeLexical = "lexical"
	ModeHybrid  = "hybrid"
)

// EmbedderWarning starts the warning that status gives while the embedder fails.
const EmbedderWarning = "the embedder is failing"

// StillDownloading ends SearchResult.NotReranked while it is worth asking again.
const StillDownloading = "is still being downloaded"

// The values of Model.State.
const (
	ModelDownloading = "downloading"
	ModelLoading     = "loading"
	ModelEmbedding   = "embedding"
	ModelReady       = "ready"
	ModelFailing     = "failing"
)

// Model is the state of an embedder or a reranker.
type Model struct {
	Name string `json:"model"`
	// State is "downloading", "loading", "embedding", "ready" or "failing".
	State      string `json:"state"`
	BytesDone  int64  `json:"bytes_done,omitempty"`
	BytesTotal int64  `json:"bytes_total,omitempty"`
	// Error is the last failure, until a later try succeeds.
	Error string `json:"error,omitempty"`
}

// Semantic is how far memories can be found by meaning.
type Semantic struct {
	// Embedder is "local" or "openai". Endpoint is the latter's host.
	Embedder string `json:"embedder"`
	Endpoint string `json:"endpoint,omitempty"`
	Model
	// Failures counts the background tries that have failed, since this embedder was started.
	Failures int `json:"failures"`
	// Of all Memories that have text, Vectors have one, and Pending wait for a first or a newer one.
	Memories int `json:"memories"`
	Vectors  int `json:"vectors"`
	Pending  int `json:"pending"`
	// Withheld memories are in paused or excluded projects, and so are not sent to an endpoint.
	Withheld int `json:"withheld"`
	// Refused memories fail while others succeed.
	Refused int `json:"refused"`
	// Previous is the model that answers until this one has caught up.
	Previous string `json:"previous,omitempty"`
	// Fallbacks counts the prompts that went by their words alone, since this embedder was started.
	Fallbacks    int    `json:"fallbacks"`
	LastFallback string `json:"last_fallback,omitempty"`
	// Late is set while prompts do not wait for the embedder, because it keeps missing their deadline.
	Late bool `json:"late,omitempty"`
}
