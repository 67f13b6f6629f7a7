package hf

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func ramp(name string, shape ...int) Tensor {
	return Tensor{name, shape, func(offset int, dst []float32) {
		for i := range dst {
			dst[i] = float32(offset + i)
		}
	}}
}

func put(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func safetensors(header, data string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
}

func TestTensorsRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), weightsFile)
	wide := ramp("wide", 3, chunkElements+7)
	rows, next := ramp("rows", 1000, 77), 0
	fill := rows.Fill
	rows.Fill = func(offset int, dst []float32) {
		if offset != next || len(dst)%77 != 0 {
			t.Errorf("asked for %d elements at %d, after %d", len(dst), offset, next)
		}
		next += len(dst)
		fill(offset, dst)
	}
	if err := WriteTensors(path, []Tensor{wide, ramp("empty", 4, 0), rows, ramp("scalar")}, map[string]string{"step": "3"}); err != nil {
		t.Fatal(err)
	}
	file := must(OpenWeights(filepath.Dir(path)))
	defer file.Close()
	shape, _ := file.Shape("rows")
	if got := fmt.Sprint(file.Names(), shape, file.Metadata()); got != "[empty rows scalar wide] [1000 77] map[format:pt step:3]" {
		t.Errorf("read %s", got)
	}
	if got, want := must(file.Digest()), fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path)))); got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		count := 3 * (chunkElements + 7)
		offset := rapid.IntRange(0, count).Draw(t, "offset")
		got := make([]float32, rapid.IntRange(0, count-offset).Draw(t, "length"))
		want := slices.Clone(got)
		wide.Fill(offset, want)
		if err := file.Read("wide", offset, got); err != nil || !slices.Equal(got, want) {
			t.Fatalf("wrong values, or error %v", err)
		}
	})
	wantError(t, file.Read("scalar", 1, make([]float32, 1)), `"scalar" has 1 elements`)
	wantError(t, file.Read("other", 0, nil), `no tensor "other"`)
}

func TestWrittenBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := WriteTensors(path, []Tensor{ramp("b", 2)}, nil); err != nil {
		t.Fatal(err)
	}
	want := safetensors(`{"__metadata__":{"format":"pt"},"b":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}   `, "\x00\x00\x00\x00\x00\x00\x80\x3f")
	wantError(t, WriteTensors(path, []Tensor{ramp("b", 1), ramp("b", 1)}, nil), "used twice")
	wantError(t, WriteTensors(path, []Tensor{ramp("b", -1)}, nil), "impossible shape")
	wantError(t, WriteTensors(filepath.Join(path, "below"), nil, nil), "writing", "below")
	if got := must(os.ReadFile(path)); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryHalfPrecisionValue(t *testing.T) {
	var data []byte
	for bits := range 1 << 16 {
		data = binary.LittleEndian.AppendUint16(data, uint16(bits))
	}
	for dtype, fraction := range map[string]int{"F16": 10, "BF16": 7} {
		header := `{"x":{"dtype":"` + dtype + `","shape":[65536],"data_offsets":[0,131072]}}`
		file := must(OpenTensors(put(t, t.TempDir(), "a", safetensors(header, string(data)))))
		got := make([]float32, 1<<16)
		if err := file.Read("x", 0, got); err != nil {
			t.Fatal(err)
		}
		file.Close()
		top := 1<<(15-fraction) - 1
		for bits, value := range got {
			exponent, mantissa := bits>>fraction&top, bits&(1<<fraction-1)
			want := math.Ldexp(float64(mantissa+min(exponent, 1)<<fraction), max(exponent, 1)-top/2-fraction)
			if exponent == top {
				want = math.Inf(1)
			}
			want = math.Copysign(want, float64(1-bits>>15*2))
			if nan := exponent == top && mantissa != 0; nan != math.IsNaN(float64(value)) || !nan && math.Float64bits(float64(value)) != math.Float64bits(want) {
				t.Fatalf("%s %#04x gave %v, want %v", dtype, bits, value, want)
			}
		}
	}
}

