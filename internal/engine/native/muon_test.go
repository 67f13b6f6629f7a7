package native

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
)

// The steps themselves are held to PyTorch's in the torch engine's tests.
func TestMuonKeepsTheSingularVectorsAndEvensOutTheValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{7, 40}, {33, 18}, {64, 128}, {1, 5}} {
		out, in := shape[0], shape[1]
		u, values := muon{step: make([]float32, out*in)}, make([]float64, out*in)
		for i := range values {
			u.step[i] = float32(rng.NormFloat64())
			values[i] = float64(u.step[i])
		}
		var svd mat.SVD
		var left, right, want mat.Dense
		svd.Factorize(mat.NewDense(out, in, values), mat.SVDThin)
		singular := svd.Values(nil)
		for i := range singular {
			s := singular[i] / mat.Norm(mat.NewDense(out, in, values), 2)
			for range 5 {
				s = 3.4445*s - 4.775*s*s*s + 2.0315*s*s*s*s*s
			}
			singular[i] = s
		}
		svd.UTo(&left)
		svd.VTo(&right)
		want.Product(&left, mat.NewDiagDense(len(singular), singular), right.T())
		u.orthogonalise(nil, out, in)
		for i, got := range u.step {
			if w := want.At(i/in, i%in); !(math.Abs(float64(got)-w) < 1e-4) {
				t.Fatalf("%v: element %d is %g, want %g", shape, i, got, w)
			}
		}
	}
}

func TestAPinnedSamplerKeepsItsWeights(t *testing.T) {
	e, err := Kind.Defaults().Open(t.Context(), engine.Settings{Model: "tiny", Training: true, Snapshots: true})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	enginetest.Pinning(t, e)
}
