//go:build !linux && !darwin

package disk

import (
	"io/fs"
	"time"
)

func created(string, fs.FileInfo) time.Time { return time.Time{} }
