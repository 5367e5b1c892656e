// Package ingest notices files that have changed, and has them stored:
// transcripts, documents, and the vault's notes.
package ingest

import "fmt"

// FirstFew keeps one kind of warning to a few lines.
func FirstFew(lines []string) []string {
	const most = 5
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("the same goes for %d more", len(lines)-most))
}
