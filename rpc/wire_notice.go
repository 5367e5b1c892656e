package rpc

// The types of a Notice.
const (
	// NoticeMemory tells of a memory that is new or has grown, once it is searchable.
	NoticeMemory = "memory"
	// NoticeCheckpoint is the same for a checkpoint.
	NoticeCheckpoint = "checkpoint"
	// NoticeInjection tells what a prompt or a starting session was given.
	NoticeInjection = "injection"
	// NoticeRefresh stands for changes that are not told singly: deletions, pauses,
	// a large import, and whatever a slow subscriber missed. Ask again for what is shown.
	NoticeRefresh = "refresh"
)

// ImportToken is the token of the progress that subscribers get unasked.
const ImportToken = "import"

// SubscribeParams starts a connection's subscription, or replaces it.
type SubscribeParams struct {
	// Cwd keeps only the notices of that directory's project.
	Cwd string `json:"cwd,omitempty"`
}

// Notice is what a subscriber is told.
type Notice struct {
	Type   string  `json:"type"`
	Memory *Hit    `json:"memory,omitempty"`
	Served *Served `json:"served,omitempty"`
}

// ProgressParams is a report in the Language Server Protocol's form.
type ProgressParams struct {
	// Token is the request's workDoneToken, or ImportToken.
	Token any      `json:"token"`
	Value WorkDone `json:"value"`
}

// WorkDone says how far an import has come.
type WorkDone struct {
	// Kind is "begin", "report" or "end".
	Kind       string   `json:"kind"`
	Title      string   `json:"title,omitempty"`
	Message    string   `json:"message,omitempty"`
	Percentage int      `json:"percentage"`
	Import     Progress `json:"import"`
}
