package native

import (
	"math"
	"testing"

	"arlarena/internal/engine"
)

func TestDrawFollowsTheDistribution(t *testing.T) {
	probs := []float64{0.1, 0.4, 0.05, 0.3, 0.15, 1e-9}
	d := distribution{invTemp: 1}
	logits := make([]float32, len(probs))
	for i, p := range probs {
		logits[i] = float32(math.Log(p))
	}
	d.fill(logits)
	for name, c := range map[string]struct {
		request engine.Request
		want    []float64
	}{
		"whole":          {engine.Request{Temperature: 1}, probs},
		"greedy":         {engine.Request{}, []float64{0, 1, 0, 0, 0, 0}},
		"top-k":          {engine.Request{Temperature: 1, TopK: 2}, []float64{0, 4. / 7, 0, 3. / 7, 0, 0}},
		"top-k past all": {engine.Request{Temperature: 1, TopK: 50}, probs},
		"top-p":          {engine.Request{Temperature: 1, TopP: 0.8}, []float64{0, 8. / 17, 0, 6. / 17, 3. / 17, 0}},
		// Top-p counts within the top-k: 0.7 of 0.85 is already past 0.8.
		"both": {engine.Request{Temperature: 1, TopK: 3, TopP: 0.8}, []float64{0, 4. / 7, 0, 3. / 7, 0, 0}},
	} {
		const n = 10000
		got := make([]float64, len(probs))
		for i := range n {
			token, logprob := d.draw(&c.request, (float64(i)+0.5)/n)
			got[token] += 1.0 / n
			if math.Abs(float64(logprob)-math.Log(probs[token])) > 1e-5 {
				t.Fatalf("%s: token %d has log-probability %g", name, token, logprob)
			}
		}
		for token := range got {
			if math.Abs(got[token]-c.want[token]) > 2.0/n {
				t.Errorf("%s: shares %.4f, want %.4f", name, got, c.want)
				break
			}
		}
	}
}
