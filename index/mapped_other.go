//go:build !unix

package index

import "errors"

func releasePages([]byte) {}

// linkMapped refuses, since Windows might not delete the first name of a file that is mapped under the second.
func linkMapped(string, string) error { return errors.ErrUnsupported }
