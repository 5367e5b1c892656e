//go:build !unix

package index

func releasePages([]byte) {}
