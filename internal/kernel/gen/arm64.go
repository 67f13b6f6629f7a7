package main

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/gotypes"
)

// arm64 is NEON, written as text. Go's assembler lacks most vector arithmetic, so that is encoded here, with the
// instruction in Arm's syntax beside each word.
type arm64 struct {
	*registers
	text bytes.Buffer
}

// R0 to R15 are handed out. These two hold addresses and operands that an instruction cannot take directly.
const (
	addressTemp reg = 16
	operandTemp reg = 17
)

func newARM64(name string, tilePanels []int) *machine {
	r := &registers{regLimit: 16, vecLimit: 32}
	a := &arm64{registers: r}
	fmt.Fprintf(&a.text, "%s\n\n#include \"textflag.h\"\n", fileHeader)
	return &machine{isa: a, registers: r, name: name, lanes: 4, tilePanels: tilePanels}
}

func (a *arm64) emit(format string, args ...any) { fmt.Fprintf(&a.text, "\t"+format+"\n", args...) }

// word emits an instruction whose registers go in the usual three fields. In the syntax, [1] is d, [2] n and [3] m.
func (a *arm64) word(opcode uint32, syntax string, d, n, m vec) {
	a.emit("WORD $0x%08x // %s", opcode|uint32(m<<16|n<<5|d), fmt.Sprintf(syntax, d, n, m))
}

func (s slot) String() string { return fmt.Sprintf("%s+%d(FP)", s.name, s.offset) }

func (a *arm64) begin(name, signature string) {
	sig, err := gotypes.ParseSignature(signature)
	if err != nil {
		panic(err)
	}
	fmt.Fprintf(&a.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, sig, sig.Bytes())
}

func (a *arm64) ret()                      { a.emit("RET") }
func (a *arm64) assembly() ([]byte, error) { return a.text.Bytes(), nil }
func (a *arm64) label(name string)         { fmt.Fprintf(&a.text, "\n%s:\n", name) }
func (a *arm64) alignLoop()                { a.emit("PCALIGN $16") }
func (a *arm64) jump(to string)            { a.emit("B %s", to) }

// source returns x as an immediate or a register.
func (a *arm64) source(x integer) string {
	switch x := x.(type) {
	case int:
		return fmt.Sprintf("$%d", x)
	case slot:
		a.calc(set, operandTemp, x)
		return a.source(operandTemp)
	}
	return fmt.Sprintf("R%d", x)
}

func (a *arm64) jumpIf(r reg, c cond, b integer, to string) {
	a.emit("CMP %s, R%d", a.source(b), r)
	a.emit("%s %s", map[cond]string{less: "BLT", atLeast: "BGE", equal: "BEQ", unequal: "BNE"}[c], to)
}

func (a *arm64) countDown(r reg, by int, to string) {
	a.emit("SUBS $%d, R%d", by, r)
	a.emit("BGE %s", to)
}

func (a *arm64) calc(op intOp, dst reg, src integer) {
	if arg, ok := src.(slot); ok && op == set {
		a.emit("%s %s, R%d", map[int]string{1: "MOVBU", 8: "MOVD"}[arg.size], arg, dst)
		return
	}
	if _, ok := src.(int); ok && op == times {
		a.calc(set, operandTemp, src)
		src = operandTemp
	}
	names := map[intOp]string{set: "MOVD", plus: "ADD", minus: "SUB", times: "MUL", shiftLeft: "LSL", shiftRight: "LSR", mask: "AND"}
	a.emit("%s %s, R%d", names[op], a.source(src), dst)
}

// address returns m as a register and a displacement.
func (a *arm64) address(m mem) string {
	if m.scale != 0 {
		a.emit("ADD R%d<<%d, R%d, R%d", m.index, bits.TrailingZeros(uint(m.scale)), m.base, addressTemp)
		m.base = addressTemp
	}
	return fmt.Sprintf("%d(R%d)", m.disp, m.base)
}

func (a *arm64) save(dst slot, src reg)     { a.emit("MOVD R%d, %s", src, dst) }
func (a *arm64) loadIndex(dst reg, src mem) { a.emit("MOVWU %s, R%d", a.address(src), dst) }
func (a *arm64) prefetch(src mem)           { a.emit("PRFM %s, PLDL2KEEP", a.address(src)) }
func (a *arm64) rowsPerPointer() int        { return 1 }

func (a *arm64) constant(pattern uint32) operand {
	v := a.vec()
	a.emit("MOVD $0x%08x, R%d", pattern, operandTemp)
	a.emit("VDUP R%d, V%d.S4", operandTemp, v)
	return v
}

func (a *arm64) move(dst vec, src operand) {
	if m, ok := src.(mem); ok {
		a.emit("FMOVQ %s, F%d", a.address(m), dst)
		return
	}
	a.emit("VMOV V%d.B16, V%d.B16", src, dst)
}

func (a *arm64) store(dst mem, src vec)            { a.emit("FMOVQ F%d, %s", src, a.address(dst)) }
func (a *arm64) storeQuad(dst mem, src vec)        { a.store(dst, src) }
func (a *arm64) loadQuads(dst vec, src mem, _ int) { a.move(dst, src) }
func (a *arm64) loadFactor(dst vec, src mem)       { a.emit("FMOVS %s, F%d", a.address(src), dst) }
func (a *arm64) zero(dst vec)                      { a.emit("VMOVI $0, V%d.B16", dst) }
func (a *arm64) sqrt(dst, src vec)                 { a.word(0x6ea1f800, "fsqrt v%[1]d.4s, v%[2]d.4s", dst, src, 0) }

