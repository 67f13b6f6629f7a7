// Package kernel holds the arithmetic of the native engine: matrix products, attention, norms, the output
// head and the optimiser, with a pool of workers to spread them over.
//
// The bits of an output element depend only on that element's own inputs and on the kernel set in use. They never
// depend on the number of rows in a call, the element's place in it, cache blocking or the thread count.
//
// Each exported function checks its bounds, panicking on a mistake, and then calls the loops of the active set:
// generated assembly, or the plain Go twins that judge it. All are safe for concurrent use on distinct outputs, and
// allocate nothing in steady state when the pool is nil.
//
// # Sets
//
// The first of avx512 (F, DQ and VL; tiles of 8×32), avx2 (with FMA; 6×16), neon (6×16, untuned) and go that the
// processor supports is used, unless ARLARENA_KERNELS names one. The build tag purego leaves the assembly out. At
// start-up each loop is compared with its twin, and a set that disagrees gives way to the next. Attention heads whose
// size is not a multiple of 16 use the Go loops.
//
// An output of a matrix product is one chain of fused multiply-adds, in the order of the inner index, which a later
// block continues. Threads divide the outputs, never a sum. A sum along a row runs lane by lane and then by a fixed
// tree, and a row's end goes through the same instructions under a mask.
//
// Weights, gradients and moments are stored once, as panels of 16 outputs padded with zeros:
//
//	element (o, i) = Data[(o/16)*In*16 + i*16 + o%16]
//
// Denormal numbers are slow, so exp(x) is 0 below −50, a logit of −Inf has the log-probability −1e30, and AdamW flushes
// its scaled gradient and moments below 1e-16, 1e-24 and 1e-36, with an epsilon of at least 1e-18. NaN is never
// flushed.
//
// # bfloat16
//
// A Matrix may also, or only, hold its weights in bfloat16, and may have products round their other operands to it. Sums
// are float32 either way. With AVX-512 BF16, one instruction adds two links of a chain. Elsewhere the rounded values go
// through the float32 loops, which gives the same bits: a product of two bfloat16 is exact, and rounding flushes values
// below 2⁻⁵⁶, so that no sum is denormal. InitBF16 checks that on the processor at hand. AMX is not used.
// Operands are rounded to the nearest, and weights as pack.go says.
//
// # Changing a kernel
//
// Each is written once in gen, a module of its own, for a small vector machine that amd64.go (through avo) and arm64.go
// translate. A new loop needs a field in set.go, a twin, a probe in check.go and an entry in gen/main.go.
//
//	go generate ./internal/kernel
//	go test ./internal/kernel
//	GOARCH=arm64 go test -exec qemu-aarch64 ./internal/kernel
//	bench/run matmul
//
// QEMU lacks AVX-512. Without the hardware, put a test binary built with CGO_ENABLED=0 in an initramfs, and boot it
// under Bochs 3 with
//
//	cpu: model=corei7_skylake_x, add_features="avx512bf16"
//
// That model runs the bfloat16 instructions without announcing them, so set avx512Set.paired by hand.
package kernel

//go:generate go run -C gen .
