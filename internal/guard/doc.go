// Package guard tells from a run's training metrics that it is collapsing, and what to do about it.
//
// The telling signs are in docs/training.md; that of success sets the last 5 iterations against the best 10, so it
// needs a large fall when an iteration has few tasks. The lesser signs compare an iteration with the usual, which is
// the median of the last 20 once there are 5:
//
//   - neg_low_frac is above 0.15, or above 0.05 plus five times the usual;
//   - kl_ref is above 0.5 plus three times the usual;
//   - grad_norm is above ten times the usual;
//   - entropy is above three times the usual or below a quarter of it, and over 0.01 from it.
//
// The thresholds were set on seeds 0 to 2 of the tiny Sokoban model. After an alarm the guard speaks again only after
// 20 calm iterations. With no healthy checkpoint, the run's first is used.
//
// A recovery restores the weights, the optimiser and the hooks' state. The iteration number keeps rising, so that the
// run meets new tasks, keeps its record of the collapse and ends when it was going to. The first recovery turns on
// sequence masking, rehearsal and the filter, and leaves one pass with a sixteenth as many updates, but at least 4. Each
// later one, or a first that has no updates to cut, leaves a quarter of the learning rate.
package guard
