// Package testenv holds what the tests of several packages need.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Checkout returns the root of the source tree.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Reference returns a path in the optional reference data, which cannot be
// shipped with the project, and skips the test when it is absent. The data is
// in $REFERENCE_DATA, or else in a folder beside the checkout.
func Reference(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("REFERENCE_DATA")
	if root == "" {
		root = filepath.Join(Checkout(), "..", "shared")
	}
	path := filepath.Join(append([]string{root}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("reference data is absent: %v", err)
	}
	return path
}
