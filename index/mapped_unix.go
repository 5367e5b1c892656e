//go:build unix

package index

import (
	"os"

	"golang.org/x/sys/unix"
)

func releasePages(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_DONTNEED) } // it is only advice

func linkMapped(path, link string) error { return os.Link(path, link) }
