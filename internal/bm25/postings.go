package bm25

import (
	"encoding/binary"
	"math"
)

// A term's postings are blocks of up to blockSize documents. A block starts with two varints, the step from the last
// document of the previous block to its own and its size in bytes, so that a search can pass it unread. A posting is
// the step from the previous document, doubled, plus one if a count follows; otherwise the count is 1.
const blockSize = 64

// exhausted is the document of a cursor that has none left.
const exhausted = math.MaxUint32

func appendPosting(dst []byte, step, count uint32) []byte {
	if count == 1 {
		return binary.AppendUvarint(dst, uint64(step)<<1)
	}
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(step)<<1|1), uint64(count))
}

func readPosting(src []byte) (step, count uint32, rest []byte) {
	head, rest := uvarint(src)
	if head&1 == 0 {
		return head >> 1, 1, rest
	}
	count, rest = uvarint(rest)
	return head >> 1, count, rest
}

// uvarint is small enough to inline, unlike the standard one with its checks.
func uvarint(src []byte) (n uint32, rest []byte) {
	for i := 0; ; i++ {
		n |= uint32(src[i]&0x7f) << (7 * i & 31)
		if src[i] < 0x80 {
			return n, src[i+1:]
		}
	}
}

// cursor walks the postings of one term.
type cursor struct {
	doc, count   uint32
	last         uint32 // the last document of the current block
	block, later []byte // what is unread of this block, and the blocks after it
}

func newCursor(postings []byte) cursor {
	c := cursor{later: postings}
	c.next()
	return c
}

func (c *cursor) next() {
	if len(c.block) == 0 && !c.nextBlock() {
		return
	}
	var step uint32
	step, c.count, c.block = readPosting(c.block)
	c.doc += step
}

func (c *cursor) nextBlock() bool {
	if len(c.later) == 0 {
		c.doc, c.last, c.block = exhausted, exhausted, nil
		return false
	}
	step, rest := uvarint(c.later)
	size, rest := uvarint(rest)
	c.doc, c.last, c.block, c.later = c.last, c.last+step, rest[:size], rest[size:]
	return true
}

// seek moves to the first document that is not before doc.
func (c *cursor) seek(doc uint32) {
	for c.last < doc {
		c.nextBlock()
	}
	for c.doc < doc {
		c.next()
	}
}
