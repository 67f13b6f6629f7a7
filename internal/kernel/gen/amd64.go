package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	avo "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	x86 "github.com/mmcloughlin/avo/reg"
)

// amd64 is AVX2 with FMA, or AVX-512, through avo.
type amd64 struct {
	*registers
	c       *build.Context
	avx512  bool
	symbols map[string]avo.Mem
}

// Go's assembly convention lets a function overwrite all of these.
var generalAMD64 = []x86.GPPhysical{
	x86.RAX, x86.RBX, x86.RCX, x86.RDX, x86.RSI, x86.RDI, x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, x86.R13, x86.R14, x86.R15,
}

func newAMD64(name string, lanes, vectors int, tilePanels []int) *machine {
	r := &registers{regLimit: len(generalAMD64), vecLimit: vectors}
	a := &amd64{registers: r, c: build.NewContext(), avx512: lanes == 16, symbols: map[string]avo.Mem{}}
	a.c.ConstraintExpr("!purego")
	return &machine{isa: a, registers: r, name: name, lanes: lanes, tilePanels: tilePanels}
}

func sized(v vec, s x86.Spec) x86.Register { return x86.Vector.Lookup(x86.Index(v), s) }
func xmm(v vec) x86.Register               { return sized(v, x86.S128) }
func ymm(v vec) x86.Register               { return sized(v, x86.S256) }

// of turns any of the machine's operands into avo's.
func (a *amd64) of(x any) avo.Op {
	switch x := x.(type) {
	case int:
		return avo.I32(x)
	case reg:
		return generalAMD64[x]
	case vec:
		if a.avx512 {
			return sized(x, x86.S512)
		}
		return ymm(x)
	case mem:
		m := avo.Mem{Base: generalAMD64[x.base], Disp: x.disp}
		if x.scale != 0 {
			m = m.Idx(generalAMD64[x.index], uint8(x.scale))
		}
		return m
	case slot:
		return avo.NewParamAddr(x.name, x.offset)
	}
	return x.(avo.Mem)
}

func (a *amd64) begin(name, signature string) {
	a.c.Function(name)
	a.c.Attributes(attr.NOSPLIT)
	a.c.SignatureExpr(signature)
}

func (a *amd64) ret() {
	a.c.VZEROUPPER()
	a.c.RET()
}

func (a *amd64) assembly() ([]byte, error) {
	file, err := a.c.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: generator}).Print(file)
}

func (a *amd64) label(name string) { a.c.Label(name) }
func (a *amd64) jump(to string)    { a.c.JMP(avo.LabelRef(to)) }

func (a *amd64) alignLoop() {
	a.c.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []avo.Op{avo.U8(32)}})
}

func (a *amd64) jumpIf(r reg, c cond, b integer, to string) {
	if n, ok := b.(int); ok {
		a.c.CMPQ(a.of(r), avo.U32(n))
	} else {
		a.c.CMPQ(a.of(r), a.of(b))
	}
	map[cond]func(avo.Op){less: a.c.JLT, atLeast: a.c.JGE, equal: a.c.JEQ, unequal: a.c.JNE}[c](avo.LabelRef(to))
}

func (a *amd64) countDown(r reg, by int, to string) {
	a.calc(minus, r, by)
	a.c.JGE(avo.LabelRef(to))
}

func (a *amd64) calc(op intOp, dst reg, src integer) {
	d, s := a.of(dst), a.of(src)
	n, immediate := src.(int)
	switch arg, _ := src.(slot); {
	case arg.size == 1:
		a.c.MOVBQZX(s, d)
	case op == times && immediate:
		a.c.IMUL3Q(s, d, d)
	case op == shiftLeft:
		a.c.SHLQ(avo.U8(n), d)
	case op == shiftRight:
		a.c.SHRQ(avo.U8(n), d)
	default:
		map[intOp]func(s, d avo.Op){
			set: a.c.MOVQ, plus: a.c.ADDQ, minus: a.c.SUBQ, mask: a.c.ANDQ, times: func(s, d avo.Op) { a.c.IMULQ(s, d) },
		}[op](s, d)
	}
}

func (a *amd64) save(dst slot, src reg)     { a.c.MOVQ(a.of(src), a.of(dst)) }
func (a *amd64) loadIndex(dst reg, src mem) { a.c.MOVL(a.of(src), generalAMD64[dst].As32()) }
func (a *amd64) prefetch(src mem)           { a.c.PREFETCHT1(a.of(src)) }
func (a *amd64) rowsPerPointer() int        { return 3 }

