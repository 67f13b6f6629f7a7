package stats

import (
	"fmt"
	"math"
	"testing"
)

// The figures are those of statsmodels' multipletests(method="holm").
func TestHolm(t *testing.T) {
	got := fmt.Sprintf("%.3f", Holm([]float64{0.04, math.NaN(), 0.01, 0.03, 0.005, 0.7}))
	if want := "[0.090 NaN 0.040 0.090 0.025 0.700]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
