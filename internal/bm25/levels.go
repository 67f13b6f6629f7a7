package bm25

// A level is the share of a term's weight that a document earns, rounded up to fifteenths; 0 if the term is not there.
// A common term has a table with the level of every document, from which bounds are summed four at a time in the
// 16-bit lanes of a word. That is several times faster than walking its postings.
const (
	topLevel = 15
	eachLane = 0x0001_0001_0001_0001
	window   = 2048 // consecutive documents whose bounds are summed together
)

// bounds has a lane for each document of a window.
type bounds [window / 4]uint64

// isCommon limits the tables to 8 bytes a posting.
func (x *Index) isCommon(docs uint32) bool { return int(docs) > x.Len()/16 }

// levelsSize is the size of a table: a word for every 16 documents.
func (x *Index) levelsSize() int { return (x.Len() + 15) / 16 * 8 }

func (x *Index) level(c *cursor) uint64 {
	s := x.saturation(c.doc, c.count)
	return min(topLevel, uint64(topLevel*s/(1+s))+1)
}

// levelPlace puts four consecutive documents at the same place in the four lanes of their word.
func levelPlace(doc uint32) (offset, shift uint32) { return doc / 16 * 8, doc%4*16 + doc%16/4*4 }

func levelAt(table []byte, doc uint32) uint64 {
	offset, shift := levelPlace(doc)
	return le.Uint64(table[offset:]) >> shift & topLevel
}

func (x *Index) fillLevels(table, postings []byte) {
	for c := newCursor(postings); c.doc != exhausted; c.next() {
		offset, shift := levelPlace(c.doc)
		le.PutUint64(table[offset:], le.Uint64(table[offset:])|x.level(&c)<<shift)
	}
}

// addBounds adds a term to the window that begins at start. With a common term in the query, windows follow one
// another from 0.
func (x *Index) addBounds(sums *bounds, t *queryTerm, start uint32) {
	const mask = topLevel * eachLane
	weight := t.coarse
	if t.levels == nil {
		for c := &t.ahead; c.doc < start+window; c.next() {
			at := c.doc - start
			sums[at/4] += weight * x.level(c) << (at % 4 * 16)
		}
		return
	}
	table, rest := t.levels[start/2:], sums[:]
	for ; len(table) >= 8 && len(rest) >= 4; table, rest = table[8:], rest[4:] {
		word := le.Uint64(table)
		rest[0] += weight * (word & mask)
		rest[1] += weight * (word >> 4 & mask)
		rest[2] += weight * (word >> 8 & mask)
		rest[3] += weight * (word >> 12 & mask)
	}
}
