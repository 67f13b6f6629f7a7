package kernel

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func roundAll(x []float32) []float32 {
	out := make([]float32, len(x))
	roundRowsGo(out, x, 0, 0, 1, len(x))
	return out
}

// nearestBF16 rounds by arithmetic, and not by bits.
func nearestBF16(x float32) float32 {
	if math.Abs(float64(x)) < 0x1p-56 {
		return 0
	}
	fraction, exponent := math.Frexp(float64(x))
	return float32(math.Ldexp(math.RoundToEven(256*fraction)/256, exponent))
}

func TestRoundingIsToNearestEven(t *testing.T) {
	eachSet(t, func(t trial) {
		x := []float32{1 + 0x1p-8, 1 + 0x3p-8, -1 - 0x1p-8, 0x1p-56, 0x1p-57, -1e-40, inf, -inf, 255.9}
		for len(x) < 64*panel {
			x = append(x, float32(math.Ldexp(t.NormFloat64(), t.IntN(160)-80)))
		}
		want, got, words := make([]float32, len(x)), make([]float32, len(x)), make([]float32, len(x)/2)
		for i, v := range x {
			want[i] = nearestBF16(v)
		}
		active.roundRows(got, x, 0, 0, 1, len(x))
		t.same("roundRows", got, want)
		active.pairRows(words, x, panel, panel, len(words)/panel, panel)
		active.unpair(got, words, len(words)/panel)
		t.same("pairRows", got, want)
		active.pairAlong(words, x, len(words)/panel)
		for i := range got {
			got[i] = half(words[i/2], i%2)
		}
		t.same("pairAlong", got, want)
		if active.roundRows(got, []float32{nan}, 0, 0, 1, 1); !math.IsNaN(float64(got[0])) {
			t.Errorf("NaN became %v", got[0])
		}
		if !IsBF16(want) || IsBF16(x[:1]) || IsBF16([]float32{0x1p-57}) {
			t.Error("IsBF16 is wrong")
		}
	})
}

// Whether the processor multiplies pairs, their twins do or nothing does, the bits are those of float32 products of rounded values.
func TestBF16ProductsAreOneChain(t *testing.T) {
	pools := []*Pool{nil, NewPool(3)}
	defer pools[1].Close()
	eachSet(t, func(t trial) {
		own := active.paired
		defer func() { active.paired = own }()
		shapes := [][3]int{
			{0, 5, 3}, {1, 1, 1}, {blockRows + 5, 35, 19}, {3, 50, forwardK + 9}, {7, 700, 210}, {2, inputK + 41, 99}, {2*weightK + 31, 40, narrowCols + 22},
		}
		for rows := range 12 {
			shapes = append(shapes, [3]int{rows + 1, t.upTo(130), t.upTo(130)})
		}
		for i, shape := range shapes {
			rows, out, in, add := shape[0], shape[1], shape[2], i%3 == 0
			weights, x, y := t.normal(out*in), t.normal(rows*in), t.normal(rows*out)
			products := func(p *Pool, w Matrix, a, b []float32) [][]float32 {
				gotY, gotX, dw := t.clone(y), t.clone(x), t.pack(weights, out, in)
				dw.Round = w.Round
				Forward(p, gotY, a, w, rows, add)
				BackwardInput(p, gotX, b, w, rows, add)
				BackwardWeight(p, dw, b, a, rows)
				return [][]float32{gotY, gotX, dw.Data}
			}
			wide, packed := t.pack(roundWeights(weights, in), out, in), Matrix{Out: out, In: in, Packed: fenced[float32](t.T, PackedLen(out, in))}
			Pack(pools[i%2], packed, t.pack(weights, out, in))
			want := map[bool][][]float32{false: products(nil, wide, x, y), true: products(nil, wide, roundAll(x), roundAll(y))}
			for name, loops := range map[string]*pairedLoops{"none": nil, "twins": &goPaired, "own": own} {
				active.paired = loops
				for _, packed.Round = range []bool{false, true} {
					for j, got := range products(pools[t.IntN(2)], packed, x, y) {
						t.same(fmt.Sprintf("product %d of %v, rounding %v, paired loops: %s", j, shape, packed.Round, name), got, want[packed.Round][j])
					}
				}
			}
		}
	})
}

func roundWeights(weights []float32, in int) []float32 {
	rounded := make([]float32, len(weights))
	for j, w := range weights {
		rounded[j] = roundWeight(w, j/in, j%in)
	}
	return rounded
}

func TestPackedWeightsFollowTheSmallestSteps(t *testing.T) {
	const out, in, start, gap = 200, 301, -1.25, 0x1p-7 // from one bfloat16 to the next
	for _, share := range []float32{0, 0.02, -0.3, 0.5, 0.98} {
		trained := Matrix{Out: out, In: in, Data: make([]float32, MatrixLen(out, in)), Packed: make([]float32, PackedLen(out, in)), Round: true}
		frozen := Matrix{Out: out, In: in, Packed: make([]float32, PackedLen(out, in)), Round: true}
		row := slices.Repeat([]float32{start + share*gap}, in)
		for o := range out {
			trained.SetRow(o, row)
			frozen.SetRow(o, row)
		}
		Pack(nil, trained, trained)
		trial{T: t}.same("the weights of a frozen copy", frozen.Packed, trained.Packed)
		moved := 0.0
		for o := range out {
			trained.Lookup(row, o)
			for _, w := range row {
				if moved += float64(w-start) / gap / (out * in); math.Abs(float64(w-start)/gap-float64(share)) >= 1 {
					t.Fatalf("%g of a gap from %g became %g", share, start, w)
				}
			}
		}
		if math.Abs(moved-float64(share)) > 0.01 {
			t.Errorf("a step of %g of a gap moved the packed weights by %g on average", share, moved)
		}
	}
}

func TestFrozenRows(t *testing.T) {
	for round, want := range map[bool][]float32{false: {1.5, 0x1p-90, -3}, true: {1.5, 0, -3}} {
		m, row := Matrix{Out: 18, In: 3, Packed: make([]float32, PackedLen(18, 3)), Round: round}, make([]float32, 3)
		m.SetRow(17, []float32{1.5, 0x1p-90, -3, 7})
		m.Row(row, 17)
		trial{T: t}.same("the row", row, want)
	}
}

func TestPairedLoopsMustMatchToTheBit(t *testing.T) {
	if _, warnings := InitBF16(); len(warnings) > 0 {
		t.Error(warnings)
	}
	sound := set{tileRows: 8, paired: &goPaired}
	if fast, warnings := sound.trustPaired(); !fast {
		t.Error(warnings)
	}
	faulty := set{tileRows: 8, paired: &pairedLoops{goPaired.dense, func(c, a, b []float32, cPanel, lda, rows, panels, k int) {
		goPaired.outer(c, a, b, cPanel, lda, rows, panels, k)
		c[3] = math.Nextafter32(c[3], inf)
	}}}
	if fast, warnings := faulty.trustPaired(); fast || faulty.paired != nil || !strings.Contains(warnings[0], "outer") {
		t.Errorf("a loop that is one bit off gave %v, %q", fast, warnings)
	}
}
