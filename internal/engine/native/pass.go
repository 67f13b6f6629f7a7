package native

// pass lists the tokens of one forward pass, a row each. They are nodes of a prefix tree: each attends to its
// ancestors, which are other rows of the pass or, in sampling, entries of the cache.
type pass struct {
	tokens []int32
	pos    []int32
	slots  []int32 // where each row's key and value are kept: a row of the pass, or of the cache
	blocks []block
	wanted []int32 // the rows that predict a token; only they go through the end of the last layer
	depth  int     // the longest path
}

// block is a few consecutive rows, each the parent of the next, whose attention is computed together.
type block struct {
	row, n int
	path   []int32 // slots from the root to the block's last row
	wanted bool    // some row of it is
}

func (p *pass) reset() {
	*p = pass{tokens: p.tokens[:0], pos: p.pos[:0], slots: p.slots[:0], blocks: p.blocks[:0], wanted: p.wanted[:0]}
}

// addChain appends rows for tokens, which are the last nodes of path, in blocks of at most blockLen.
func (p *pass) addChain(tokens, path []int32, blockLen int) {
	first := len(path) - len(tokens)
	for i := 0; i < len(tokens); i += blockLen {
		n := min(blockLen, len(tokens)-i)
		p.blocks = append(p.blocks, block{row: len(p.tokens) + i, n: n, path: path[:first+i+n]})
	}
	for i := range tokens {
		p.pos = append(p.pos, int32(first+i))
	}
	p.tokens = append(p.tokens, tokens...)
	p.slots = append(p.slots, path[first:]...)
	p.depth = max(p.depth, len(path))
}

// markWanted flags the blocks that hold a wanted row. The wanted rows must be in order.
func (p *pass) markWanted() {
	b := 0
	for _, row := range p.wanted {
		for p.blocks[b].row+p.blocks[b].n <= int(row) {
			b++
		}
		p.blocks[b].wanted = true
	}
}
