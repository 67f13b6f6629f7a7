// Package kernel holds the float32 arithmetic of the native engine: matrix products, attention, norms, the output
// head and the optimiser, with a pool of workers to spread them over.
//
// The bits of an output element depend only on that element's own inputs and on the kernel set in use. They never
// depend on the number of rows in a call, the element's place in it, cache blocking or the thread count.
//
// Each exported function checks its bounds, panicking on a mistake, and then calls the loops of the active set:
// generated assembly, or the plain Go twins that judge it. All are safe for concurrent use on distinct outputs, and
// allocate nothing in steady state when the pool is nil.
package kernel

//go:generate go run -C gen .
