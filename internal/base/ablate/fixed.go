//go:build !ablate

// Package ablate names the weights of ranking, so that a benchmark can build
// the daemon with the tag "ablate" and switch each one off.
package ablate

// Weight returns value.
func Weight(_ string, value float64) float64 { return value }

// File returns content.
func File(_ string, content []byte) []byte { return content }

// Record does nothing.
func Record(string, any) {}
