//go:build !windows

package cli

import "os"

func enableSequences(*os.File) bool { return true }
