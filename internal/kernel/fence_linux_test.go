package kernel

import (
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// fenced returns n zeros followed by a page that faults, so that assembly cannot overrun them unnoticed.
func fenced[T float32 | int32](t *testing.T, n int) []T {
	if n == 0 {
		return nil
	}
	page := os.Getpagesize()
	size := roundUp(4*n, page)
	memory, err := syscall.Mmap(-1, 0, size+page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[size:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[size-4*n])), n)
}
