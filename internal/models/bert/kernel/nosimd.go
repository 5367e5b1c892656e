//go:build !(amd64 || arm64) || purego

package kernel

func fastest() routines { return portable }
