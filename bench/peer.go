package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// A peer is a Python script that answers each line of JSON with another. It stays alive between questions, so that its
// turns can alternate with ours and both sides meet the same load on the machine.
type peer struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	answers *json.Decoder
}

func startPeer(script string, args ...string) (*peer, error) {
	python := os.Getenv("PYTHON")
	if python == "" {
		return nil, errors.New("$PYTHON is not set; start the benchmarks with bench/run")
	}
	cmd := exec.Command(python, append([]string{script}, args...)...)
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &peer{cmd, input, json.NewDecoder(output)}, cmd.Start()
}

func (p *peer) ask(question, answer any) error {
	err := json.NewEncoder(p.input).Encode(question)
	if err == nil {
		err = p.answers.Decode(answer)
	}
	if err != nil {
		return fmt.Errorf("%s did not answer: %w", p.cmd.Args[1], err)
	}
	return nil
}

func (p *peer) stop() error { return errors.Join(p.input.Close(), p.cmd.Wait()) }
