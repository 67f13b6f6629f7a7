package bm25

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
)

// maxQueryTerms is Lucene's limit on the distinct terms of a query. Lucene refuses more; later ones are ignored here.
const maxQueryTerms = 1024

// window is how many consecutive documents are scored together.
const window = 2048

// Hit is a document that has a term of the query.
type Hit struct {
	Doc   int
	Score float32
}

// Search returns the k best documents, best first. Of those with equal scores, the earliest comes first.
func (x *Index) Search(query string, k int) []Hit { return x.SearchFunc(query, k, cmp.Compare[int]) }

// SearchFunc is [Index.Search] with ties in the order of the caller's comparison of document numbers.
//
// The result is exact, but most postings of common terms are never read (the MaxScore method): once the weakest terms
// together cannot reach the k-th score, they are only looked up for documents that a stronger term has found.
func (x *Index) SearchFunc(query string, k int, tie func(a, b int) int) []Hit {
	if k <= 0 {
		return nil
	}
	cursors := x.cursors(query)
	best := leaders{k: k, tie: tie}
	var sums [window]float64
	var found [window / 64]uint64
	for weak := 0; ; {
		for weak < len(cursors) && cursors[weak].bound < best.floor {
			weak++
		}
		start := uint32(exhausted)
		for i := weak; i < len(cursors); i++ {
			start = min(start, cursors[i].doc)
		}
		if start == exhausted {
			return best.hits
		}
		for i := weak; i < len(cursors); i++ {
			for c := &cursors[i]; c.doc < start+window; c.next() {
				at := (c.doc - start) % window
				sums[at] += c.score(x.saturation(c.doc, c.count))
				found[at/64] |= 1 << (at % 64)
			}
		}
		for i := range found {
			for ; found[i] != 0; found[i] &= found[i] - 1 {
				at := uint32(i*64 + bits.TrailingZeros64(found[i]))
				if sum := x.complete(cursors[:weak], start+at, sums[at], best.floor); sum >= best.floor {
					best.offer(Hit{int(start + at), float32(sum)})
				}
				sums[at] = 0
			}
		}
	}
}

// complete adds the weak terms to a document's score, and gives up once it cannot reach the floor.
func (x *Index) complete(weak []cursor, doc uint32, sum, floor float64) float64 {
	for i := len(weak) - 1; i >= 0 && sum+weak[i].bound >= floor; i-- {
		c := &weak[i]
		if c.seek(doc); c.doc == doc {
			sum += c.score(x.saturation(doc, c.count))
		}
	}
	return sum
}

// cursors opens the query's terms, weakest first.
func (x *Index) cursors(query string) []cursor {
	repeats := map[string]float32{}
	for word := range split(query) {
		if t := term(word); t != "" && (len(repeats) < maxQueryTerms || repeats[t] > 0) {
			repeats[t]++
		}
	}
	total := float64(le.Uint64(x.parts[partTotals]))
	var cursors []cursor
	for _, t := range slices.Sorted(maps.Keys(repeats)) {
		postings, docs, best := x.lookUp([]byte(t))
		if docs == 0 {
			continue
		}
		idf := float32(math.Log(1 + (total-float64(docs)+0.5)/(float64(docs)+0.5)))
		c := cursor{later: postings, weight: repeats[t] * idf}
		c.bound = c.score(best)
		c.next()
		cursors = append(cursors, c)
	}
	slices.SortStableFunc(cursors, func(a, b cursor) int { return cmp.Compare(a.bound, b.bound) })
	for i := 1; i < len(cursors); i++ {
		cursors[i].bound += cursors[i-1].bound
	}
	return cursors
}

// leaders are the best hits so far, in order.
type leaders struct {
	k     int
	tie   func(a, b int) int
	hits  []Hit
	floor float64 // a sum below it cannot even be rounded to the k-th score
}

func (l *leaders) offer(h Hit) {
	at, _ := slices.BinarySearchFunc(l.hits, h, func(a, b Hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return l.tie(a.Doc, b.Doc)
	})
	if at == l.k {
		return
	}
	l.hits = slices.Insert(l.hits[:min(len(l.hits), l.k-1)], at, h)
	if len(l.hits) == l.k {
		l.floor = float64(math.Nextafter32(l.hits[l.k-1].Score, 0))
	}
}
