package method

import (
	"context"
	"slices"

	"arlarena/rl"
)

// trail maps the moves of a task's episodes, credits a turn for bringing a win nearer, and comes back to tasks that are half
// won. Where the map knows no win or cannot be trusted, a group gets GRPO's advantages. docs/trail.md has the evidence.
type trail struct {
	Graph   bool `yaml:"trail_graph" doc:"trail: credit each turn from the map; false leaves GRPO's advantages"`
	Replays int  `yaml:"trail_replays" in:"[0,100]" doc:"trail: how many more times a task that is half won is played, with its map; 0 is off"`
	Circles bool `yaml:"trail_circles" doc:"trail: end a training episode when it comes back to a state for the second time"`

	Pool  []trailMap `json:"trail_pool"` // the oldest first
	Trust trust      `json:"trail_trust"`
}

func init() { rl.Register("trail", trail{Graph: true, Replays: 2, Circles: true}) }

func (*trail) Needs() rl.Needs { return rl.Needs{Peers: true} }

// trust counts, with a fading memory, the groups in which some move was seen twice, and those in which one went elsewhere.
// Where many did, the other maps are likely to be wrong as well.
type trust struct{ Tried, Tangled float64 }

func (t trust) tangled() float64 { return t.Tangled / max(t.Tried, 1) }
func (t trust) sound() bool      { return t.tangled() <= 0.25 }

func (t *trust) add(tangled bool) {
	const memory = 0.99
	if t.Tried, t.Tangled = memory*t.Tried+1, memory*t.Tangled; tangled {
		t.Tangled++
	}
}

// Choose fills up to half of the round from the pool.
func (h *trail) Choose(b *rl.Batch, r *rl.Round) {
	// One batch in ten is played out, or a task that is won by doing one thing many times would never show it.
	if h.Circles && h.Trust.sound() && b.Iteration%10 != 1 {
		r.Enough = circling
	}
	r.Tasks = slices.Clone(r.Tasks)
	taken := make([]bool, len(r.Tasks))
	for i, left := 0, len(r.Tasks)/2; i < len(h.Pool) && left > 0; i++ {
		m := &h.Pool[i]
		for at, task := range r.Tasks {
			if m.Due == 0 && !taken[at] && task.Part == m.Task.Part { // a mix keeps its shares
				r.Tasks[at], taken[at], m.Due, left = m.Task, true, b.Iteration, left-1
			}
		}
	}
}

func (h *trail) Credit(_ context.Context, b *rl.Batch) error {
	mapped := 0.0
	for _, g := range b.Groups {
		m := trailMap{Task: g.Task}
		if i := slices.IndexFunc(h.Pool, func(m trailMap) bool { return m.Task.ID == g.Task.ID }); i >= 0 {
			m = h.Pool[i]
			m.Due, h.Pool = 0, slices.Delete(h.Pool, i, i+1)
		}
		trails, repeated, strayed := m.add(g)
		if repeated > 0 {
			h.Trust.add(strayed > 0)
		}
		if distance := m.distances(); h.Graph && len(distance) > 1 && !m.Tangled && h.Trust.sound() && shortestIsBest(g) {
			followMap(g, trails, distance)
			mapped++
		} else {
			compareWhole(b, g)
		}
		for _, t := range g.Turns() {
			if t.Penalty > 0 {
				t.Advantage = -1
			}
		}
		if m.Plays <= h.Replays && slices.ContainsFunc(g.Episodes, won) && slices.ContainsFunc(g.Episodes, func(e rl.Episode) bool { return !won(e) }) {
			h.Pool = append(h.Pool, m)
		}
	}
	h.trim(b.Iteration, 4*len(b.Groups))
	b.Metrics["trail_mapped"], b.Metrics["trail_tangled"] = mapped/float64(len(b.Groups)), h.Trust.tangled()
	return nil
}

// trim drops the maps that a filter has kept from coming back, and then the oldest of those that are not being played.
func (h *trail) trim(iteration, room int) {
	h.Pool = slices.DeleteFunc(h.Pool, func(m trailMap) bool { return m.Due != 0 && m.Due <= iteration })
	extra := len(h.Pool) - room
	h.Pool = slices.DeleteFunc(h.Pool, func(m trailMap) bool {
		if m.Due == 0 {
			extra--
		}
		return m.Due == 0 && extra >= 0
	})
}

// shortestIsBest reports whether the rewards agree with the map: no win is paid less than a loss, or than a win as long.
func shortestIsBest(g rl.Group) bool {
	for _, win := range g.Episodes {
		for _, other := range g.Episodes {
			if win.Success && (!other.Success || len(other.Turns) >= len(win.Turns)) && other.Return() > win.Return()+spreadEpsilon {
				return false
			}
		}
	}
	return true
}

func followMap(g rl.Group, trails [][]move, distance map[node]int) {
	for i, trail := range trails {
		for k, s := range trail {
			t := &g.Episodes[i].Turns[k]
			from, known := distance[s.From]
			to, leads := distance[s.To]
			switch {
			case known && leads && to < from:
				t.Advantage = 1
				note(t, worthRehearsing, 1)
			case g.Episodes[i].Success && s.To != s.From:
				// A winner's detour may have found something out. Blaming it would teach the policy to guess.
			case known:
				t.Advantage = -1
			}
		}
	}
}

func won(e rl.Episode) bool { return e.Success }

// compareWhole is GRPO. An episode that was stopped lacks its later rewards, so it counts only beside a win, which it has missed.
func compareWhole(b *rl.Batch, g rl.Group) {
	whole := g
	if !slices.ContainsFunc(g.Episodes, won) {
		whole.Episodes = slices.DeleteFunc(slices.Clone(g.Episodes), func(e rl.Episode) bool { return e.Stopped })
	}
	if len(whole.Episodes) > 1 {
		compareEpisodes(b, whole, plainGRPO.standardise)
	}
}
