package kernel

// panel is the number of outputs that a Matrix stores side by side: one cache line.
const panel = 16

// Matrix is an Out×In weight stored as panels of 16 outputs: element (o, i) is Data[(o/16)*In*16 + i*16 + o%16]. The
// last panel is padded with zeros, which no kernel changes. Gradients use the same layout.
type Matrix struct {
	Out, In int
	Data    []float32
}

// MatrixLen returns the length of Data for a matrix of the given shape.
func MatrixLen(out, in int) int { return roundUp(out, panel) * in }

// Row copies the In weights of output o to dst.
func (m Matrix) Row(dst []float32, o int) {
	row := m.strided(o)
	for i := range m.In {
		dst[i] = row[i*panel]
	}
}

// SetRow replaces the In weights of output o.
func (m Matrix) SetRow(o int, src []float32) {
	row := m.strided(o)
	for i := range m.In {
		row[i*panel] = src[i]
	}
}

// AddRow adds src to the In weights of output o.
func (m Matrix) AddRow(o int, src []float32) {
	row := m.strided(o)
	for i := range m.In {
		row[i*panel] += src[i]
	}
}

// strided returns Data from the first weight of output o on.
func (m Matrix) strided(o int) []float32 {
	require(o >= 0 && o < m.Out, "Matrix row")
	return m.Data[o/panel*m.In*panel+o%panel:]
}

// fits reports whether m is whole, and ins and outs hold the given number of rows on either side of it.
func (m Matrix) fits(ins, outs []float32, rows int) bool {
	return m.In > 0 && m.Out > 0 && holds(ins, rows, m.In, m.In) && holds(outs, rows, m.Out, m.Out) &&
		holds(m.Data, roundUp(m.Out, panel), m.In, m.In)
}
