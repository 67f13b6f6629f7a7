package seed

import "testing"

func TestPlacesGetDistinctSeeds(t *testing.T) {
	seen := map[Seed]bool{}
	for run := range Seed(4) {
		for _, purpose := range []string{"train", "eval"} {
			for i := range 100 {
				for j := range 100 {
					seen[run.For(purpose).At(i, j)] = true
				}
			}
		}
	}
	if len(seen) != 4*2*100*100 {
		t.Errorf("80,000 places share %d seeds", len(seen))
	}
}

// Stored runs resume correctly only while the derivation stays the same. These are SplitMix64's published first outputs.
func TestDerivationIsSplitMix64(t *testing.T) {
	if a, b := Seed(0).At(0), Seed(0).At(1); a != 0xe220a8397b1dcdaf || b != 0x6e789e6aa1b965f4 {
		t.Errorf("got %x and %x", a, b)
	}
}
