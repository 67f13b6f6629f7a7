package train

import (
	"time"

	"arlarena/internal/engine"
)

// stopwatch times the parts of an iteration.
type stopwatch struct {
	last      time.Time
	processor time.Duration // at the start
	seconds   map[string]float64
}

func startStopwatch() *stopwatch {
	return &stopwatch{time.Now(), engine.ProcessorTime(), map[string]float64{}}
}

// lap gives a part the time since the last lap.
func (w *stopwatch) lap(part string) {
	now := time.Now()
	w.seconds[part], w.last = w.seconds[part]+now.Sub(w.last).Seconds(), now
}

// read adds the time that all of this process's threads have worked.
func (w *stopwatch) read() map[string]float64 {
	w.seconds["processor"] = (engine.ProcessorTime() - w.processor).Seconds()
	return w.seconds
}
