package kernel

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// calls holds one valid call of each kernel. Each takes its slices from f, at exactly the length it needs.
var calls = map[string]func(f func(n int) []float32){
	"Forward": func(f func(int) []float32) {
		Forward(nil, f(3*20), f(3*5), Matrix{Out: 20, In: 5, Data: f(32 * 5)}, 3, true)
	},
	"BackwardInput": func(f func(int) []float32) {
		BackwardInput(nil, f(3*5), f(3*20), Matrix{Out: 20, In: 5, Data: f(32 * 5)}, 3, true)
	},
	"BackwardWeight": func(f func(int) []float32) {
		BackwardWeight(nil, Matrix{Out: 20, In: 5, Data: f(32 * 5)}, f(3*20), f(3*5), 3)
	},
	"Dots":            func(f func(int) []float32) { Dots(f(17+16), 17, f(2*16), 2, 16, f(4*20+16), 20, someRows) },
	"Mix":             func(f func(int) []float32) { Mix(f(2*16), 2, 16, f(17+16), 17, f(4*20+16), 20, someRows) },
	"Scatter":         func(f func(int) []float32) { Scatter(f(4*20+16), 20, someRows, f(17+16), 17, f(2*16), 2, 16) },
	"CausalSoftmax":   func(f func(int) []float32) { CausalSoftmax(f(5*33+32), 33, 3, 2, 15, 1) },
	"SoftmaxBackward": func(f func(int) []float32) { SoftmaxBackward(f(9+7), f(9+7), 9, 2, 7, 1) },
	"RMSNorm":         func(f func(int) []float32) { RMSNorm(f(9+6), f(9+6), someWeights, 2, 2, 9, 1) },
	"RMSNormBackward": func(f func(int) []float32) { RMSNormBackward(f(15), f(3), f(15), f(15), someWeights, 2, 2, 9, 1, true) },
	"Rope":            func(f func(int) []float32) { Rope(f(12), 2, someWeights, f(3), false) },
	"SwiGLU":          func(f func(int) []float32) { SwiGLU(f(6), f(12), 2, 3) },
	"SwiGLUBackward":  func(f func(int) []float32) { SwiGLUBackward(f(12), f(6), f(12), 2, 3) },
	"Axpy":            func(f func(int) []float32) { Axpy(someWeights, 0, f(3)) },
	"LogSoftmax":      func(f func(int) []float32) { LogSoftmax(f(3), f(3), someWeights, 1) },
	"LogitsBackward":  func(f func(int) []float32) { LogitsBackward(f(3), someWeights, 1, 1, 1, 1) },
	"AdamW.Update":    func(f func(int) []float32) { AdamW{Step: 1}.Update(someWeights, f(3), f(3), f(3)) },
}

var (
	someRows    = []int32{1, 4, 0}
	someWeights = make([]float32, 3)
)

func (t trial) refuses(name string, call func()) {
	t.Helper()
	defer func() {
		if message := fmt.Sprint(recover()); !strings.HasPrefix(message, "kernel."+name+":") {
			t.Errorf("%s: recovered %s", name, message)
		}
	}()
	call()
}

func TestShortSlicesAreRefused(t *testing.T) {
	eachSet(t, func(t trial) {
		for name, call := range calls {
			count := 0
			call(func(n int) []float32 { count++; return fenced[float32](t.T, n) })
			for short := range count {
				t.refuses(name, func() {
					call(func(n int) []float32 {
						if short--; short == -1 {
							n--
						}
						return make([]float32, n)
					})
				})
			}
		}
		x := make([]float32, 64)
		for at := range 20 {
			for _, bad := range []int32{-1, 4, math.MaxInt32, math.MinInt32} {
				idx := make([]int32, 20)
				idx[at] = bad
				t.refuses("Dots", func() { Dots(x, 32, x, 1, 16, x, 16, idx) })
			}
		}
		t.refuses("Forward", func() { Forward(nil, x, x, Matrix{Out: 1, In: 1, Data: x}, -1, false) })
		t.refuses("SwiGLU", func() { SwiGLU(x, x, math.MaxInt/2+1, 4) })
		t.refuses("AdamW.Update", func() { AdamW{}.Update(x, x, x, x) })
	})
}

func TestNoAllocation(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop items")
	}
	eachSet(t, func(t trial) {
		memory := make([]float32, 1024)
		f := func(n int) []float32 { return memory[:n] }
		for name, call := range calls {
			if n := testing.AllocsPerRun(10, func() { call(f) }); n > 0 {
				t.Errorf("%s allocates %v times", name, n)
			}
		}
	})
}
