package rpc

// ExportParams names the archive to write.
type ExportParams struct {
	// Path is absolute, and outside the home.
	Path string `json:"path"`
}

// ShareParams names the archive to write, and what it is to have.
type ShareParams struct {
	// Path is absolute, and outside the home.
	Path  string `json:"path"`
	Share Share  `json:"share"`
}

// ExportResult describes the archive that was written.
type ExportResult struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// Records has the number of records of each type.
	Records map[string]int `json:"records"`
	// Memories counts notes and the sections of documents too, as an import does.
	Memories int `json:"memories"`
}

// ImportParams names an archive to merge.
type ImportParams struct {
	// Path is absolute.
	Path string    `json:"path"`
	Map  []PathMap `json:"map,omitempty"`
	// DryRun only says what would happen.
	DryRun bool `json:"dry_run,omitempty"`
	// Confirm is needed only if the import would erase something. Without it,
	// the result is then a preview.
	Confirm bool `json:"confirm,omitempty"`
}

// PathMap rewrites the paths under one directory.
type PathMap struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// ImportResult is what an import did, or would do.
type ImportResult struct {
	// Done is false for a dry run or a preview.
	Done bool `json:"done"`
	// Records has the number of records of each type in the archive.
	Records map[string]int `json:"records"`
	// Each of the archive's memories is added, already present, or left out by
	// the rules or the tombstones here.
	Added   int `json:"added"`
	Present int `json:"present"`
	LeftOut int `json:"left_out"`
	// Erased counts the memories here that the archive says were forgotten or purged.
	Erased int `json:"erased"`
	// Sample shows the first few of those, unless Done.
	Sample []Hit `json:"sample"`
	// MissingRoots are the folders, as mapped, of the archive's projects that this machine lacks.
	MissingRoots []string `json:"missing_roots"`
	// Pauses are those in force afterwards, if Done, and otherwise those that would be added.
	Pauses []Pause `json:"pauses"`
}
