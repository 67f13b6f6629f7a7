package hf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
)

const (
	maxHeaderBytes = 100_000_000 // as in the reference implementation
	metadataKey    = "__metadata__"
)

var dtypeBytes = map[string]int64{
	"BOOL": 1, "U8": 1, "I8": 1, "F8_E5M2": 1, "F8_E4M3": 1, "F8_E8M0": 1,
	"U16": 2, "I16": 2, "F16": 2, "BF16": 2,
	"U32": 4, "I32": 4, "F32": 4,
	"U64": 8, "I64": 8, "F64": 8, "C64": 8,
}

type tensorEntry struct {
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"` // from dataStart

	file      *os.File
	dataStart int64
}

// readHeader adds the tensors of f, having checked that they cover the rest of the file exactly.
func (t *Tensors) readHeader(f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	header, err := headerBytes(f, info.Size())
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(header, &fields); err != nil {
		return fmt.Errorf("the header is damaged: %w", err)
	}
	if raw, ok := fields[metadataKey]; ok {
		var metadata map[string]string
		if err := json.Unmarshal(raw, &metadata); err != nil {
			return fmt.Errorf("%s must map strings to strings: %w", metadataKey, err)
		}
		maps.Copy(t.metadata, metadata)
		delete(fields, metadataKey)
	}
	end := int64(8 + len(header))
	names := slices.Sorted(maps.Keys(fields))
	for _, name := range names {
		if other, ok := t.entries[name]; ok {
			return fmt.Errorf("tensor %q is also in %s", name, other.file.Name())
		}
		e := tensorEntry{file: f, dataStart: end}
		if err := e.parse(fields[name]); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
		t.entries[name] = e
	}
	slices.SortStableFunc(names, func(a, b string) int {
		x, y := t.entries[a].Offsets, t.entries[b].Offsets
		return cmp.Or(cmp.Compare(x[0], y[0]), cmp.Compare(x[1], y[1]))
	})
	var used int64
	for _, name := range names {
		offsets := t.entries[name].Offsets
		if offsets[0] != used {
			return fmt.Errorf("tensor %q starts at byte %d of the data, but what comes before it ends at %d", name, offsets[0], used)
		}
		used = offsets[1]
	}
	switch have := info.Size() - end; {
	case have < used:
		return fmt.Errorf("the file is truncated: it has %d of its %d bytes", info.Size(), uint64(end)+uint64(used))
	case have > used:
		return fmt.Errorf("%d stray bytes follow the last tensor", have-used)
	}
	return nil
}

func headerBytes(f *os.File, size int64) ([]byte, error) {
	start := make([]byte, min(size, 64))
	if _, err := io.ReadFull(f, start); err != nil {
		return nil, err
	}
	switch {
	case isLFSPointer(start):
		return nil, errLFSPointer
	case size <= 8:
		return nil, fmt.Errorf("the file is truncated: it has only %d bytes", size)
	case !bytes.ContainsAny(start[8:9], "{ \t\r\n"): // a writer may pad the header at either end
		return nil, errors.New("not a safetensors file")
	}
	length := binary.LittleEndian.Uint64(start)
	if length > maxHeaderBytes {
		return nil, fmt.Errorf("the header claims %d bytes; the limit is %d", length, maxHeaderBytes)
	}
	if int64(length) > size-8 {
		return nil, fmt.Errorf("the file is truncated: it has %d bytes, and its header alone takes %d", size, length+8)
	}
	header := make([]byte, length)
	_, err := f.ReadAt(header, 8)
	return header, err
}

func (e *tensorEntry) parse(raw json.RawMessage) error {
	if err := json.Unmarshal(raw, e); err != nil {
		return err
	}
	width, ok := dtypeBytes[e.DType]
	if !ok {
		return fmt.Errorf("unknown dtype %q; weights must be F32, BF16 or F16", e.DType)
	}
	count, err := elements(e.Shape)
	if err != nil {
		return err
	}
	if from, to := e.Offsets[0], e.Offsets[1]; from < 0 || to < from || to-from != int64(count)*width {
		return fmt.Errorf("%s of shape %v takes %d bytes, but its offsets are %v", e.DType, e.Shape, int64(count)*width, e.Offsets)
	}
	return nil
}

// elements multiplies out a shape, leaving room to multiply by the width of any type.
func elements(shape []int) (int, error) {
	count := 1
	for _, n := range shape {
		if n < 0 || n > 0 && count > math.MaxInt/8/n {
			return 0, fmt.Errorf("impossible shape %v", shape)
		}
		count *= n
	}
	return count, nil
}
