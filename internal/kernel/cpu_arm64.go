//go:build !purego

package kernel

// Every arm64 processor that Go supports has NEON.
func assemblySets() []*set { return []*set{&neonSet} }
