// Package seed derives every random choice of a run from the run's seed and the choice's place in it. Nothing is drawn
// from a shared stream, so concurrent work repeats exactly and a resumed run needs no generator state.
package seed

import "math/rand/v2"

// Seed names one stream of random numbers.
type Seed uint64

// At returns the seed of a numbered part, such as (iteration, round).
func (s Seed) At(indices ...int) Seed {
	for _, i := range indices {
		// SplitMix64's output for position i of the stream that starts at s.
		s += 0x9e3779b97f4a7c15 * Seed(i+1)
		s = (s ^ s>>30) * 0xbf58476d1ce4e5b9
		s = (s ^ s>>27) * 0x94d049bb133111eb
		s ^= s >> 31
	}
	return s
}

// For returns the seed of a named part.
func (s Seed) For(purpose string) Seed {
	for _, c := range purpose {
		s = s.At(int(c))
	}
	return s
}

// Rand returns the stream.
func (s Seed) Rand() *rand.Rand { return rand.New(rand.NewPCG(uint64(s), uint64(s.At(0)))) }
