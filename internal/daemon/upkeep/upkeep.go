// Package upkeep has the background jobs that no event asks for: writing the
// vault's pages, finishing erasures, warming recall and returning memory.
package upkeep
