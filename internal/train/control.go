package train

import (
	"arlarena/internal/rollout"
	"arlarena/internal/seed"
)

// shuffleRewards gives each episode the rewards of a random one of the round. They keep their turns, so that a
// discounted return does not tell which episodes were short; those of turns that it lacks go to its last.
func shuffleRewards(groups []rollout.Group, s seed.Seed) {
	var episodes [][]rollout.Turn
	var rewards [][]float64
	for _, g := range groups {
		for _, e := range g.Episodes {
			if len(e.Turns) == 0 {
				continue
			}
			own := make([]float64, len(e.Turns))
			for k := range e.Turns {
				own[k], e.Turns[k].Reward = e.Turns[k].Reward, 0
			}
			episodes, rewards = append(episodes, e.Turns), append(rewards, own)
		}
	}
	for i, from := range s.Rand().Perm(len(episodes)) {
		for k, reward := range rewards[from] {
			episodes[i][min(k, len(episodes[i])-1)].Reward += reward
		}
	}
}
