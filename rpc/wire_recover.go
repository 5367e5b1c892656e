package rpc

// Outage is why a daemon answers nothing but questions about itself.
type Outage struct {
	// Damaged is set where the database must be recovered. Any other outage
	// ends by itself once its cause is gone.
	Damaged bool   `json:"damaged"`
	Cause   string `json:"cause"`
}

// RecoverResult is what was saved from a damaged database.
type RecoverResult struct {
	// Kept is the damaged file's new path, unless it was missing.
	Kept     string `json:"kept,omitempty"`
	Sessions int    `json:"sessions"`
	Memories int    `json:"memories"`
	// Incomplete names the tables that may have lost rows.
	Incomplete []string `json:"incomplete"`
}
