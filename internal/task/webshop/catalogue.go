package webshop

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"arlarena/internal/bm25"
)

const (
	maxResults = 50
	maxOptions = 100
	maxGoals   = 30_000_000 // the full set's rate of 7 a product gives about 8 million
)

// catalogue is the products. They live in the index, and are decoded when a page or a score needs them.
type catalogue struct {
	summary
	index   *bm25.Index
	colours []string
}

// summary is what opening needs to know of every product. Its fields are exported for gob.
type summary struct {
	Digest           []byte
	ASINs            []string
	Prices           [][]float64
	Query, Category  []int32 // numbers from Labels
	Labels           map[string]int32
	Synthetic, Human goalList
}

// goalList is the goals in file order.
type goalList struct {
	Families []family
	Texts    []uint64 // a hash of each goal's text, without the price cap
}

// family is the consecutive goals that come from one instruction, and share a price cap.
type family struct{ Product, Instruction, Goals, Options int32 }

// stocker fills an index with products.
type stocker struct {
	summary
	index  *bm25.Builder
	digest hash.Hash
	record []byte
}

func newStocker(index *bm25.Builder) *stocker {
	return &stocker{summary: summary{Labels: map[string]int32{}}, index: index, digest: sha256.New()}
}

func (s *stocker) add(p *product, prices []float64) error {
	doc := int32(len(s.ASINs))
	for range p.synthetic {
		n := p.combinations()
		if n > maxGoals-len(s.Synthetic.Texts) {
			return fmt.Errorf("its options combine to more than the limit of %d goals in all", maxGoals)
		}
		s.Synthetic.Families = append(s.Synthetic.Families, family{doc, 0, int32(n), int32(len(p.options))})
		for i := range n {
			s.Synthetic.Texts = append(s.Synthetic.Texts, hashText(p.syntheticGoal(i).text))
		}
	}
	for i, h := range p.human {
		s.Human.Families = append(s.Human.Families, family{doc, int32(i), 1, int32(len(h.options))})
		s.Human.Texts = append(s.Human.Texts, hashText(h.text))
	}
	s.ASINs, s.Prices = append(s.ASINs, p.asin), append(s.Prices, prices)
	s.Query, s.Category = append(s.Query, s.label(p.query)), append(s.Category, s.label(p.category))
	s.record = p.encode(s.record)
	s.digest.Write(s.record)
	return s.index.Add(p.indexedText(), s.record)
}

func hashText(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// label numbers a text, from 1.
func (s *stocker) label(text string) int32 {
	if s.Labels[text] == 0 {
		s.Labels[text] = int32(len(s.Labels) + 1)
	}
	return s.Labels[text]
}

func (s *stocker) finish() error {
	s.Digest = s.digest.Sum(nil)
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(s.summary)
	s.index.SetSummary(encoded.Bytes())
	return err
}

func newCatalogue(index *bm25.Index, colours []string) (*catalogue, error) {
	c := &catalogue{index: index, colours: colours}
	if err := gob.NewDecoder(bytes.NewReader(index.Summary())).Decode(&c.summary); err != nil {
		index.Close()
		return nil, fmt.Errorf("reading the catalogue's index: %w", err)
	}
	return c, nil
}

func (c *catalogue) Close() error { return c.index.Close() }

func (c *catalogue) product(doc int32) (*product, error) {
	record, err := c.index.Record(int(doc))
	if err != nil {
		return nil, err
	}
	return decodeProduct(record), nil
}

// search returns the products for a lower-case query. Only <r> asks for chance.
func (c *catalogue) search(query string, chance func() *rand.Rand) []int32 {
	var found []int32
	switch first, rest, _ := strings.Cut(query, " "); first {
	case "<q>":
		return labelled(c.Query, c.Labels[trim(rest)])
	case "<c>":
		second, _, _ := strings.Cut(rest, " ")
		return labelled(c.Category, c.Labels[trim(second)])
	case "<a>":
		return nil
	case "<r>":
		for rng := chance(); len(found) < min(maxResults, len(c.ASINs)); {
			if doc := rng.Int32N(int32(len(c.ASINs))); !slices.Contains(found, doc) {
				found = append(found, doc)
			}
		}
		return found
	}
	for _, hit := range c.rank(query) {
		found = append(found, int32(hit.Doc))
	}
	return found
}

func (c *catalogue) rank(query string) []bm25.Hit {
	return c.index.SearchFunc(query, maxResults, func(a, b int) int { return strings.Compare(c.ASINs[a], c.ASINs[b]) })
}

func labelled(labels []int32, want int32) (found []int32) {
	for doc, label := range labels {
		if label == want {
			found = append(found, int32(doc))
		}
	}
	return found
}
