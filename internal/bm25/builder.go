package bm25

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	maxDocuments = 1 << 30
	maxKnown     = 1 << 21 // words whose analysis is remembered; the frequent ones come early
	noTerm       = -1
)

// Builder takes the documents of an index, from one goroutine.
type Builder struct {
	ctx     context.Context
	index   *Index
	records io.Writer
	written uint64
	failed  error // of writing a record

	known          map[string]int32 // word as written -> term, or noTerm
	ids            map[string]int32
	lists          []list
	inDocument     []int32
	filled, tokens uint64
}

// list is a term's postings so far, not yet cut into blocks.
type list struct {
	postings    []byte
	docs        uint32
	last, count uint32 // the last document written; the count in the one being added
}

// Build makes an index in memory of the documents that fill adds.
func Build(ctx context.Context, fill func(*Builder) error) (*Index, error) {
	var records pages
	w := newBuilder(ctx, &records)
	if err := fill(w); err != nil {
		return nil, err
	}
	w.index.records = records
	return w.finish(), nil
}

func newBuilder(ctx context.Context, records io.Writer) *Builder {
	return &Builder{ctx: ctx, index: &Index{}, records: records, known: map[string]int32{}, ids: map[string]int32{}}
}

// Add indexes a text as the next document, counting from 0, and copies its record, which may be nil. After an error,
// such as the end of the context, fill must stop and return it.
func (w *Builder) Add(text string, record []byte) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	doc := uint32(w.index.Len())
	if doc == maxDocuments {
		return fmt.Errorf("more than the limit of %d documents", maxDocuments)
	}
	if _, w.failed = w.records.Write(record); w.failed != nil {
		return w.failed
	}
	w.written += uint64(len(record))
	length := 0
	for word := range split(text) {
		id := w.termID(word)
		if id == noTerm {
			continue
		}
		length++
		if w.lists[id].count++; w.lists[id].count == 1 {
			w.inDocument = append(w.inDocument, id)
		}
	}
	for _, id := range w.inDocument {
		l := &w.lists[id]
		*l = list{postings: appendPosting(l.postings, doc-l.last, l.count), docs: l.docs + 1, last: doc}
	}
	w.inDocument = w.inDocument[:0]
	w.filled, w.tokens = w.filled+uint64(min(length, 1)), w.tokens+uint64(length)
	parts := &w.index.parts
	parts[partLengths] = append(parts[partLengths], packLength(length))
	parts[partRecordEnds] = le.AppendUint64(parts[partRecordEnds], w.written)
	return nil
}

// SetSummary keeps bytes that describe the corpus as a whole, such as its digest, so that reopening need not read it.
func (w *Builder) SetSummary(summary []byte) { w.index.parts[partSummary] = summary }

func (w *Builder) termID(word string) int32 {
	id, ok := w.known[word]
	if ok {
		return id
	}
	t := term(word)
	if id, ok = w.ids[t]; t == "" {
		id = noTerm
	} else if !ok {
		id = int32(len(w.lists))
		w.ids[t], w.lists = id, append(w.lists, list{})
	}
	if len(w.known) < maxKnown {
		w.known[strings.Clone(word)] = id
	}
	return id
}

func (w *Builder) finish() *Index {
	x := w.index
	x.parts[partTotals] = le.AppendUint64(le.AppendUint64(nil, w.filled), w.tokens)
	x.setDamping()
	size, common := 0, 0
	for _, l := range w.lists {
		size += len(l.postings) + 6 + int(l.docs)/blockSize*5
		if x.isCommon(l.docs) {
			common++
		}
	}
	postings, table := make([]byte, 0, size), make([]byte, 0, len(w.lists)*entrySize)
	x.parts[partLevels] = make([]byte, common*x.levelsSize())
	var spellings bytes.Buffer
	tables := 0
	for _, t := range slices.Sorted(maps.Keys(w.ids)) {
		l, from, number := &w.lists[w.ids[t]], len(postings), 0
		postings, l.postings = appendBlocks(postings, l.postings), nil
		if x.isCommon(l.docs) {
			x.fillLevels(x.parts[partLevels][tables*x.levelsSize():], postings[from:])
			tables++
			number = tables
		}
		spellings.WriteString(t)
		table = le.AppendUint64(le.AppendUint64(table, uint64(spellings.Len())), uint64(len(postings)))
		table = le.AppendUint32(le.AppendUint32(table, l.docs), uint32(number))
	}
	x.parts[partTerms], x.parts[partSpellings], x.parts[partPostings] = table, spellings.Bytes(), postings
	return x
}

// appendBlocks cuts a list into blocks.
func appendBlocks(dst, list []byte) []byte {
	for len(list) > 0 {
		var span, step uint32
		rest := list
		for n := 0; n < blockSize && len(rest) > 0; n++ {
			step, _, rest = readPosting(rest)
			span += step
		}
		block := list[:len(list)-len(rest)]
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(span)), uint64(len(block)))
		dst, list = append(dst, block...), rest
	}
	return dst
}

// pages is a file in memory. Unlike one slice, it never needs twice its size to grow.
type pages [][]byte

const pageSize = 1 << 16

func (p *pages) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(*p) == 0 || len((*p)[len(*p)-1]) == pageSize {
			*p = append(*p, make([]byte, 0, pageSize))
		}
		page := &(*p)[len(*p)-1]
		n := min(len(rest), pageSize-len(*page))
		*page, rest = append(*page, rest[:n]...), rest[n:]
	}
	return len(data), nil
}

func (p pages) ReadAt(dst []byte, at int64) (n int, _ error) {
	for n < len(dst) {
		from := at + int64(n)
		n += copy(dst[n:], p[from/pageSize][from%pageSize:])
	}
	return n, nil
}
