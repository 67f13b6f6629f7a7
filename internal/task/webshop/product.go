package webshop

import (
	"encoding/binary"
	"strings"
)

// product is an entry of the product file, with what the other files say about it.
type product struct {
	asin, name, description string
	bullets                 []string
	priceLabel              string
	options                 []option // in file order
	category, query, path   string

	attributes []string
	nouns      []string
	synthetic  []instruction // none or one
	human      []instruction
}

type option struct {
	name   string
	values []string
}

// instruction is a goal before its price cap and, if it is synthetic, its options are added.
type instruction struct {
	text       string
	attributes []string
	options    []string
}

// indexedText is what a search sees of a product.
func (p *product) indexedText() string {
	parts := []string{p.name, p.description}
	parts = append(parts, p.bullets[:min(1, len(p.bullets))]...)
	for i, o := range p.options {
		parts = append(parts, o.name+": "+strings.Join(o.values, ", "))
		if i+1 < len(p.options) {
			parts[len(parts)-1] += ", and"
		}
	}
	return lower(strings.Join(parts, " "))
}

// recordVersion changes with the fields of a product or of the summary, or with how they are derived.
const recordVersion = 1

func (p *product) encode(buffer []byte) []byte {
	c := codec{out: buffer[:0]}
	p.transfer(&c)
	return c.out
}

// decodeProduct takes only what encode gave; the index's checksum vouches for that.
func decodeProduct(record []byte) *product {
	p := &product{}
	p.transfer(&codec{reading: true, in: string(record)})
	return p
}

func (p *product) transfer(c *codec) {
	for _, s := range [...]*string{&p.asin, &p.name, &p.description, &p.priceLabel, &p.category, &p.query, &p.path} {
		c.text(s)
	}
	c.texts(&p.bullets)
	c.texts(&p.attributes)
	c.texts(&p.nouns)
	for i := range sized(c, &p.options) {
		c.text(&p.options[i].name)
		c.texts(&p.options[i].values)
	}
	for _, list := range [...]*[]instruction{&p.synthetic, &p.human} {
		for i := range sized(c, list) {
			c.text(&(*list)[i].text)
			c.texts(&(*list)[i].attributes)
			c.texts(&(*list)[i].options)
		}
	}
}

// codec writes or reads texts, each after its length, so that one list of fields serves both ways. A page decodes ten
// products, which with JSON would take longer than the search.
type codec struct {
	reading bool
	in      string
	out     []byte
}

func (c *codec) length(n int) int {
	if !c.reading {
		c.out = binary.AppendUvarint(c.out, uint64(n))
		return n
	}
	read, size := binary.Uvarint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen32)]))
	c.in = c.in[size:]
	return int(read)
}

func (c *codec) text(s *string) {
	if n := c.length(len(*s)); c.reading {
		*s, c.in = c.in[:n], c.in[n:]
	} else {
		c.out = append(c.out, *s...)
	}
}

func (c *codec) texts(list *[]string) {
	for i := range sized(c, list) {
		c.text(&(*list)[i])
	}
}

// sized transfers the length of a list, and returns it.
func sized[T any](c *codec, list *[]T) int {
	n := c.length(len(*list))
	if c.reading && n > 0 {
		*list = make([]T, n)
	}
	return n
}