func (a *arm64) shift(dst, src vec, by int) {
	if by < 0 {
		a.emit("VUSHR $%d, V%d.S4, V%d.S4", -by, src, dst)
	} else {
		a.emit("VSHL $%d, V%d.S4, V%d.S4", by, src, dst)
	}
}

func (a *arm64) fmaFactor(dst, x, factor vec) {
	a.word(0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[0]", dst, x, factor)
}

func (a *arm64) splat(dst vec, src slot) {
	a.emit("FMOVS %s, F%d", src, dst)
	a.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (a *arm64) result(dst slot, src vec) {
	a.emit("%s F%d, %s", map[int]string{4: "FMOVS", 8: "FMOVD"}[dst.size], src, dst)
}

var neonOps = map[vecOp]struct {
	opcode      uint32
	name, lanes string
}{
	add: {0x4e20d400, "fadd", "4s"}, sub: {0x4ea0d400, "fsub", "4s"}, mul: {0x6e20dc00, "fmul", "4s"},
	div: {0x6e20fc00, "fdiv", "4s"}, larger: {0x4e20f400, "fmax", "4s"},
	fma: {0x4e20cc00, "fmla", "4s"}, fms: {0x4ea0cc00, "fmls", "4s"},
	and: {0x4e201c00, "and", "16b"}, or: {0x4ea01c00, "orr", "16b"}, largerUint: {0x6ea06400, "umax", "4s"},
	addUint: {0x4ea08400, "add", "4s"}, addDouble: {0x4e60d400, "fadd", "2d"}, fmaDouble: {0x4e60cc00, "fmla", "2d"},
	zipLow: {0x4e803800, "zip1", "4s"}, zipHigh: {0x4e807800, "zip2", "4s"},
	evens: {0x4e801800, "uzp1", "4s"}, odds: {0x4e805800, "uzp2", "4s"},
}

func (a *arm64) op(op vecOp, dst, x vec, y operand) {
	o := neonOps[op]
	a.word(o.opcode, fmt.Sprintf("%s v%%d.%s, v%%d.%[2]s, v%%d.%[2]s", o.name, o.lanes), dst, x, y.(vec))
}

func (a *arm64) horner(p, x vec, c operand) {
	a.scope(func() {
		sum := a.vec()
		a.move(sum, c)
		a.op(fma, sum, p, x)
		a.move(p, sum)
	})
}

func (a *arm64) zeroIfLess(x vec, limit operand, dst ...vec) {
	a.scope(func() {
		below := a.vec()
		a.word(0x6ea0e400, "fcmgt v%d.4s, v%d.4s, v%d.4s", below, limit.(vec), x)
		for _, v := range dst {
			a.word(0x4e601c00, "bic v%d.16b, v%d.16b, v%d.16b", v, v, below)
		}
	})
}

func (a *arm64) swap(dst, src vec, distance int) {
	if distance == 1 {
		a.emit("VREV64 V%d.S4, V%d.S4", src, dst)
		return
	}
	a.emit("VEXT $8, V%d.B16, V%[1]d.B16, V%d.B16", src, dst)
}

func (a *arm64) widen(low, high, src vec) {
	a.word(0x0e617800, "fcvtl v%[1]d.2d, v%[2]d.2s", low, src, 0)
	a.word(0x4e617800, "fcvtl2 v%[1]d.2d, v%[2]d.4s", high, src, 0)
}

// tailNEON moves its one to three lanes singly, since NEON has no masked loads.
type tailNEON struct {
	*arm64
	count reg
}

func (a *arm64) newTail(count reg) tail { return tailNEON{a, count} }

// eachLane emits f for each lane of the tail, with the lane's address.
func (t tailNEON) eachLane(m mem, f func(lane int, address string)) {
	done := t.newLabel("lanes")
	for lane := range 3 {
		if lane > 0 {
			t.jumpIf(t.count, equal, lane, done)
		}
		f(lane, t.address(mem{m.base, m.index, m.scale, m.disp + 4*lane}))
	}
	t.label(done)
}

func (t tailNEON) load(dst vec, src mem) {
	t.zero(dst)
	t.eachLane(src, func(lane int, address string) {
		t.emit("MOVWU %s, R%d", address, operandTemp)
		t.emit("VMOV R%d, V%d.S[%d]", operandTemp, dst, lane)
	})
}

func (t tailNEON) store(dst mem, src vec) {
	t.eachLane(dst, func(lane int, address string) {
		t.emit("VMOV V%d.S[%d], R%d", src, lane, operandTemp)
		t.emit("MOVW R%d, %s", operandTemp, address)
	})
}

func (t tailNEON) fill(v vec, with operand) {
	done := t.newLabel("filled")
	for lane := 3; lane > 0; lane-- {
		t.emit("VMOV V%d.S[0], V%d.S[%d]", with, v, lane)
		if lane > 1 {
			t.jumpIf(t.count, equal, lane, done)
		}
	}
	t.label(done)
}