func TestBadTensorFiles(t *testing.T) {
	entry := func(dtype, shape, offsets string) string {
		return `{"x":{"dtype":"` + dtype + `","shape":[` + shape + `],"data_offsets":[` + offsets + `]}}`
	}
	good := safetensors(entry("F32", "1", "0,4"), "abcd")
	cases := map[string]string{
		"version https://git-lfs.github.com/spec/v1\n":                "Git LFS pointer",
		"<!DOCTYPE html><html>":                                       "not a safetensors file",
		"\xff\xff\xff\xff\xff\xff\xff\xff{}":                          "the limit is",
		good + "e":                                                    "1 stray bytes",
		safetensors("{]", ""):                                         "header is damaged",
		safetensors(`{"__metadata__":{"a":1}}`, ""):                   "strings to strings",
		safetensors(entry("Q4", "1", "0,4"), "abcd"):                  `unknown dtype "Q4"`,
		safetensors(entry("F32", "2", "0,4"), "abcd"):                 "takes 8 bytes",
		safetensors(entry("F16", "1", "2,4"), "abcd"):                 "starts at byte 2",
		safetensors(entry("F32", "4294967296,4294967296", "0,0"), ""): "impossible shape",
	}
	for n := range len(good) {
		cases[good[:n]] = "truncated"
	}
	dir := t.TempDir()
	for content, want := range cases {
		path := put(t, dir, "bad", content)
		_, err := OpenTensors(path)
		wantError(t, err, path, want)
	}
	file := must(OpenTensors(put(t, dir, "integers", safetensors(entry("I32", "1", "0,4"), "abcd"))))
	defer file.Close()
	wantError(t, file.Read("x", 0, make([]float32, 1)), "is I32")
}

func TestAHeaderMayBePaddedAtEitherEnd(t *testing.T) {
	header := " \n" + `{"__metadata__":null,"x":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}` + "  "
	file := must(OpenTensors(put(t, t.TempDir(), "padded", safetensors(header, "\x00\x00\x80\x3f"))))
	defer file.Close()
	got := make([]float32, 1)
	if err := file.Read("x", 0, got); err != nil || got[0] != 1 {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestShards(t *testing.T) {
	dir := t.TempDir()
	_, err := OpenWeights(dir)
	wantError(t, err, "has neither")
	var joined [][]byte
	for i, name := range []string{"a", "b", "a"} {
		path := filepath.Join(dir, fmt.Sprint(i))
		if err := WriteTensors(path, []Tensor{ramp(name, 2+i)}, nil); err != nil {
			t.Fatal(err)
		}
		joined = append(joined, must(os.ReadFile(path)))
	}
	for index, want := range map[string]string{
		`{"a":"0","c":"1"}`: `"c" should be in 1`,
		`{"a":"0","b":"2"}`: `"a" is also in`,
		`{"a":"../0"}`:      "outside the model folder",
		`{"a":"absent"}`:    "absent",
		`{}`:                "missing or empty",
	} {
		put(t, dir, indexFile, `{"weight_map":`+index+`}`)
		_, err := OpenWeights(dir)
		wantError(t, err, want)
	}
	put(t, dir, indexFile, `{"weight_map":{"b":"1","a":"0"}}`)
	file := must(OpenWeights(dir))
	defer file.Close()
	got := make([]float32, 3)
	if err := file.Read("b", 0, got); err != nil || got[2] != 2 {
		t.Errorf("read %v, error %v", got, err)
	}
	if must(file.Digest()) != fmt.Sprintf("%x", sha256.Sum256(bytes.Join(joined[:2], nil))) {
		t.Error("the digest is not that of the shards in order")
	}
}

func FuzzTensors(f *testing.F) {
	f.Add(safetensors(`{"__metadata__":{"a":"b"},"x":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]},`+
		`"y":{"dtype":"F32","shape":[],"data_offsets":[4,8]}}`, "abcdefgh"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		path := put(t, dir, weightsFile, content)
		file, err := OpenTensors(path)
		if err != nil {
			wantError(t, err, path)
			return
		}
		defer file.Close()
		for name, e := range file.entries {
			if err := file.Read(name, 0, make([]float32, must(elements(e.Shape)))); err != nil && widen[e.DType] != nil {
				t.Fatalf("the header was accepted, but: %v", err)
			}
		}
	})
}
