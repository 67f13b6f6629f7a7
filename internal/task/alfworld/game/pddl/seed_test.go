package pddl

import "flag"

// The property tests draw the same cases every time; -rapid.seed=0 draws new ones.
var _ = flag.Set("rapid.seed", "1")

// The cases are tiny, and only some of them nest deeply enough to matter.
var _ = flag.Set("rapid.checks", "2000")
