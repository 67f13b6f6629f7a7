// Package bm25 is a full-text index that ranks as Lucene does with Pyserini's defaults (k1 = 0.9, b = 0.4).
//
// Beside each document's terms it keeps a record of the caller's own, such as the passage to show. [Build] makes an
// index in memory. [Open] keeps it in the user's cache, from where it reopens quickly and reads records on demand.
package bm25

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/bits"
	"sort"
)

const (
	k1 = 0.9
	b  = 0.4
)

// The parts of an index. They are the same bytes in memory and on disk, so reopening decodes nothing.
const (
	partTotals     = iota // the number of documents that have a term, and the number of terms in all of them
	partLengths           // a byte for each document; see packLength
	partRecordEnds        // a uint64 for each document
	partTerms             // an entry for each term, in sorted order
	partSpellings
	partPostings
	partLevels // a table for each common term; see levels.go
	partSummary
	partCount
)

// An entry holds the ends of a term's spelling and postings (uint64), its document count, and the number
// of its table of levels, from 1, or 0 if it has none.
const entrySize = 24

var le = binary.LittleEndian

// Index is a finished index. It is safe for concurrent use.
type Index struct {
	parts   [partCount][]byte
	records io.ReaderAt
	damping [256]float32 // by packed length: 1 / (k1 (1 - b + b length/mean))
}

// Len is the number of documents.
func (x *Index) Len() int { return len(x.parts[partLengths]) }

// Summary returns what [Builder.SetSummary] was given. The caller does not change it.
func (x *Index) Summary() []byte { return x.parts[partSummary] }

// Record returns the record that was added with a document. It fails only if the cache file can no longer be read.
func (x *Index) Record(doc int) ([]byte, error) {
	from, to := span(x.parts[partRecordEnds], doc, 8)
	record := make([]byte, to-from)
	if n, err := x.records.ReadAt(record, int64(from)); n < len(record) {
		return nil, fmt.Errorf("reading document %d from the index: %w", doc, err)
	}
	return record, nil
}

// Close releases the cache file, if there is one.
func (x *Index) Close() error {
	if c, ok := x.records.(io.Closer); ok {
		return c.Close()
	}
	return nil
}

// span reads the bounds of item i from a table whose rows begin with each item's end.
func span(table []byte, i, rowSize int) (from, to uint64) {
	if i > 0 {
		from = le.Uint64(table[(i-1)*rowSize:])
	}
	return from, le.Uint64(table[i*rowSize:])
}

// lookUp returns a term's postings, the number of documents in them, and its table of levels if it has one.
func (x *Index) lookUp(term []byte) (postings []byte, docs int, levels []byte) {
	table := x.parts[partTerms]
	i, found := sort.Find(len(table)/entrySize, func(i int) int {
		from, to := span(table, i, entrySize)
		return bytes.Compare(term, x.parts[partSpellings][from:to])
	})
	if !found {
		return nil, 0, nil
	}
	from, to := span(table[8:], i, entrySize)
	entry := table[i*entrySize:]
	if n := int(le.Uint32(entry[20:])); n > 0 {
		levels = x.parts[partLevels][(n-1)*x.levelsSize():][:x.levelsSize()]
	}
	return x.parts[partPostings][from:to], int(le.Uint32(entry[16:])), levels
}

func (x *Index) setDamping() {
	totals := x.parts[partTotals]
	mean := float32(float64(le.Uint64(totals[8:])) / float64(max(le.Uint64(totals), 1)))
	for packed := range x.damping {
		x.damping[packed] = 1 / (k1 * (1 - float32(b) + b*float32(unpackLength(byte(packed)))/mean))
	}
}

// saturation grows with a term's count in a document, and shrinks with the document's length.
func (x *Index) saturation(doc, count uint32) float32 {
	return float32(float32(count) * x.damping[x.parts[partLengths][doc]]) // the conversion forbids a fused multiply-add
}

// exactLengths is how many lengths Lucene stores exactly. Of the excess it keeps the top four bits.
const exactLengths = 24

func packLength(n int) byte {
	if n < exactLengths+8 {
		return byte(n)
	}
	excess := uint32(min(n, math.MaxInt32) - exactLengths)
	shift := bits.Len32(excess) - 4
	return byte(exactLengths + (shift+1)<<3 + int(excess>>shift&7))
}

func unpackLength(packed byte) int {
	if packed < exactLengths+8 {
		return int(packed)
	}
	excess := int(packed - exactLengths)
	return exactLengths + (8+excess&7)<<(excess>>3-1)
}
