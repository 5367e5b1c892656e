//go:build !linux

package demo

import "os/exec"

func dieWithParent(*exec.Cmd) {}
