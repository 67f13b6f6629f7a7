//go:build unix

package engine

import (
	"syscall"
	"time"
)

// ProcessorTime is how long this process's threads have worked, in all.
func ProcessorTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only on bad arguments
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
