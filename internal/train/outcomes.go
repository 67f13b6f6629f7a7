package train

import (
	"arlarena/internal/rollout"
	"arlarena/internal/rundir"
)

func outcomeOf(g rollout.Group) rundir.Outcome {
	var t rollout.Tally
	t.Add(g)
	return rundir.Outcome{Task: g.Task.ID, Episodes: t.Episodes, Successes: t.Successes, Score: t.Score / float64(max(t.Episodes, 1))}
}

// passAt estimates pass@k without bias, for the powers of two up to samples and for samples itself. A task that lost
// episodes to its tooling counts only where it still has k.
func passAt(outcomes []rundir.Outcome, samples int) map[int]float64 {
	if samples < 2 {
		return nil
	}
	chances := map[int]float64{}
	for power := 1; power < 2*samples; power *= 2 {
		k, sum, tasks := min(power, samples), 0.0, 0
		for _, o := range outcomes {
			if o.Episodes < k {
				continue
			}
			none := 1.0 // C(n-c, k) / C(n, k)
			for i := range k {
				none *= float64(max(o.Episodes-o.Successes-i, 0)) / float64(o.Episodes-i)
			}
			sum, tasks = sum+1-none, tasks+1
		}
		if tasks > 0 {
			chances[k] = sum / float64(tasks)
		}
	}
	return chances
}
