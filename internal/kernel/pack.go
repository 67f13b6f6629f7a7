package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Weights are rounded to bfloat16 at thresholds that differ from place to place, and never change. A pretrained model's weights
// are bfloat16 already, so rounding to the nearest would hide all training until it had moved each by half a step of that
// format, which can take hundreds of updates. This way a change of any size reaches the products, on average in full.
const (
	noiseRows = 509 // a prime, so that no shape lines up with it
	packRows  = 128 // inputs that Pack takes at a time
)

// noise holds 16 random bits for each place of a panel, and then its first rows again.
var noise = func() []float32 {
	rng, table := rand.NewPCG(1, 2), make([]float32, noiseRows*panel)
	for i := range table {
		table[i] = math.Float32frombits(uint32(rng.Uint64() >> 48))
	}
	return append(table, table[:packRows*panel]...)
}()

// noiseFrom returns the noise of output o and input i, and of the places that follow it in its panel.
func noiseFrom(o, i int) []float32 { return noise[(i+o/panel*37)%noiseRows*panel+o%panel:] }

func roundWeight(w float32, o, i int) float32 { return roundBF16(dithered(w, noiseFrom(o, i)[0])) }

// Pack sets dst.Packed to src.Data, rounded.
func Pack(p *Pool, dst, src Matrix) {
	require(dst.Out == src.Out && dst.In == src.In && len(dst.Packed) >= PackedLen(dst.Out, dst.In) && len(src.Data) >= MatrixLen(src.Out, src.In), "Pack")
	const panelsAtOnce = 16
	panels, words := ceilDiv(src.Out, panel), ceilDiv(src.In, 2)
	p.For(ceilDiv(panels, panelsAtOnce), func(_, task int) {
		tmp := scratchPool.Get().(*scratch)
		for j := task * panelsAtOnce; j < min(panels, (task+1)*panelsAtOnce); j++ {
			for i := 0; i < src.In; i += packRows {
				k := min(packRows, src.In-i)
				active.dither(tmp.strip[:], src.Data[(j*src.In+i)*panel:][:k*panel], noiseFrom(j*panel, i))
				active.stage(paired, dst.Packed[(j*words+i/2)*panel:], tmp.strip[:], panel, panel, k, panel)
			}
		}
		scratchPool.Put(tmp)
	})
}

// IsBF16 reports whether Pack would lose nothing of x.
func IsBF16(x []float32) bool {
	return !slices.ContainsFunc(x, func(v float32) bool { return math.Float32bits(v)&0xffff != 0 || roundBF16(v) != v })
}
