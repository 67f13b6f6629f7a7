package native

import "arlarena/internal/kernel"

// rows is a row-major buffer with a row for each token.
type rows struct {
	data  []float32
	width int
}

// rowsAtOnce is the step in which buffers grow, or batches that creep up in size would reallocate every time.
const rowsAtOnce = 4 * stripe

// resize makes room for n rows, whose contents are undefined. The memory is kept for the next pass.
func (b *rows) resize(n, width int) {
	if cap(b.data) < n*width {
		b.data = floats(roundUp(n, rowsAtOnce) * width)
	}
	b.data, b.width = b.data[:n*width], width
}

func (b rows) row(r int) []float32 { return b.span(r, r+1) }

func (b rows) span(lo, hi int) []float32 { return b.data[lo*b.width : hi*b.width] }

// stripe is the unit in which rows are shared out. Sums over rows are taken stripe by stripe, so they do not depend on
// the number of threads. It is a multiple of the kernels' tile heights.
const stripe = 24

// eachStripe calls f on each stripe of rows lo to hi, where lo starts a stripe.
func eachStripe(p *kernel.Pool, lo, hi int, f func(lo, hi int)) {
	p.For(ceilDiv(hi-lo, stripe), func(_, i int) { f(lo+i*stripe, min(hi, lo+(i+1)*stripe)) })
}

// stripeSums collects a vector's gradient, one partial sum for each stripe.
type stripeSums struct{ rows }

func (s *stripeSums) reset(n, width int) {
	s.resize(ceilDiv(n, stripe), width)
	clear(s.data)
}

// of returns the sum for the stripe that starts at row lo.
func (s *stripeSums) of(lo int) []float32 { return s.row(lo / stripe) }

func (s *stripeSums) addTo(dst []float32) {
	for at := 0; dst != nil && at < len(s.data); at += s.width {
		kernel.Add(dst, s.data[at:at+s.width])
	}
}
