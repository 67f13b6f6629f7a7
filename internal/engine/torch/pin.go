package torch

import (
	"context"
	"errors"
	"path/filepath"

	"arlarena/internal/engine"
)

// memoryShare divides the budget between a learner and the copy that samples beside it.
func memoryShare(s engine.Settings) float64 {
	const copyShare = 0.3
	switch {
	case !s.Snapshots:
		return 1
	case s.Training:
		return 1 - copyShare
	}
	return copyShare
}

// Pin implements [engine.Pinner]. What is trained goes to the copy through a file, in the working precision.
func (e *Engine) Pin(context.Context) (engine.Sampler, error) {
	if e.pinned == nil {
		return nil, errors.New("the torch engine was not opened for snapshots")
	}
	file := filepath.Join(e.ranks.scratch, "pinned.safetensors")
	if _, err := e.change("publish", file); err != nil {
		return nil, err
	}
	e.pinned.busy.Lock()
	defer e.pinned.busy.Unlock()
	if err := e.pinned.enter(policy); err != nil { // its sampler forgets what the old weights computed
		return nil, err
	}
	_, err := e.pinned.ranks.all(context.Background(), "follow", file)
	return e.pinned, err
}
