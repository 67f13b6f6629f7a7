package rl_test

import (
	"fmt"
	"log"

	"arlarena/rl"
)

// One SAMPO update on a group of two episodes, of which the first won.
func Example() {
	dials, _ := rl.Method("sampo")
	var state rl.State

	group := rl.Group{
		{{Reward: 10, Valid: true, Anchor: "hall", Tokens: 2}},
		{{Reward: 0, Valid: true, Anchor: "hall", Tokens: 2}},
	}
	credits, err := dials.Advantages([]rl.Group{group}, &state)
	if err != nil {
		log.Fatal(err)
	}

	samples := []rl.Sample{
		{Credit: credits[0], Old: []float64{-1, -2}},
		{Credit: credits[1], Old: []float64{-1, -1}},
	}
	objective, err := dials.Objective(samples, 512, state)
	if err != nil {
		log.Fatal(err)
	}
	// Earlier updates have already made the losing reply less likely, so it is clipped.
	for i, logprobs := range [][]float64{{-1, -2}, {-1.1, -1}} {
		grad := objective.Gradient(i, rl.Scores{Logprobs: logprobs, Entropies: []float64{0.5, 0.5}})
		fmt.Printf("advantage %+.3f, gradient %.3f\n", credits[i].Advantage, grad.Logprobs)
	}

	var diagnostics rl.Diagnostics
	diagnostics.Add(objective)
	fmt.Println("seq_clip_frac", diagnostics.Metrics()["seq_clip_frac"])
	// Output:
	// advantage +1.414, gradient [-0.354 -0.354]
	// advantage -1.414, gradient [0.000 0.000]
	// seq_clip_frac 0.5
}
