package native

import (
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
)

// Export implements [engine.Learner].
func (e *Engine) Export(_ context.Context, dir string) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	if err := e.model.write(dir); err != nil {
		return err
	}
	if err := e.tokenizer.Save(dir); err != nil {
		return err
	}
	return writeTensors(filepath.Join(dir, weightsFile), e.policy.tensors, nil)
}

// Save implements [engine.Learner].
func (e *Engine) Save(ctx context.Context, dir string) error {
	if err := e.Export(ctx, dir); err != nil {
		return err
	}
	e.busy.Lock()
	defer e.busy.Unlock()
	return writeTensors(filepath.Join(dir, trainingFile), e.trainingTensors(), map[string]string{
		"steps": strconv.Itoa(e.steps), "frozen": strconv.FormatBool(e.reference != nil),
	})
}

// Load implements [engine.Learner].
func (e *Engine) Load(_ context.Context, dir string) error {
	e.busy.Lock()
	defer e.busy.Unlock()
	weights, err := hf.OpenWeights(dir)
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
	e.resetOptimiser()
	if e.steps = steps; steps > 0 {
		e.startOptimiser()
	}
	if training.Metadata()["frozen"] != "true" {
		e.reference = nil
	} else if e.reference == nil {
		e.reference = newParams(e.model.arch)
	}
	if err := readTensors(weights, e.policy.tensors); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if err := readTensors(training, e.trainingTensors()); err != nil {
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

func writeTensors(path string, tensors []tensor, metadata map[string]string) error {
	out := make([]hf.Tensor, len(tensors))
	for i, t := range tensors {
		out[i] = hf.Tensor{Name: t.name, Shape: t.shape, Fill: t.get}
	}
	return hf.WriteTensors(path, out, metadata)
}

// checkTensors makes sure that a file has each of the tensors, at its shape.
func checkTensors(file *hf.Tensors, tensors []tensor) error {
	for _, t := range tensors {
		shape, ok := file.Shape(t.name)
		if !ok {
			return fmt.Errorf("the weights lack tensor %s, which config.json calls for", t.name)
		}
		if !slices.Equal(shape, t.shape) {
			return fmt.Errorf("tensor %s has shape %v, but config.json calls for %v", t.name, shape, t.shape)
		}
	}
	return nil
}

func readTensors(file *hf.Tensors, tensors []tensor) error {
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
			t.set(at, buffer)
		}
	}
	return nil
}
