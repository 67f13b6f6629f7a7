//go:build !linux

package native

func floats(n int) []float32 { return make([]float32, n) }

func discard([]float32) {}
