package native

import "golang.org/x/sys/unix"

// machineMemory is the machine's memory; 0 if unknown.
func machineMemory() int {
	n, _ := unix.SysctlUint64("hw.memsize")
	return int(n)
}
