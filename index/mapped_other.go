//go:build !unix

package index

func (mapping) shed() {}
