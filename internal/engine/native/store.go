package native

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"arlarena/internal/hf"
)

// A checkpoint is a Hugging Face folder with one more file. Tensors are saved by name in row-major order, so that the
// file does not depend on how the kernels lay weights out.
const (
	weightsFile  = "model.safetensors"
	trainingFile = "training.safetensors"
	mergedDir    = "merged"
)

// Export implements [engine.Learner].
func (e *Engine) Export(_ context.Context, dir string) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	if err := e.writePolicy(dir); err != nil || !e.merge {
		return err
	}
	return e.writeModel(filepath.Join(dir, mergedDir), merged(e.base, e.policy, e.adapter.Scale()))
}

// Save implements [engine.Learner].
func (e *Engine) Save(_ context.Context, dir string) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	if err := e.writePolicy(dir); err != nil {
		return err
	}
	notes := map[string]string{"steps": strconv.Itoa(e.steps), "frozen": strconv.FormatBool(e.reference != nil)}
	if e.reference != nil && e.reference.narrow {
		notes["reference"] = "bfloat16" // its values, though they are written as float32
	}
	return hf.WriteTensors(filepath.Join(dir, trainingFile), describe(e.trainingTensors()), notes)
}

func (e *Engine) writePolicy(dir string) error {
	if e.adapter == nil {
		return e.writeModel(dir, describe(e.policy.tensors))
	}
	return cmp.Or(e.tokenizer.Save(dir), e.adapter.Write(dir), hf.WriteTensors(e.policyFile(dir), describe(e.policy.tensors), nil))
}

func (e *Engine) writeModel(dir string, tensors []hf.Tensor) error {
	return cmp.Or(e.tokenizer.Save(dir), e.model.write(dir), hf.WriteTensors(filepath.Join(dir, weightsFile), tensors, nil))
}

func (e *Engine) policyFile(dir string) string {
	if e.adapter != nil {
		return filepath.Join(dir, hf.AdapterWeights)
	}
	return filepath.Join(dir, weightsFile)
}

// Load implements [engine.Learner].
func (e *Engine) Load(_ context.Context, dir string) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	weights, err := hf.OpenTensors(e.policyFile(dir))
	if err != nil {
		return err
	}
	defer weights.Close()
	path := filepath.Join(dir, trainingFile)
	training, err := hf.OpenTensors(path)
	if err != nil {
		return err
	}
	defer training.Close()
	steps, err := strconv.Atoi(training.Metadata()["steps"])
	if err != nil {
		return fmt.Errorf("%s: the count of optimiser steps: %w", path, err)
	}

	e.cache.clear()
	e.memo = memo{}
	e.resetOptimiser()
	if e.steps = steps; steps > 0 {
		e.startOptimiser()
	}
	if training.Metadata()["frozen"] != "true" {
		e.reference = nil
	} else {
		e.makeReference(training.Metadata()["reference"] == "bfloat16")
	}
	if err := readTensors(weights, e.policy.tensors, nil); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	e.policy.repack(e.model.pool)
	if err := readTensors(training, e.trainingTensors(), nil); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// trainingTensors lists what a checkpoint holds besides the policy.
func (e *Engine) trainingTensors() []tensor {
	all := []tensor{e.policy.criticTensor()}
	add := func(prefix string, p *params) {
		for _, t := range p.withCritic() {
			t.name = prefix + t.name
			all = append(all, t)
		}
	}
	if e.reference != nil {
		add("reference.", e.reference)
	}
	if e.steps > 0 {
		add("moment1.", e.moment1)
		add("moment2.", e.moment2)
	}
	return all
}

func describe(tensors []tensor) []hf.Tensor {
	out := make([]hf.Tensor, len(tensors))
	for i, t := range tensors {
		out[i] = hf.Tensor{Name: t.name, Shape: t.shape, Fill: t.get}
	}
	return out
}

// checkTensors makes sure that a file has each of the tensors, at its shape.
func checkTensors(file *hf.Tensors, tensors []tensor) error {
	for _, t := range tensors {
		shape, ok := file.Shape(t.name)
		if !ok {
			return fmt.Errorf("the weights lack tensor %s, which the config calls for", t.name)
		}
		if !slices.Equal(shape, t.shape) {
			return fmt.Errorf("tensor %s has shape %v, but the config calls for %v", t.name, shape, t.shape)
		}
	}
	return nil
}

// readTensors also shows all values to see, if that is not nil.
func readTensors(file *hf.Tensors, tensors []tensor, see func([]float32)) error {
	if err := checkTensors(file, tensors); err != nil {
		return err
	}
	var buffer []float32
	for _, t := range tensors {
		size := roundUp(1<<16, t.shape[len(t.shape)-1])
		for at, n := 0, t.len(); at < n; at += size {
			buffer = room(buffer, min(size, n-at))
			if err := file.Read(t.name, at, buffer); err != nil {
				return err
			}
			if t.set(at, buffer); see != nil {
				see(buffer)
			}
		}
	}
	return nil
}
