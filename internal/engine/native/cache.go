package native

import "slices"

// cache is the sampler's prefix tree: the keys and values of every token computed with the current weights, for as long
// as there is room, and the most recent next-token distributions. A hit gives the same bits as computing again.
type cache struct {
	kv       []rows // by layer; see pageSlots
	parts    int    // of a token in a layer: the key of each head, and then their values
	nodes    []node // by slot; slot 0 is the root, and holds no token
	free     []int32
	capacity int
	// The ends of the newest finished replies, oldest first. A chat comes back to its own once its environment has answered.
	resting []int32

	// A ring. With a small vocabulary it holds every state of a rollout, so that a revisited one costs nothing.
	dists    []distribution
	nextDist int
}

type node struct {
	token          int32
	child, sibling int32 // 0 for none
	dist           int32 // where its distribution was put; the ring may have moved on
	step           int32 // the sampler step that last computed it
	parent         int32
	live           bool // used while sweeping
}

const (
	distributionBytes = 64 << 20
	// maxDraws is the most distributions that one step computes, and so the least that the ring holds.
	maxDraws    = 192
	mostResting = 1024
)

// Keys and values are kept in pages of this many slots, and within a page part by part. Attention reads one part of every
// token on a path, and memory delivers long runs much faster than scattered pieces.
const pageSlots = 64

func newCache(a *arch, capacity int) *cache {
	c := &cache{
		kv:       make([]rows, a.Layers),
		parts:    2 * a.KVHeads,
		capacity: capacity,
		dists:    make([]distribution, max(maxDraws, distributionBytes/(8*a.Vocab))),
	}
	for l := range c.kv {
		c.kv[l].width = a.HeadDim
	}
	c.clear()
	return c
}

// clear forgets everything, as new weights require.
func (c *cache) clear() {
	c.nodes, c.free, c.resting, c.nextDist = append(c.nodes[:0], node{}), c.free[:0], c.resting[:0], 0
}

// large says that the tokens in the cache take so much memory that it is worth giving back between rollouts.
func (c *cache) large() bool { return 4*len(c.nodes)*len(c.kv)*c.parts*c.kv[0].width > 256<<20 }

// reserve makes sure that a path of n tokens can fit, whatever the configured size.
func (c *cache) reserve(n int) {
	if c.capacity <= n {
		c.capacity = n + 1 + n/4
	}
	for l := range c.kv {
		// Untouched pages cost nothing, so the whole capacity is allocated at once.
		kv := &c.kv[l]
		if size := roundUp(c.capacity, pageSlots) * c.parts * kv.width; len(kv.data) < size {
			grown := floats(size)
			copy(grown, kv.data)
			kv.data = grown
		}
	}
}

// appendRows appends the row in kv of each slot's first part. Its other parts follow, pageSlots rows apart.
func (c *cache) appendRows(dst, slots []int32) []int32 {
	skip := int32(c.parts - 1)
	for _, slot := range slots {
		dst = append(dst, slot+slot&^(pageSlots-1)*skip)
	}
	return dst
}

// part returns one part of every token in layer l, at the rows that appendRows gives.
func (c *cache) part(l, i int) []float32 { return c.kv[l].data[i*pageSlots*c.kv[l].width:] }

// store keeps a token's parts in layer l, at a row that appendRows gave.
func (c *cache) store(l int, row int32, parts []float32) {
	kv := c.kv[l]
	for i := range c.parts {
		copy(kv.row(int(row)+i*pageSlots), parts[i*kv.width:])
	}
}

func (c *cache) spare() int { return c.capacity - len(c.nodes) + len(c.free) }

// find returns the child of parent that holds token, or 0.
func (c *cache) find(parent, token int32) int32 {
	at := c.nodes[parent].child
	for at != 0 && c.nodes[at].token != token {
		at = c.nodes[at].sibling
	}
	return at
}

// add takes a spare slot for a new child of parent.
func (c *cache) add(parent, token, step int32) int32 {
	slot := int32(len(c.nodes))
	if last := len(c.free) - 1; last >= 0 {
		slot, c.free = c.free[last], c.free[:last]
	} else {
		c.nodes = append(c.nodes, node{})
	}
	c.nodes[slot] = node{token: token, parent: parent, sibling: c.nodes[parent].child, dist: -1, step: step}
	c.nodes[parent].child = slot
	return slot
}

// rest notes where a reply has ended.
func (c *cache) rest(tip int32) {
	if len(c.resting) == 2*mostResting {
		c.resting = slices.Delete(c.resting, 0, mostResting)
	}
	c.resting = append(c.resting, tip)
}

// sweep frees every node that is not on the path of one of the jobs, or of the newest resting replies that leave room spare.
func (c *cache) sweep(jobs []*job, room int) {
	for i := range c.nodes {
		c.nodes[i].child, c.nodes[i].live = 0, false
	}
	spare := c.capacity - 1
	for _, j := range jobs {
		spare -= c.revive(j.tip())
	}
	first := len(c.resting)
	for ; first > 0 && spare-c.dead(c.resting[first-1]) >= room; first-- {
		spare -= c.revive(c.resting[first-1])
	}
	c.resting, c.free = slices.Delete(c.resting, 0, first), c.free[:0]
	for slot := len(c.nodes) - 1; slot > 0; slot-- {
		if !c.nodes[slot].live {
			c.free = append(c.free, int32(slot))
		}
	}
}

// dead counts the nodes on the way to a slot that are not live.
func (c *cache) dead(slot int32) (n int) {
	for ; slot != 0 && !c.nodes[slot].live; slot = c.nodes[slot].parent {
		n++
	}
	return n
}

// revive makes them live, and returns their count.
func (c *cache) revive(slot int32) (n int) {
	for ; slot != 0 && !c.nodes[slot].live; slot = c.nodes[slot].parent {
		at, parent := &c.nodes[slot], &c.nodes[c.nodes[slot].parent]
		at.live, at.sibling, parent.child = true, parent.child, slot
		n++
	}
	return n
}

// distribution returns what follows a node at a temperature, or nil if that is not known.
func (c *cache) distribution(slot int32, invTemp float32) *distribution {
	if at := c.nodes[slot].dist; at >= 0 && c.dists[at].slot == slot && c.dists[at].invTemp == invTemp {
		return &c.dists[at]
	}
	return nil
}

// claim gives a node the oldest distribution of the ring, to be filled.
func (c *cache) claim(slot int32, invTemp float32) *distribution {
	d := &c.dists[c.nextDist]
	d.slot, d.invTemp, c.nodes[slot].dist = slot, invTemp, int32(c.nextDist)
	c.nextDist = (c.nextDist + 1) % len(c.dists)
	return d
}
