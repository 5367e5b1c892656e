package rpc

import "time"

// UsageParams selects a period; the zero time means the whole ledger.
type UsageParams struct {
	Since time.Time `json:"since,omitzero"`
}

// UsageResult sums what prompts were given. Tokens are estimated as four bytes each.
type UsageResult struct {
	Since    time.Time `json:"since,omitzero"`
	Prompts  int       `json:"prompts"`
	Recalls  int       `json:"recalls"`
	Silences int       `json:"silences"`
	// Outcomes counts the prompts by Served.Outcome.
	Outcomes       map[string]int `json:"outcomes"`
	Memories       int            `json:"memories"`
	TokensInjected int            `json:"tokens_injected"`
	// TokensDrawnFrom is the whole size of the memories that were quoted.
	TokensDrawnFrom int `json:"tokens_drawn_from"`
	// Handoffs counts the session starts that were told something. They are no prompts.
	Handoffs      int     `json:"handoffs"`
	HandoffTokens int     `json:"handoff_tokens"`
	Latency       Latency `json:"latency_ms"`
}

// Latency is the daemon's time per prompt, in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// RecallLogParams selects the latest prompts.
type RecallLogParams struct {
	SessionID string `json:"session_id,omitempty"`
	// GivenOnly leaves out the prompts that were given nothing.
	GivenOnly bool `json:"given_only,omitempty"`
	// Limit is the most prompts to return; zero means 10.
	Limit int `json:"limit,omitempty"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitempty"`
}

// RecallLogResult lists prompts, newest first.
type RecallLogResult struct {
	Prompts []Served `json:"prompts"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

// Served is what one prompt was given. The prompt's text is not recorded.
type Served struct {
	Time      time.Time `json:"time"`
	Agent     string    `json:"agent"`
	SessionID string    `json:"session_id"`
	Project   string    `json:"project"`
	ProjectID string    `json:"project_id,omitempty"`
	// Outcome is "recalled", or why not: "routine", "plan", "no_history",
	// "no_match", "repeated" or "late".
	Outcome      string  `json:"outcome"`
	Tokens       int     `json:"tokens"`
	Milliseconds float64 `json:"ms"`
	Given        []Given `json:"given"`
	// Mode and Fallback are as in SearchResult.
	Mode     string `json:"mode"`
	Fallback string `json:"fallback,omitempty"`
	// Exchange is the one that the prompt opened, once its transcript has been read.
	Exchange *Hit `json:"exchange,omitempty"`
}

// Given is a memory and recall's confidence in it, from 0 to 1. Of a memory
// that has since been deleted, only the ID is set.
type Given struct {
	Hit
	Confidence float64 `json:"confidence"`
	// Reason says, for people, why the memory would help.
	Reason string `json:"reason,omitempty"`
	// Shared has the words that the memory shares with the prompt, where Exchange is known.
	Shared []string `json:"shared,omitempty"`
}

// ExplainParams is a prompt to try.
type ExplainParams struct {
	Prompt string `json:"prompt"`
	Cwd    string `json:"cwd,omitempty"`
	// Scope is "project" or "all"; empty means auto_recall_scope.
	Scope string `json:"scope,omitempty"`
	// SessionID leaves out that session's own exchanges, or a stored prompt would find itself.
	SessionID string `json:"session_id,omitempty"`
}

// ExplainResult is what a new session would be given for a prompt, and why.
type ExplainResult struct {
	// Outcome is as in Served, or "not_a_prompt".
	Outcome string `json:"outcome"`
	// Mode and Fallback are as in SearchResult.
	Mode     string `json:"mode"`
	Fallback string `json:"fallback,omitempty"`
	// Needed is the confidence that the first memory must have.
	Needed     float64     `json:"needed"`
	Terms      []Term      `json:"terms"`
	Candidates []Candidate `json:"candidates"`
	Context    string      `json:"context"`
	// Withheld says, for people, why no agent in Cwd would be given Context at present.
	Withheld string `json:"withheld,omitempty"`
}

// Term is a stem of the prompt.
type Term struct {
	Text string `json:"text"`
	// Found is the number of memories in scope that have it.
	Found   int     `json:"found"`
	Weight  float64 `json:"weight"`
	Pasted  bool    `json:"pasted"`
	Routine bool    `json:"routine"`
}

// Candidate is a memory that recall judged.
type Candidate struct {
	Given
	Chosen bool `json:"chosen"`
	// Part is the piece of the prompt that it matches best.
	Part    string   `json:"part"`
	Matched []string `json:"matched"`
	// Cosine is its similarity to the prompt, where both have a vector.
	Cosine *float64 `json:"cosine,omitempty"`
	// Signals sum to the log-odds of Confidence.
	Signals []Signal `json:"signals"`
}

// Signal is one reason for or against a memory. Its name is for people.
type Signal struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}
