//go:build !linux && !darwin && !windows

package process

func find(int) Process { return Process{} }

func ignoresKeys(int) bool { return false }
