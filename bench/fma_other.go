//go:build !amd64 && !arm64

package main

func fmaLoop() (loop func(turns int), flopsPerTurn float64) { return nil, 0 }
