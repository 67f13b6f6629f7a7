package seed

import (
	"slices"
	"testing"
)

// The values are those of random.seed(7) and numpy.random.seed(7), past the first renewal of the state.
func TestTwisterMatchesPythonAndNumPy(t *testing.T) {
	var streams [4]Twister
	var numpy Twister
	FourPythons(&streams, 5)
	numpy.SeedNumPy(7)
	python := &streams[2]
	var sums [2]int
	for range 1000 {
		sums[0] += python.Below(1000)
		sums[1] += numpy.BelowNumPy(1000)
	}
	if got := python.Float(); sums != [2]int{485863, 506979} || got != 0.7671697595603977 {
		t.Errorf("got %v and %v", sums, got)
	}
}

func TestShuffleMatchesPython(t *testing.T) {
	got := []int{0, 1, 2, 3, 4, 5, 6, 7}
	if Shuffle(Python(233), got); !slices.Equal(got, []int{6, 7, 0, 5, 3, 1, 4, 2}) {
		t.Errorf("got %v", got)
	}
}
