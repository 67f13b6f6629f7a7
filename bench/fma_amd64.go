package main

import "golang.org/x/sys/cpu"

func fmaAVX2(turns int)
func fmaAVX512(turns int)

func fmaLoop() (loop func(turns int), flopsPerTurn float64) {
	switch {
	case cpu.X86.HasAVX512F:
		return fmaAVX512, 12 * 16 * 2
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		return fmaAVX2, 12 * 8 * 2
	}
	return nil, 0
}
