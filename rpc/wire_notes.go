package rpc

// RememberParams is a note to write.
type RememberParams struct {
	Text string `json:"text"`
	Cwd  string `json:"cwd,omitempty"`
	// Kind is "diary", "decision", "quote", "snippet", "rule", "suggestion" or "fact", the default.
	Kind string `json:"kind,omitempty"`
	// Supersedes is the id of any version of a note. This one becomes its current version.
	Supersedes string `json:"supersedes,omitempty"`
	// Global keeps a note with no Cwd from taking the project of the one that it supersedes.
	Global bool `json:"global,omitempty"`
	// Subject, Relation and Object make a fact that can be looked up by entity.
	Subject  string `json:"subject,omitempty"`
	Relation string `json:"relation,omitempty"`
	Object   string `json:"object,omitempty"`
}

// RememberResult names the note, which is searchable already.
type RememberResult struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// Kind is set if it was given, or taken from the note that this one supersedes.
	Kind string `json:"kind,omitempty"`
	// Supersedes is the version that was current until now, which may be later than the one named.
	Supersedes string `json:"supersedes,omitempty"`
}

// Note is what a note's front matter says of it.
type Note struct {
	// Kind is "diary", "decision", "quote", "snippet", "rule", "suggestion" or "fact".
	Kind     string `json:"kind"`
	Subject  string `json:"subject,omitempty"`
	Relation string `json:"relation,omitempty"`
	Object   string `json:"object,omitempty"`
	// Supersedes and SupersededBy are ids. A superseded note is never injected.
	Supersedes   string `json:"supersedes,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`
}
