package rl

// Filter chooses an iteration's groups from rounds of rollouts. When the filter dial is off, or during the cold start,
// it takes the first round as it is.
type Filter struct {
	active    bool
	maxRounds int
	size      int // of the batch: as many groups as the first round had

	rounds, groups, informative int
	picks                       []Pick
}

// Pick names a group by its round and its place in that round, both from 0.
type Pick struct{ Round, Group int }

// NewFilter returns the filter for one iteration. Iterations count from 1.
func (d Dials) NewFilter(iteration int) *Filter {
	return &Filter{active: d.Filter && iteration > d.ColdStart, maxRounds: d.MaxRounds}
}

// Add takes a round, as the returns of each group's episodes, and reports whether the batch is complete. Until it is,
// play as many groups again, on newly drawn tasks.
func (f *Filter) Add(returns [][]float64) (done bool) {
	if f.rounds == 0 {
		f.size = len(returns)
	}
	var spare []Pick
	for g, r := range returns {
		pick, informative := Pick{f.rounds, g}, !allEqual(r)
		if informative {
			f.informative++
		}
		if informative || !f.active {
			f.picks = append(f.picks, pick)
		} else {
			spare = append(spare, pick)
		}
	}
	f.rounds++
	f.groups += len(returns)
	capped := f.rounds >= f.maxRounds
	if capped {
		f.picks = append(f.picks, spare...)
	}
	f.picks = f.picks[:min(len(f.picks), f.size)]
	return capped || len(f.picks) == f.size
}

// Picks returns the groups chosen so far, in the batch's order.
func (f *Filter) Picks() []Pick { return f.picks }

// Rounds returns how many rounds have been added.
func (f *Filter) Rounds() int { return f.rounds }

// Informative returns the share of all the groups added, chosen or not, whose returns were not all equal.
func (f *Filter) Informative() float64 { return ratio(float64(f.informative), float64(f.groups)) }
