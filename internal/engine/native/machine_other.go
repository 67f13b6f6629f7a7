//go:build !linux && !darwin

package native

// machineMemory is the machine's memory; 0 if unknown.
func machineMemory() int { return 0 }
