package rpc

// IngestParams names a file or folder to read once.
type IngestParams struct {
	Path string `json:"path"`
}

// IngestResult counts the files that are now stored and searchable.
type IngestResult struct {
	Transcripts  int `json:"transcripts"`
	Documents    int `json:"documents"`
	SkippedLines int `json:"skipped_lines"`
	// Problems has a line for each file that could not be used.
	Problems []string `json:"problems"`
}
