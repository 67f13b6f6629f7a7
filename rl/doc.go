// Package rl is the mathematics of policy optimisation for multi-turn agents, after ARLArena (arXiv 2602.21534): plain
// float64 functions with no I/O and no knowledge of models. The same inputs always give the same bits.
//
// A method is a set of [Dials]. One iteration of training uses them in this order:
//
//  1. A [Filter] is shown rounds of rollouts until it has chosen the batch's groups.
//  2. [Dials.Advantages] gives each turn of the batch its [Credit].
//  3. For each mini-batch, an [Objective] turns the model's [Scores] into their gradients, one sequence at a time, and
//     [State.MaxNorm] and [State.ObserveNorm] go either side of the optimiser step.
//  4. [Diagnostics] pools the objectives into the iteration's metrics.
//
// A sequence is the reply of one turn, never a whole episode. The formulas are in docs/methods.md.
package rl
