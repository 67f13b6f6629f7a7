package kernel

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

const setVariable = "ARLARENA_KERNELS"

// supported lists the sets that this processor can run, fastest first.
var supported = append(assemblySets(), &goSet)

// active is the set in use. It starts as the one that Init will try first.
var active = supported[max(named(supported, os.Getenv(setVariable)), 0)]

// Name returns the kernel set in use: "avx512", "avx2", "neon" or "go".
func Name() string { return active.name }

// Init settles the kernel set: the one named by $ARLARENA_KERNELS, or else the fastest that the processor supports. A
// set that disagrees with the plain Go loops gives way to the next, with a warning. Call Init before starting
// goroutines that use kernels. Later calls return the first result.
func Init() (warnings []string, err error) { return initOnce() }

var initOnce = sync.OnceValues(func() ([]string, error) {
	s, warnings, err := choose(supported, os.Getenv(setVariable))
	if err == nil && s != active {
		active = s
	}
	return warnings, err
})

// named returns the index of the set with this name, 0 for no name, and -1 for an unknown one.
func named(sets []*set, name string) int {
	name = strings.TrimSpace(name)
	return slices.IndexFunc(sets, func(s *set) bool { return name == "" || strings.EqualFold(s.name, name) })
}

// choose returns the first set, from the named one on, that passes the check. The last set is taken on trust.
func choose(sets []*set, name string) (chosen *set, warnings []string, err error) {
	i := named(sets, name)
	if i < 0 {
		var names []string
		for _, s := range sets {
			names = append(names, s.name)
		}
		return nil, nil, fmt.Errorf("%s=%s: no such kernel set runs on this processor; choose from %s",
			setVariable, name, strings.Join(names, ", "))
	}
	for ; i < len(sets)-1; i++ {
		fault := sets[i].check()
		if fault == nil {
			break
		}
		warnings = append(warnings, fmt.Sprintf("the %s kernels failed their start-up check (%v); using the slower %s kernels",
			sets[i].name, fault, sets[i+1].name))
	}
	return sets[i], warnings, nil
}
