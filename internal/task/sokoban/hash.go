package sokoban

// mix is the SplitMix64 hash. The searches name a position by the XOR of the mixes of its parts, which one move
// updates in constant time; at 64 bits, two of a million positions collide about once in 30 million searches.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// part is the hash of one thing standing on one cell.
func part(what cell, i int) uint64 { return mix(uint64(i)<<8 | uint64(what)) }

// hashSet is a set of hashes. Most searches are tiny and there are very many, so a built-in map would take most of
// their time.
type hashSet struct {
	slots []uint64 // open addressing; 0 is empty
	size  int
}

func (s *hashSet) reset() {
	const initial = 256
	if s.slots == nil {
		s.slots = make([]uint64, initial)
	}
	s.slots, s.size = s.slots[:initial], 0
	clear(s.slots)
}

// slot returns where a hash is, or where it would go.
func (s *hashSet) slot(hash uint64) *uint64 {
	mask := uint64(len(s.slots) - 1)
	for i := hash; ; i++ {
		if slot := &s.slots[i&mask]; *slot == hash || *slot == 0 {
			return slot
		}
	}
}

func (s *hashSet) has(hash uint64) bool { return *s.slot(hash) != 0 }

// add reports whether the hash is new.
func (s *hashSet) add(hash uint64) bool {
	slot := s.slot(hash)
	if *slot != 0 {
		return false
	}
	*slot = hash
	if s.size++; 2*s.size > len(s.slots) {
		old := s.slots
		s.slots = make([]uint64, 4*len(old))
		for _, h := range old {
			if h != 0 {
				*s.slot(h) = h
			}
		}
	}
	return true
}
