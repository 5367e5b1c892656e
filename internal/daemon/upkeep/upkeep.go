// Package upkeep has the background jobs that no event asks for: writing the
// vault's pages, finishing erasures, calibrating recall and returning memory.
package upkeep
