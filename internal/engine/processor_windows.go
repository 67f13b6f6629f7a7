package engine

import (
	"syscall"
	"time"
)

// ProcessorTime is how long this process's threads have worked, in all.
func ProcessorTime() time.Duration {
	var created, ended, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess() // neither call fails for a process's own handle
	_ = syscall.GetProcessTimes(self, &created, &ended, &kernel, &user)
	ticks := func(t syscall.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return 100 * (ticks(kernel) + ticks(user))
}
