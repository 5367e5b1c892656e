package main

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var created, exited, system, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(self, &created, &exited, &system, &user)
	return time.Duration(system.Nanoseconds() + user.Nanoseconds() - 2*new(syscall.Filetime).Nanoseconds())
}
