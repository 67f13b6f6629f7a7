package native

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// floats returns zeroed memory, on huge pages where the system only gives them on request. Products walk buffers of
// many megabytes, and with small pages they wait for address translation, most of all in a virtual machine.
func floats(n int) []float32 {
	data := make([]float32, n)
	advise(data, hugePage, unix.MADV_HUGEPAGE)
	return data
}

// discard gives a buffer's memory back to the system until it is next written. Its contents are lost.
func discard(data []float32) { advise(data[:cap(data)], os.Getpagesize(), unix.MADV_DONTNEED) }

// advise applies to the whole pages inside data.
func advise(data []float32, page, advice int) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), 4*len(data))
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) % uintptr(page))
	if whole := (len(bytes) - skip) / page * page; whole > 0 {
		_ = unix.Madvise(bytes[skip:skip+whole], advice) // only advice
	}
}
