package hf

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
)

// Tensor is a tensor to write. Fill is asked for its elements in consecutive chunks, each a whole number of rows
// when there are two or more dimensions.
type Tensor struct {
	Name  string
	Shape []int
	Fill  func(offset int, dst []float32)
}

// WriteTensors writes a float32 safetensors file, whole or not at all, with the data in the order given.
// Equal arguments give equal bytes.
func WriteTensors(path string, tensors []Tensor, metadata map[string]string) error {
	header, err := encodeHeader(tensors, metadata)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return writeWhole(path, func(w io.Writer) error {
		if _, err := w.Write(header); err != nil {
			return err
		}
		var chunks chunkWriter
		for _, t := range tensors {
			if err := chunks.write(w, t); err != nil {
				return err
			}
		}
		return nil
	})
}

func encodeHeader(tensors []Tensor, metadata map[string]string) ([]byte, error) {
	all := map[string]string{}
	maps.Copy(all, metadata)
	all["format"] = "pt" // transformers looks for it
	fields := map[string]any{metadataKey: all}
	var end int64
	for _, t := range tensors {
		if _, taken := fields[t.Name]; taken {
			return nil, fmt.Errorf("the name %q is used twice", t.Name)
		}
		count, err := elements(t.Shape)
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		start := end
		end += 4 * int64(count)
		fields[t.Name] = tensorEntry{DType: "F32", Shape: append([]int{}, t.Shape...), Offsets: [2]int64{start, end}}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	text = append(text, bytes.Repeat([]byte{' '}, -len(text)&7)...) // aligns the data for readers that map it
	if len(text) > maxHeaderBytes {
		return nil, fmt.Errorf("the header would take %d bytes; the limit is %d", len(text), maxHeaderBytes)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}

// chunkWriter keeps its buffers from one tensor to the next.
type chunkWriter struct {
	values []float32
	bytes  []byte
}

func (c *chunkWriter) write(w io.Writer, t Tensor) error {
	count, err := elements(t.Shape)
	if err != nil || count == 0 {
		return err
	}
	step := chunkElements
	if len(t.Shape) >= 2 {
		row := t.Shape[len(t.Shape)-1]
		step = max(1, step/row) * row
	}
	if n := min(step, count); len(c.values) < n {
		c.values, c.bytes = make([]float32, n), make([]byte, 4*n)
	}
	for offset := 0; offset < count; offset += step {
		values := c.values[:min(step, count-offset)]
		t.Fill(offset, values)
		for i, v := range values {
			binary.LittleEndian.PutUint32(c.bytes[4*i:], math.Float32bits(v))
		}
		if _, err := w.Write(c.bytes[:4*len(values)]); err != nil {
			return err
		}
	}
	return nil
}
