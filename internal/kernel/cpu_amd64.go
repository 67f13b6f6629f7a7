//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func assemblySets() []*set {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL:
		if x.HasAVX512BF16 {
			avx512Set.paired = &pairedLoops{densePairedAVX512, outerPairedAVX512}
		}
		return []*set{&avx512Set, &avx2Set}
	}
	return []*set{&avx2Set}
}
