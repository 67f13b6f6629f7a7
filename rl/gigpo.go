package rl

import "slices"

// stepEstimator computes GiGPO's step term a group at a time, reusing its buffers.
type stepEstimator struct {
	byAnchor map[string]int
	founders []*pattern // each cluster's first anchor, when clustering by similarity
	members  [][]int    // the turns of each cluster, numbered through the group
	returns  []float64
	adv      []float64
	pool     []float64
}

// advantages compares each turn's step return with those of the turns taken from the same state. The result is valid
// until the next call.
func (s *stepEstimator) advantages(d *Dials, g Group) []float64 {
	n := g.turns()
	s.returns = slices.Grow(s.returns[:0], n)[:n]
	s.adv = slices.Grow(s.adv[:0], n)[:n]
	clear(s.adv)
	d.stepReturns(s.returns, g)
	s.cluster(g, d.Similarity)
	for _, turns := range s.members {
		if len(turns) < 2 {
			continue
		}
		s.pool = s.pool[:0]
		for _, i := range turns {
			s.pool = append(s.pool, s.returns[i])
		}
		d.compare(s.pool)
		for j, i := range turns {
			s.adv[i] = s.pool[j]
		}
	}
	return s.adv
}

// cluster fills members, in order of first appearance. A turn with no anchor joins no cluster.
func (s *stepEstimator) cluster(g Group, threshold float64) {
	if s.byAnchor == nil {
		s.byAnchor = map[string]int{}
	}
	clear(s.byAnchor)
	s.founders, s.members = s.founders[:0], s.members[:0]
	i := 0
	for _, e := range g {
		for k := range e {
			if anchor := e[k].Anchor; anchor != "" {
				// A repeated anchor lands where it did before under either rule, so it is matched only once.
				c, seen := s.byAnchor[anchor]
				if !seen {
					c = s.place(anchor, threshold)
					s.byAnchor[anchor] = c
				}
				s.members[c] = append(s.members[c], i)
			}
			i++
		}
	}
}

// place returns the first cluster whose founder is like a new anchor, or starts one.
func (s *stepEstimator) place(anchor string, threshold float64) int {
	if threshold > 0 {
		text := []rune(anchor)
		for c, p := range s.founders {
			if p.bound(text) >= threshold && p.similarity(text) >= threshold {
				return c
			}
		}
		s.founders = append(s.founders, newPattern(text))
	}
	c := len(s.members)
	s.members = slices.Grow(s.members, 1)[:c+1]
	s.members[c] = s.members[c][:0]
	return c
}
