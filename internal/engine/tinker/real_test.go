package tinker

import (
	"flag"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
)

var (
	realURL   = flag.String("server", "", "the address of a real SkyRL server with the jax backend")
	realModel = flag.String("model", "", "the folder that it serves")
)

func openReal(t *testing.T) *Engine {
	if *realURL == "" {
		t.Skip("conformance/run skyrl runs this against the real server")
	}
	o := Kind.Defaults().(*Options)
	o.URL = *realURL
	e, err := o.Open(t.Context(), engine.Settings{Model: *realModel, LoRA: engine.LoRA{Rank: 8, Alpha: serverAlpha}, Training: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return e.(*Engine)
}

func TestRealSuite(t *testing.T) {
	enginetest.Run(t, func(t *testing.T) engine.Engine { return openReal(t) })
}
