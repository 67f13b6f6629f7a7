package kernel

import (
	"reflect"
	"strings"
	"testing"
)

func TestSetsMatchTwins(t *testing.T) {
	b := newTestbed(19, 70)
	for _, s := range supported[:len(supported)-1] {
		for _, p := range probes {
			for n := 1; n <= 70; n++ {
				if err := b.compare(s, p, 1+n%19, n); err != nil {
					t.Errorf("%s: %v", s.name, err)
					break
				}
			}
		}
	}
}

func TestInit(t *testing.T) {
	for range 2 {
		if warnings, err := Init(); err != nil || len(warnings) > 0 {
			t.Fatalf("Init() = %q, %v", warnings, err)
		}
	}
	t.Logf("using %s", Name())
}

func TestChooseByName(t *testing.T) {
	for _, s := range supported {
		if got, warnings, err := choose(supported, strings.ToUpper(s.name)+" "); got != s || warnings != nil || err != nil {
			t.Errorf("%s: warnings %q, error %v", s.name, warnings, err)
		}
	}
	if got, _, _ := choose(supported, ""); got != supported[0] {
		t.Errorf("the default is %s", got.name)
	}
	_, _, err := choose(supported, "sse9")
	if err == nil || !strings.Contains(err.Error(), "ARLARENA_KERNELS=sse9") || !strings.HasSuffix(err.Error(), "go") {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestFaultySetGivesWay(t *testing.T) {
	faulty := *supported[0]
	faulty.name = "faulty"
	faulty.axpy = func(dst, x []float32, a float32) { axpyGo(dst[:len(dst)-1], x, a) }
	got, warnings, err := choose(append([]*set{&faulty}, supported...), "")
	if err != nil || got != supported[0] || len(warnings) != 1 || !strings.Contains(warnings[0], "axpy") {
		t.Errorf("chose %s with warnings %q and error %v", got.name, warnings, err)
	}
}

func TestEveryLoopHasAProbe(t *testing.T) {
	probed := map[string]bool{}
	for _, p := range probes {
		probed[p.name] = true
	}
	for field := range reflect.TypeFor[set]().Fields() {
		if field.Type.Kind() == reflect.Func && !probed[field.Name] {
			t.Errorf("the start-up check leaves out %s", field.Name)
		}
	}
}
