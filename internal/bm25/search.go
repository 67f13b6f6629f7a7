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

// Hit is a document that has a term of the query.
type Hit struct {
	Doc   int
	Score float32
}

// Search returns the k best documents, best first. Of those with equal scores, the earliest comes first.
func (x *Index) Search(query string, k int) []Hit { return x.SearchFunc(query, k, cmp.Compare[int]) }

// SearchFunc is [Index.Search] with ties in the order of the caller's comparison of document numbers.
//
// The result is exact. A cheap upper bound is summed for every document, and only those whose bound reaches the k-th
// score so far are scored. Skipping by each term's highest score, as Lucene does, passes over little in a long query.
func (x *Index) SearchFunc(query string, k int, tie func(a, b int) int) []Hit {
	if k <= 0 {
		return nil
	}
	terms, unit := x.parse(query)
	best := leaders{k: k, tie: tie}
	needed := uint64(1)
	for start := x.nextWindow(terms, 0); int(start) < x.Len(); start = x.nextWindow(terms, start+window) {
		var sums bounds
		for i := range terms {
			x.addBounds(&sums, &terms[i], start)
		}
		for i, four := range &sums {
			for high := (four + (1<<15-needed)*eachLane) & (1 << 15 * eachLane); high != 0; high &= high - 1 {
				doc := start + uint32(4*i+bits.TrailingZeros64(high)/16)
				best.offer(Hit{int(doc), x.score(terms, doc)})
				needed = max(1, uint64(0.999*best.floor/unit)) // the margin is for rounding in the scores
			}
		}
	}
	return best.hits
}

// nextWindow returns the start of the next window in which a term may occur.
func (x *Index) nextWindow(terms []queryTerm, from uint32) uint32 {
	start := uint32(x.Len())
	for i := range terms {
		if terms[i].levels != nil {
			return from
		}
		start = min(start, terms[i].ahead.doc)
	}
	return start
}

// score follows Lucene's arrangement of weight × tf/(tf + k1(…)), and its precision, so that the same documents tie.
func (x *Index) score(terms []queryTerm, doc uint32) float32 {
	sum := 0.0
	for i := range terms {
		t := &terms[i]
		if t.levels != nil && levelAt(t.levels, doc) == 0 {
			continue
		}
		if t.exact.seek(doc); t.exact.doc == doc {
			sum += float64(t.weight - t.weight/(1+x.saturation(doc, t.exact.count)))
		}
	}
	return float32(sum)
}

// queryTerm is a term of a query that the index has.
type queryTerm struct {
	weight float32
	coarse uint64 // the weight, rounded up to a whole number
	levels []byte // nil for a rare term
	ahead  cursor // for the bounds of a rare term
	exact  cursor
}

// parse also returns the score that 1 stands for in a bound.
func (x *Index) parse(query string) (terms []queryTerm, unit float64) {
	repeats := map[string]float32{}
	for word := range split(query) {
		if t := term(word); t != "" && (len(repeats) < maxQueryTerms || repeats[t] > 0) {
			repeats[t]++
		}
	}
	total, weights := float64(le.Uint64(x.parts[partTotals])), 0.0
	for _, t := range slices.Sorted(maps.Keys(repeats)) {
		if postings, docs, levels := x.lookUp([]byte(t)); docs > 0 {
			weight := repeats[t] * float32(math.Log(1+(total-float64(docs)+0.5)/(float64(docs)+0.5)))
			c := newCursor(postings)
			terms, weights = append(terms, queryTerm{weight: weight, levels: levels, ahead: c, exact: c}), weights+float64(weight)
		}
	}
	// Even if every weight is rounded up, a sum of bounds stays within 15 bits.
	step := weights / ((1<<15-1)/topLevel - maxQueryTerms)
	for i := range terms {
		terms[i].coarse = uint64(math.Ceil(float64(terms[i].weight) / step))
	}
	return terms, step / topLevel
}

// leaders are the best hits so far, in order.
type leaders struct {
	k     int
	tie   func(a, b int) int
	hits  []Hit
	floor float64 // the k-th score, once there are k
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
		l.floor = float64(l.hits[l.k-1].Score)
	}
}
