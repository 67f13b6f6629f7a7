package kernel

import (
	"fmt"
	"slices"
	"sync"
)

// InitBF16 reports whether the processor multiplies bfloat16. One that does not gives the same bits, more slowly than it
// gives float32's. Call it after Init, and before the first product with a Matrix that rounds.
func InitBF16() (fast bool, warnings []string) { return initBF16Once() }

var initBF16Once = sync.OnceValues(func() (bool, []string) { return active.trustPaired() })

// trustPaired drops the set's paired loops unless they give exactly the bits of their twins.
func (s *set) trustPaired() (bool, []string) {
	if s.paired == nil {
		return false, nil
	}
	if err := s.checkPaired(); err != nil {
		s.paired = nil
		return false, []string{fmt.Sprintf("the bfloat16 products failed their start-up check (%v), and are not used", err)}
	}
	return true, nil
}

func (s *set) checkPaired() error {
	b := newTestbed(s.tileRows+1, 1)
	values := slices.Concat(b.input, b.input)
	pairAlongGo(b.input, values, len(b.input)/panel)
	b.exact, b.twin = true, &set{dense: goPaired.dense, outer: goPaired.outer}
	for rows := 1; rows <= s.tileRows+1; rows++ {
		for _, p := range probes[:2] {
			if err := b.compare(&set{dense: s.paired.dense, outer: s.paired.outer}, p, rows, 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// form is how a product takes an operand that is stored in float32.
type form int

const (
	plain   form = iota
	rounded      // to bfloat16, and still one value to a float32
	paired       // in words, along the inner index
)

func (s *set) formFor(m Matrix) form {
	switch {
	case !m.Round:
		return plain
	case s.paired == nil:
		return rounded
	}
	return paired
}

// length is how many float32s hold k values.
func (f form) length(k int) int {
	if f == paired {
		return ceilDiv(k, 2)
	}
	return k
}

// stage copies k rows of n values, where the inner index runs down the rows.
func (s *set) stage(f form, dst, src []float32, ldd, lds, k, n int) {
	switch f {
	case plain:
		s.copyRows(dst, src, ldd, lds, k, n)
	case rounded:
		s.roundRows(dst, src, ldd, lds, k, n)
	case paired:
		if k > 1 {
			s.pairRows(dst, src, ldd, lds, k/2, n)
		}
		if k%2 == 1 { // a rounded value is a word whose second is zero
			s.roundRows(dst[k/2*ldd:], src[(k-1)*lds:], ldd, lds, 1, n)
		}
	}
}

// stageAlong returns rows of k values and their stride, where the inner index runs along a row.
func (s *set) stageAlong(f form, tmp *scratch, a []float32, lda, rows, k int) ([]float32, int) {
	if f == plain {
		return a, lda
	}
	ld := roundUp(f.length(k), panel) | panel // an odd number of cache lines, so that rows spread over all sets
	tmp.left = slices.Grow(tmp.left[:0], rows*ld)[:rows*ld]
	if f == rounded {
		s.roundRows(tmp.left, a, ld, lda, rows, k)
		return tmp.left, ld
	}
	blocks := k / (2 * panel)
	for r := range rows {
		dst, src := tmp.left[r*ld:], a[r*lda:][:k]
		if blocks > 0 {
			s.pairAlong(dst, src, blocks)
		}
		if rest := src[2*blocks*panel:]; len(rest) > 0 {
			padded := tmp.edge[:2*panel]
			clear(padded[copy(padded, rest):])
			s.pairAlong(dst[blocks*panel:], padded, 1)
		}
	}
	return tmp.left, ld
}
