//go:build unix

package index

import "golang.org/x/sys/unix"

func (m mapping) shed() { _ = unix.Madvise(m, unix.MADV_DONTNEED) } // it is only advice
