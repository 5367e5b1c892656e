package store

import "encoding/json"

// RuleHistory is what earlier runs knew of this machine, and the settings no longer tell.
type RuleHistory struct {
	// UserHomes are the paths that the user's folder has had. The last is the present one.
	UserHomes  []string    `json:"user_homes"`
	Exclusions []Exclusion `json:"exclusions"`
}

// Exclusion is the time for which a pattern of exclude was in force, in Unix milliseconds.
type Exclusion struct {
	Pattern string `json:"pattern"`
	Since   int64  `json:"since"`
	// Until is zero while it lasts.
	Until int64 `json:"until"`
}

// RuleHistory is empty until one has been stored.
func (v View) RuleHistory() (history RuleHistory, err error) {
	text, err := first(v.conn, column[string], "SELECT value FROM meta WHERE key = 'rule_history'")
	if text == "" || err != nil {
		return history, err
	}
	err = json.Unmarshal([]byte(text), &history)
	return history, err
}

// PutRuleHistory replaces it.
func (tx *Tx) PutRuleHistory(history RuleHistory) error {
	return tx.putJSON("INSERT OR REPLACE INTO meta VALUES (?, ?)", "rule_history", history)
}
