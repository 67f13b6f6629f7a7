package hf

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const (
	weightsFile = "model.safetensors"
	indexFile   = "model.safetensors.index.json"
)

// Tensors is one open safetensors file, or all the shards of a model. It is safe for concurrent use.
type Tensors struct {
	path     string
	files    []*os.File
	entries  map[string]tensorEntry
	metadata map[string]string
}

// OpenWeights opens the weights of a model folder, sharded or not.
func OpenWeights(dir string) (*Tensors, error) {
	if single := filepath.Join(dir, weightsFile); exists(single) {
		return OpenTensors(single)
	}
	index := filepath.Join(dir, indexFile)
	shardOf, err := readIndex(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noWeights(dir)
	}
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, shard := range shardNames(shardOf) {
		paths = append(paths, filepath.Join(dir, shard))
	}
	t, err := openFiles(index, paths)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(shardOf)) {
		if _, ok := t.entries[name]; !ok {
			_ = t.Close()
			return nil, fmt.Errorf("%s: tensor %q should be in %s, but is not", index, name, shardOf[name])
		}
	}
	return t, nil
}

// OpenTensors opens one safetensors file, and checks its header against its length.
func OpenTensors(path string) (*Tensors, error) {
	return openFiles(path, []string{path})
}

func openFiles(name string, paths []string) (*Tensors, error) {
	t := &Tensors{path: name, entries: map[string]tensorEntry{}, metadata: map[string]string{}}
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			_ = t.Close()
			return nil, err
		}
		t.files = append(t.files, f)
		if err := t.readHeader(f); err != nil {
			_ = t.Close()
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return t, nil
}

func noWeights(model string) error {
	return fmt.Errorf("%s has neither %s nor %s; .bin and GGUF weights are not read, so convert them with transformers' save_pretrained",
		model, weightsFile, indexFile)
}

// readIndex returns the shard of each tensor.
func readIndex(path string) (map[string]string, error) {
	var index struct {
		WeightMap map[string]string `json:"weight_map"`
	}
	if err := ReadJSON(path, &index); err != nil {
		return nil, err
	}
	if len(index.WeightMap) == 0 {
		return nil, fmt.Errorf("%s: weight_map is missing or empty", path)
	}
	for _, shard := range shardNames(index.WeightMap) {
		if !filepath.IsLocal(shard) {
			return nil, fmt.Errorf("%s: shard %q lies outside the model folder", path, shard)
		}
	}
	return index.WeightMap, nil
}

func shardNames(shardOf map[string]string) []string {
	return slices.Compact(slices.Sorted(maps.Values(shardOf)))
}

// Names lists the tensors in sorted order.
func (t *Tensors) Names() []string { return slices.Sorted(maps.Keys(t.entries)) }

// Shape returns a tensor's dimensions, and whether there is such a tensor.
func (t *Tensors) Shape(name string) ([]int, bool) {
	e, ok := t.entries[name]
	return slices.Clone(e.Shape), ok
}

// AllBF16 reports whether every matrix is stored in bfloat16.
func (t *Tensors) AllBF16() bool {
	for _, e := range t.entries {
		if len(e.Shape) > 1 && e.DType != "BF16" {
			return false
		}
	}
	return true
}

// Metadata returns the header's free-form strings.
func (t *Tensors) Metadata() map[string]string { return maps.Clone(t.metadata) }

// Digest returns the SHA-256, in hex, of the files joined in the order of their names.
func (t *Tensors) Digest() (string, error) {
	sum := sha256.New()
	for _, f := range t.files {
		if _, err := io.Copy(sum, io.NewSectionReader(f, 0, math.MaxInt64)); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// Close closes the files.
func (t *Tensors) Close() error {
	var errs []error
	for _, f := range t.files {
		errs = append(errs, f.Close())
	}
	return errors.Join(errs...)
}

// chunkElements is how much is converted at a time: little enough to stay in the processor's cache.
const chunkElements = 1 << 16

var readBuffers = sync.Pool{New: func() any { return new([4 * chunkElements]byte) }}

var widen = map[string]func(dst []float32, src []byte){"F32": fromF32, "BF16": fromBF16, "F16": fromF16}

// Read fills dst with a tensor's elements, in row-major order, starting at element offset.
func (t *Tensors) Read(name string, offset int, dst []float32) error {
	e, ok := t.entries[name]
	if !ok {
		return fmt.Errorf("%s: no tensor %q", t.path, name)
	}
	convert, ok := widen[e.DType]
	if !ok {
		return fmt.Errorf("%s: tensor %q is %s; only F32, BF16 and F16 are read", e.file.Name(), name, e.DType)
	}
	width := dtypeBytes[e.DType]
	if count := (e.Offsets[1] - e.Offsets[0]) / width; offset < 0 || int64(offset) > count-int64(len(dst)) {
		return fmt.Errorf("%s: tensor %q has %d elements; cannot read %d from offset %d", e.file.Name(), name, count, len(dst), offset)
	}
	buffer := readBuffers.Get().(*[4 * chunkElements]byte)
	defer readBuffers.Put(buffer)
	at := e.dataStart + e.Offsets[0] + int64(offset)*width
	for chunk := range slices.Chunk(dst, chunkElements) {
		src := buffer[:int64(len(chunk))*width]
		if _, err := e.file.ReadAt(src, at); err != nil {
			return fmt.Errorf("%s: reading tensor %q: %w", e.file.Name(), name, err)
		}
		convert(chunk, src)
		at += int64(len(src))
	}
	return nil
}

func fromF32(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))
	}
}

func fromBF16(dst []float32, src []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
	}
}

func fromF16(dst []float32, src []byte) {
	for i := range dst {
		half := uint32(binary.LittleEndian.Uint16(src[2*i:]))
		sign, rest := half&0x8000<<16, half&0x7fff
		switch {
		case rest >= 0x7c00: // infinite or NaN
			rest = rest<<13 | 0x7f800000
		case rest >= 0x0400:
			rest = rest<<13 + (127-15)<<23
		default: // zero or subnormal
			rest = math.Float32bits(float32(rest) * 0x1p-24)
		}
		dst[i] = math.Float32frombits(sign | rest)
	}
}
