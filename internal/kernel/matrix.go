package kernel

// panel is the number of outputs that a Matrix stores side by side: one cache line.
const panel = 16

// Matrix is an Out×In weight stored as panels of 16 outputs: element (o, i) is Data[(o/16)*In*16 + i*16 + o%16]. The
// last panel is padded with zeros, which no kernel changes. Gradients use the same layout.
type Matrix struct {
	Out, In int
	Data    []float32
	// Packed is the weights in bfloat16: panels like Data's, of words that hold two inputs each. Where it is there, products
	// read it in place of Data, which a frozen matrix then lacks.
	Packed []float32
	// Round has products round their other operands to bfloat16 too. Sums stay float32. It needs Packed, except in a gradient.
	Round bool
}

// MatrixLen returns the length of Data for a matrix of the given shape.
func MatrixLen(out, in int) int { return roundUp(out, panel) * in }

// PackedLen returns the length of Packed.
func PackedLen(out, in int) int { return MatrixLen(out, ceilDiv(in, 2)) }

// Row copies the In weights of output o to dst, as exactly as they are held.
func (m Matrix) Row(dst []float32, o int) {
	if m.Data == nil {
		m.Lookup(dst, o)
		return
	}
	row := m.strided(m.Data, m.In, o)
	for i := range m.In {
		dst[i] = row[i*panel]
	}
}

// Lookup is Row, with the weights that products read.
func (m Matrix) Lookup(dst []float32, o int) {
	if m.Packed == nil {
		m.Row(dst, o)
		return
	}
	row := m.strided(m.Packed, ceilDiv(m.In, 2), o)
	for i := range m.In {
		dst[i] = half(row[i/2*panel], i%2)
	}
}

// SetRow replaces the In weights of output o. If there is Data it sets that alone, for Pack to follow. Otherwise the weights
// must be bfloat16 already, unless the matrix rounds.
func (m Matrix) SetRow(o int, src []float32) {
	if m.Data != nil {
		row := m.strided(m.Data, m.In, o)
		for i := range m.In {
			row[i*panel] = src[i]
		}
		return
	}
	row := m.strided(m.Packed, ceilDiv(m.In, 2), o)
	for i := 0; i < m.In; i += 2 {
		var two [2]float32
		if copy(two[:], src[i:m.In]); m.Round {
			two = [2]float32{roundWeight(two[0], o, i), roundWeight(two[1], o, i+1)}
		}
		row[i/2*panel] = word(two[0], two[1])
	}
}

// AddRow adds src to the In weights of output o.
func (m Matrix) AddRow(o int, src []float32) {
	row := m.strided(m.Data, m.In, o)
	for i := range m.In {
		row[i*panel] += src[i]
	}
}

// strided returns panels of the given height from the first weight of output o on.
func (m Matrix) strided(panels []float32, height, o int) []float32 {
	require(o >= 0 && o < m.Out, "Matrix row")
	return panels[o/panel*height*panel+o%panel:]
}

// read returns the panels that products read, and how many inputs each of their rows holds.
func (m Matrix) read() (panels []float32, per int) {
	if m.Packed != nil || m.Round {
		return m.Packed, 2
	}
	return m.Data, 1
}

// fits reports whether the panels are whole, and ins and outs hold the given number of rows on either side of m.
func (m Matrix) fits(panels []float32, per int, ins, outs []float32, rows int) bool {
	return m.In > 0 && m.Out > 0 && holds(ins, rows, m.In, m.In) && holds(outs, rows, m.Out, m.Out) &&
		holds(panels, roundUp(m.Out, panel), ceilDiv(m.In, per), ceilDiv(m.In, per))
}
