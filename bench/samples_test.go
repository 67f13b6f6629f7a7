package main

import "testing"

func TestMedianAndSpread(t *testing.T) {
	for want, s := range map[string]samples{
		"2.00 ± 0%":  {0.002},
		"2.50 ±30%":  {0.004, 0.001, 0.003, 0.002},
		"10.00 ±10%": {0.009, 5, 0.010, 0.011, 0.008},
	} {
		if got := s.milliseconds(); got != want {
			t.Errorf("%v: got %q, want %q", s, got, want)
		}
	}
}
