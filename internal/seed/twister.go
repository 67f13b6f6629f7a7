package seed

import "math/bits"

// Twister is the MT19937 generator with the seeding and the draws of Python's random module and of NumPy's legacy
// one. Benchmarks draw their tasks with those, and a seed must give the same task here as there.
//
// A Sokoban level needs about a hundred numbers, so the state is renewed a word at a time, not a block at a time.
type Twister struct {
	state [twisterWords]uint32
	next  int
	ready int // how many words of the state have been seeded
}

const (
	twisterWords = 624
	twisterShift = 397
)

// SeedNumPy is numpy.random.seed. Words are seeded when first needed.
func (t *Twister) SeedNumPy(seed uint32) { t.state[0], t.next, t.ready = seed, 0, 1 }

func (t *Twister) seedUpTo(n int) {
	x := t.state[t.ready-1]
	for i := t.ready; i < n; i++ {
		x = 1812433253*(x^x>>30) + uint32(i)
		t.state[i] = x
	}
	t.ready = n
}

// pythonBase is the state into which Python stirs a seed.
var pythonBase = func() (t Twister) {
	t.SeedNumPy(19650218)
	t.seedUpTo(twisterWords)
	return t
}()

// Python is random.seed(seed).
func Python(seed uint32) *Twister {
	var streams [4]Twister
	FourPythons(&streams, seed)
	return &streams[0]
}

// FourPythons is random.seed for four consecutive seeds. Seeding is one long chain of multiplications, and the
// processor runs four such chains in little more time than one.
func FourPythons(t *[4]Twister, first uint32) {
	stir := func(prev, word, factor uint32) uint32 { return word ^ (prev^prev>>30)*factor }
	const pass1, pass2 = 1664525, 1566083941
	a, b, c, d := pythonBase.state[0], pythonBase.state[0], pythonBase.state[0], pythonBase.state[0]
	for i := 1; i < twisterWords; i++ {
		word := pythonBase.state[i]
		a, b = stir(a, word, pass1)+first, stir(b, word, pass1)+first+1
		c, d = stir(c, word, pass1)+first+2, stir(d, word, pass1)+first+3
		t[0].state[i], t[1].state[i], t[2].state[i], t[3].state[i] = a, b, c, d
	}
	for k := range t {
		s := &t[k].state
		s[1] = stir(s[twisterWords-1], s[1], pass1) + first + uint32(k)
	}
	a, b, c, d = t[0].state[1], t[1].state[1], t[2].state[1], t[3].state[1]
	for i := uint32(2); i < twisterWords; i++ {
		a, b = stir(a, t[0].state[i], pass2)-i, stir(b, t[1].state[i], pass2)-i
		c, d = stir(c, t[2].state[i], pass2)-i, stir(d, t[3].state[i], pass2)-i
		t[0].state[i], t[1].state[i], t[2].state[i], t[3].state[i] = a, b, c, d
	}
	for k := range t {
		s := &t[k].state
		s[0], s[1] = 1<<31, stir(s[twisterWords-1], s[1], pass2)-1
		t[k].next, t[k].ready = 0, twisterWords
	}
}

func (t *Twister) uint32() uint32 {
	i, after, far := t.next, t.next+1, t.next+twisterShift
	if far >= twisterWords {
		far -= twisterWords
		after %= twisterWords
	}
	if far >= t.ready {
		t.seedUpTo(far + 1)
	}
	y := t.state[i]&(1<<31) | t.state[after]&(1<<31-1)
	y = t.state[far] ^ y>>1 ^ (y&1)*0x9908b0df
	t.state[i], t.next = y, after
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Float is Python's random.random.
func (t *Twister) Float() float64 {
	high, low := t.uint32()>>5, t.uint32()>>6
	return float64(int64(high)<<26|int64(low)) / (1 << 53)
}

// Below is Python's random.randrange(n).
func (t *Twister) Below(n int) int {
	for {
		if x := int(t.uint32() >> bits.LeadingZeros32(uint32(n))); x < n {
			return x
		}
	}
}

// BelowNumPy is numpy.random.randint(n), for n > 1.
func (t *Twister) BelowNumPy(n int) int {
	for {
		if x := int(t.uint32() & (1<<bits.Len32(uint32(n-1)) - 1)); x < n {
			return x
		}
	}
}

// Shuffle is Python's random.shuffle.
func Shuffle[T any](t *Twister, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := t.Below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