// table returns a read-only symbol that holds eight copies of each word.
func (a *amd64) table(name string, words ...uint32) avo.Mem {
	if _, ok := a.symbols[name]; !ok {
		a.symbols[name] = a.c.StaticGlobal(name)
		a.c.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, w := range words {
			for range 4 {
				a.c.AppendDatum(avo.U64(uint64(w)<<32 | uint64(w)))
			}
		}
	}
	return a.symbols[name]
}

// With only 16 registers, AVX2 leaves its constants in memory.
func (a *amd64) constant(bits uint32) operand {
	symbol := a.table(fmt.Sprintf("const%08x", bits), bits)
	if !a.avx512 {
		return symbol
	}
	v := a.vec()
	a.c.VBROADCASTSS(symbol, a.of(v))
	return v
}

func (a *amd64) move(dst vec, src operand)    { a.c.VMOVUPS(a.of(src), a.of(dst)) }
func (a *amd64) store(dst mem, src vec)       { a.c.VMOVUPS(a.of(src), a.of(dst)) }
func (a *amd64) storeQuad(dst mem, src vec)   { a.c.VMOVUPS(xmm(src), a.of(dst)) }
func (a *amd64) splat(dst vec, src slot)      { a.c.VBROADCASTSS(a.of(src), a.of(dst)) }
func (a *amd64) loadFactor(dst vec, src mem)  { a.c.VBROADCASTSS(a.of(src), a.of(dst)) }
func (a *amd64) fmaFactor(dst, x, factor vec) { a.op(fma, dst, x, factor) }
func (a *amd64) zero(dst vec)                 { a.c.VXORPS(xmm(dst), xmm(dst), xmm(dst)) }
func (a *amd64) horner(p, x vec, c operand)   { a.c.VFMADD213PS(a.of(c), a.of(x), a.of(p)) }
func (a *amd64) sqrt(dst, src vec)            { a.c.VSQRTPS(a.of(src), a.of(dst)) }

func (a *amd64) shift(dst, src vec, by int) {
	if by < 0 {
		a.c.VPSRLD(avo.U8(-by), a.of(src), a.of(dst))
	} else {
		a.c.VPSLLD(avo.U8(by), a.of(src), a.of(dst))
	}
}

// fmaPairs spells out VDPBF16PS (EVEX.512.F3.0F38.W0 52 /r), which Go's assembler lacks. EVEX inverts its register bits.
func (a *amd64) fmaPairs(dst, x, y vec) {
	not := func(v vec, bit int) vec { return ^v >> bit & 1 }
	p0 := not(dst, 3)<<7 | not(y, 4)<<6 | not(y, 3)<<5 | not(dst, 4)<<4 | 2
	p1, p2 := ^x&15<<3|6, 0x40|not(x, 4)<<3
	a.c.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []avo.Op{avo.U32(0x62 | p0<<8 | p1<<16 | p2<<24)}})
	a.c.Instruction(&ir.Instruction{Opcode: "WORD", Operands: []avo.Op{avo.U16(0x52 | (0xc0|dst&7<<3|y&7)<<8)}})
}

func (a *amd64) loadQuads(dst vec, src mem, stride int) {
	a.c.VMOVUPS(a.of(src), xmm(dst))
	d, quad := a.of(dst), func(i int) avo.Op { return a.of(src).(avo.Mem).Offset(i * stride) }
	if !a.avx512 {
		a.c.VINSERTF128(avo.U8(1), quad(1), d, d)
		return
	}
	for i := 1; i < 4; i++ {
		a.c.VINSERTF32X4(avo.U8(i), quad(i), d, d)
	}
}

func (a *amd64) loadHalves(dst vec, low, high mem) {
	if low == high {
		a.c.VBROADCASTF32X8(a.of(low), a.of(dst))
		return
	}
	a.c.VMOVUPS(a.of(low), ymm(dst))
	a.c.VINSERTF32X8(avo.U8(1), a.of(high), a.of(dst), a.of(dst))
}

func (a *amd64) storeHighQuad(dst mem, src vec) { a.c.VEXTRACTF32X4(avo.U8(2), a.of(src), a.of(dst)) }

func (a *amd64) result(dst slot, src vec) {
	if dst.size == 8 {
		a.c.VMOVSD(xmm(src), a.of(dst))
	} else {
		a.c.VMOVSS(xmm(src), a.of(dst))
	}
}

