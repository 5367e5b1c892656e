package rpc

import "time"

// RuleParams selects the project of a directory, or with none every project.
type RuleParams struct {
	Cwd string `json:"cwd,omitempty"`
}

// RuleListResult has the rules in the order in which agents are given them.
type RuleListResult struct {
	Rules []Rule `json:"rules"`
	// Budget is the most bytes of rules that a session is given.
	Budget int `json:"budget"`
	// Waiting counts the rules that an agent or an archive has proposed.
	Waiting int `json:"waiting"`
}

// Rule is a standing instruction of the person's.
type Rule struct {
	ID   string    `json:"id"`
	Text string    `json:"text"`
	Path string    `json:"path"`
	Time time.Time `json:"time"`
	// Project is empty for a rule of every project.
	Project string `json:"project,omitempty"`
	// LeftOut marks a rule past the budget. Neither it nor a muted one is given to agents.
	LeftOut bool `json:"left_out,omitempty"`
	Muted   bool `json:"muted,omitempty"`
}

// RuleSuggestResult has the best suggestion first.
type RuleSuggestResult struct {
	Suggestions []RuleSuggestion `json:"suggestions"`
}

// RuleSuggestion is a rule that the person may accept.
type RuleSuggestion struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	Project string `json:"project,omitempty"`
	// Reason is "repeated", "lasting", "correction", or "waiting" for one from an agent, a teammate or an archive.
	Reason string `json:"reason"`
	// Teammate is the name of whoever shared one that is waiting.
	Teammate string `json:"teammate,omitempty"`
	// Sessions counts those in which the person said it.
	Sessions int `json:"sessions"`
	// Sources come newest first.
	Sources []RuleSource `json:"sources"`
}

// RuleSource is a sentence, and the memory that holds it.
type RuleSource struct {
	ID        string    `json:"id"`
	Agent     string    `json:"agent,omitempty"`
	SessionID string    `json:"session_id,omitempty"`
	Time      time.Time `json:"time"`
	Text      string    `json:"text"`
}

// RuleAcceptParams names a suggestion. Text replaces its wording.
type RuleAcceptParams struct {
	ID   string `json:"id"`
	Text string `json:"text,omitempty"`
}

// RuleDismissParams names a suggestion.
type RuleDismissParams struct {
	ID string `json:"id"`
}
