package main

func fmaNEON(turns int)

func fmaLoop() (loop func(turns int), flopsPerTurn float64) { return fmaNEON, 24 * 4 * 2 }