func (a *amd64) op(op vecOp, dst, x vec, y operand) {
	c := a.c
	shuffle := func(order avo.U8) func(...avo.Op) {
		return func(ops ...avo.Op) { c.VSHUFPS(append([]avo.Op{order}, ops...)...) }
	}
	map[vecOp]func(...avo.Op){
		add: c.VADDPS, sub: c.VSUBPS, mul: c.VMULPS, div: c.VDIVPS, larger: c.VMAXPS, fma: c.VFMADD231PS, fms: c.VFNMADD231PS,
		and: c.VANDPS, or: c.VORPS, largerUint: c.VPMAXUD, addUint: c.VPADDD, addDouble: c.VADDPD, fmaDouble: c.VFMADD231PD,
		zipLow: c.VUNPCKLPS, zipHigh: c.VUNPCKHPS, evens: shuffle(0x88), odds: shuffle(0xdd),
	}[op](a.of(y), a.of(x), a.of(dst))
}

func (a *amd64) zeroIfLess(x vec, limit operand, dst ...vec) {
	const notLess = avo.U8(0x15) // true for NaN
	if a.avx512 {
		a.c.VCMPPS(notLess, a.of(limit), a.of(x), x86.K2)
		for _, v := range dst {
			a.c.VMOVUPS_Z(a.of(v), x86.K2, a.of(v))
		}
		return
	}
	a.scope(func() {
		keep := a.vec()
		a.c.VCMPPS(notLess, a.of(limit), a.of(x), a.of(keep))
		for _, v := range dst {
			a.op(and, v, v, keep)
		}
	})
}

func (a *amd64) swap(dst, src vec, distance int) {
	const neighbours, pairs = avo.U8(0xb1), avo.U8(0x4e)
	d, s := a.of(dst), a.of(src)
	switch {
	case distance == 1:
		a.c.VSHUFPS(neighbours, s, s, d)
	case distance == 2:
		a.c.VSHUFPS(pairs, s, s, d)
	case !a.avx512:
		a.c.VPERM2F128(avo.U8(1), s, s, d)
	case distance == 4:
		a.c.VSHUFF32X4(neighbours, s, s, d)
	default:
		a.c.VSHUFF32X4(pairs, s, s, d)
	}
}

func (a *amd64) widen(low, high, src vec) {
	half := xmm
	if a.avx512 {
		half = ymm
		a.c.VEXTRACTF64X4(avo.U8(1), a.of(src), half(high))
	} else {
		a.c.VEXTRACTF128(avo.U8(1), a.of(src), half(high))
	}
	a.c.VCVTPS2PD(half(src), a.of(low))
	a.c.VCVTPS2PD(half(high), a.of(high))
}

func (a *amd64) newTail(count reg) tail {
	if a.avx512 {
		a.scope(func() {
			bits := a.reg()
			a.calc(set, bits, 0)
			a.c.BTSQ(a.of(count), a.of(bits))
			a.calc(minus, bits, 1)
			a.c.KMOVW(generalAMD64[bits].As32(), x86.K1)
		})
		return tailAVX512{a}
	}
	// The mask is a window on eight words of ones followed by eight of zeros.
	t := tailAVX2{a, a.vec()}
	a.scope(func() {
		window := a.reg()
		a.c.LEAQ(a.table("tailMask", 1<<32-1, 0).Offset(32), a.of(window))
		a.c.NEGQ(a.of(count))
		a.move(t.mask, mem{base: window, index: count, scale: 4})
		a.c.NEGQ(a.of(count))
	})
	return t
}

type tailAVX2 struct {
	*amd64
	mask vec
}

func (t tailAVX2) load(dst vec, src mem)  { t.c.VMASKMOVPS(t.of(src), t.of(t.mask), t.of(dst)) }
func (t tailAVX2) store(dst mem, src vec) { t.c.VMASKMOVPS(t.of(src), t.of(t.mask), t.of(dst)) }
func (t tailAVX2) fill(v vec, with operand) {
	t.scope(func() {
		other := t.vec()
		t.move(other, with)
		t.c.VBLENDVPS(t.of(t.mask), t.of(v), t.of(other), t.of(v))
	})
}

// tailAVX512 keeps its mask in K1, so a kernel has one tail at a time.
type tailAVX512 struct{ *amd64 }

func (t tailAVX512) load(dst vec, src mem)    { t.c.VMOVUPS_Z(t.of(src), x86.K1, t.of(dst)) }
func (t tailAVX512) store(dst mem, src vec)   { t.c.VMOVUPS(t.of(src), x86.K1, t.of(dst)) }
func (t tailAVX512) fill(v vec, with operand) { t.c.VBLENDMPS(t.of(v), t.of(with), x86.K1, t.of(v)) }
