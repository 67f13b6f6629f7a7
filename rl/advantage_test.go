package rl

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func nonZero(x float64) bool { return x != 0 }

func TestEqualRewardsGiveExactlyZero(t *testing.T) {
	for seed := range 300 {
		r := seeded(seed)
		d := dials(t, fmt.Sprintf(`"advantage":%q,"stats_over":%q,"norm":%q,"zeta":0,"blend_beta":0`,
			pick(r, grpo, rloo, gigpo, empg, blended), pick(r, overTurn, overEpisode), pick(r, normMean, normMeanStd)))
		d.RobustAdv = d.standardises() && r.IntN(2) == 0
		e, valid := make(Episode, 1+r.IntN(9)), r.IntN(2) == 0
		for k := range e {
			e[k] = Turn{Reward: 10 * r.NormFloat64(), Valid: valid, Anchor: fmt.Sprint(k), Entropy: r.Float64()}
		}
		if adv := advantagesOf(t, d, []Group{slices.Repeat(Group{e}, 2+r.IntN(15))}, &State{}); slices.ContainsFunc(adv, nonZero) {
			t.Errorf("seed %d: %v", seed, adv)
		}
	}
}

func TestGiGPOWithoutAnchorsIsGRPO(t *testing.T) {
	groups := randomGroups(seeded(0), 3, 4)
	turns, _ := defaults.checkTurns(groups)
	for _, turn := range turns {
		turn.Anchor = ""
	}
	want := advantagesOf(t, defaults, groups, &State{})
	for _, similarity := range []string{"0", "0.9"} {
		if got := advantagesOf(t, dials(t, `"advantage":"gigpo","similarity":`+similarity), groups, &State{}); !slices.Equal(got, want) {
			t.Errorf("similarity %s: %v, want %v", similarity, got, want)
		}
	}
}

func TestRLOOLeavesOutAnEpisodeByDefault(t *testing.T) {
	g := outcomes(10, 0, 2)
	g[1] = append(g[1], g[1][0])
	wantNear(t, "advantages", advantagesOf(t, dials(t, `"advantage":"rloo"`), []Group{g}, &State{}), 9, -6, -6, -3)
}

func TestLostEpisodesLeaveNoTrace(t *testing.T) {
	for _, advantage := range []string{grpo, rloo, gigpo, empg, gae, blended} {
		d := dials(t, `"entropy_floor":true,"advantage":"`+advantage+`"`)
		g, lone := randomGroups(seeded(0), 1, 3)[0], outcomes(7)
		want := advantagesOf(t, d, []Group{g, lone}, &State{})
		if got := advantagesOf(t, d, []Group{nil, {nil, g[0], {}, g[1], g[2]}, {{}}, lone}, &State{}); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", advantage, got, want)
		}
		var s State
		if got := advantagesOf(t, d, []Group{nil, {{}}}, &s); len(got) != 0 || s != (State{}) {
			t.Errorf("%s: an empty batch gave %v and state %+v", advantage, got, s)
		}
		if got := advantagesOf(t, d, []Group{lone}, &s); !finite(got[0]) {
			t.Errorf("%s: a batch of one token gave %v", advantage, got)
		}
	}
}

func TestAdvantagesNameABadTurn(t *testing.T) {
	for want, spoil := range map[string]func(*Turn){
		"the reward is NaN":                    func(x *Turn) { x.Reward = math.NaN() },
		"the reward is -Inf":                   func(x *Turn) { x.Reward = math.Inf(-1) },
		"the entropy is NaN":                   func(x *Turn) { x.Entropy = math.NaN() },
		"the critic gave 0 values":             func(x *Turn) { x.Values = nil },
		"the critic's value at token 0 is NaN": func(x *Turn) { x.Values[0] = math.NaN() },
	} {
		groups := randomGroups(seeded(0), 2, 3)
		spoil(&groups[1][2][0])
		var s State
		_, err := dials(t, `"advantage":"blended"`).Advantages(groups, &s)
		if err == nil || !strings.HasPrefix(err.Error(), "group 1, episode 2, turn 0: "+want) || s != (State{}) {
			t.Errorf("got %v and state %+v, want %q", err, s, want)
		}
	}
}

// plainMatches is the match count by its definition, to judge the indexed search.
func plainMatches(a, b []rune, common map[rune]bool) int {
	var i, j, n int
	for x := range a {
		for y := range b {
			k := 0
			for x+k < len(a) && y+k < len(b) && a[x+k] == b[y+k] && !common[a[x+k]] {
				k++
			}
			if k > n {
				i, j, n = x, y, k
			}
		}
	}
	for ; i > 0 && j > 0 && a[i-1] == b[j-1]; n++ {
		i, j = i-1, j-1
	}
	for i+n < len(a) && j+n < len(b) && a[i+n] == b[j+n] {
		n++
	}
	if n == 0 {
		return 0
	}
	return n + plainMatches(a[:i], b[:j], common) + plainMatches(a[i+n:], b[j+n:], common)
}

func TestSimilarityMatchesItsDefinition(t *testing.T) {
	for seed := range 100 {
		r := seeded(seed)
		letters := 2 + r.IntN(90)
		text := func() []rune {
			s := make([]rune, r.IntN(260))
			for i := range s {
				s[i] = 'à' + rune(r.IntN(1+r.IntN(letters)))
			}
			return s
		}
		b := text()
		p, common := newPattern(b), map[rune]bool{}
		for _, c := range b {
			common[c] = len(b) >= 200 && strings.Count(string(b), string(c)) > len(b)/100+1
		}
		for _, a := range [][]rune{text(), slices.Concat(b[len(b)/2:], text(), b[:len(b)/3])} {
			if got, want := p.matches(a, 0, len(b)), plainMatches(a, b, common); got != want || p.similarity(a) > p.bound(a) {
				t.Errorf("seed %d: %d matches, want %d, within a bound of %v", seed, got, want, p.bound(a))
			}
		}
		if got := p.similarity(b); got != 1 { // clustering relies on this to match a repeated anchor only once
			t.Errorf("seed %d: a text is %v like itself", seed, got)
		}
	}
}

func TestFilterWithLostEpisodes(t *testing.T) {
	round := [][]float64{{}, {1}, {0, 1}, {2, 2}}
	f := dials(t, `"filter":true,"max_rounds":2`).NewFilter(1)
	if f.Informative() != 0 || f.Add(round) || !f.Add(round) {
		t.Fatal("want two rounds")
	}
	if want := []Pick{{0, 2}, {1, 2}, {1, 0}, {1, 1}}; !reflect.DeepEqual(f.Picks(), want) || f.Informative() != 0.25 {
		t.Errorf("picks %v with %v informative, want %v with 0.25", f.Picks(), f.Informative(), want)
	}
	f = defaults.NewFilter(1)
	if want := []Pick{{0, 0}, {0, 1}, {0, 2}, {0, 3}}; !f.Add(round) || !reflect.DeepEqual(f.Picks(), want) || f.Informative() != 0.25 {
		t.Errorf("unfiltered: picks %v with %v informative", f.Picks(), f.Informative())
	}
}
