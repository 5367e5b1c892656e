//go:build unix

package index

import "golang.org/x/sys/unix"

func releasePages(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_DONTNEED) } // it is only advice
