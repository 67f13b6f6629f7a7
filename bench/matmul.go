package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"text/tabwriter"
	"time"

	"arlarena/internal/kernel"
)

const (
	matmulRows   = 512
	matmulRounds = 9
	sampleTime   = 30 * time.Millisecond // a sample is the mean of the calls that fill this
)

// smolLM2 lists the matrices of SmolLM2-135M, fused as the engine fuses them, and how many of each it has.
var smolLM2 = []struct{ in, out, count int }{
	{576, 960, 30}, {576, 576, 30}, {576, 3072, 30}, {1536, 576, 30}, {576, 49152, 1},
}

// matmulQuestion asks matmul.py for one sample.
type matmulQuestion struct {
	Product string  `json:"product"`
	Rows    int     `json:"rows"`
	In      int     `json:"in"`
	Out     int     `json:"out"`
	Seconds float64 `json:"seconds"`
}

func (c contest) print(table *tabwriter.Writer, shape, product string, flops float64) {
	fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.0f\t%.0f\t%.2f×\t\n", shape, product, c.ours.milliseconds(), c.theirs.milliseconds(),
		flops/c.ours.median()/1e9, flops/c.theirs.median()/1e9, c.ratio())
}

// matmul times the three matrix products against PyTorch's. The totals weigh each shape as the model does.
func matmul(ctx context.Context, c *command) (_ figures, err error) {
	torch, err := startPython(ctx, "matmul.py", c.Threads)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, torch.stop()) }()
	pool := kernel.NewPool(c.Threads)
	defer pool.Close()

	fmt.Printf("Matrix products of SmolLM2-135M: float32, %d rows.\n", matmulRows)
	fmt.Printf("Medians of %d alternating rounds, ± half the interquartile range.\n\n", matmulRounds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "shape\tproduct\tours, ms\tPyTorch, ms\tours, GFLOP/s\tPyTorch, GFLOP/s\tspeed\t")
	forward := contest{make(samples, matmulRounds), make(samples, matmulRounds)}
	backward := contest{make(samples, matmulRounds), make(samples, matmulRounds)}
	var modelFlops float64
	for _, shape := range smolLM2 {
		flops := 2 * matmulRows * float64(shape.in) * float64(shape.out)
		modelFlops += float64(shape.count) * flops
		x, dy, w := pattern(matmulRows*shape.in, 1), pattern(matmulRows*shape.out, 2), patternMatrix(shape.out, shape.in)
		y, dx, dw := make([]float32, len(dy)), make([]float32, len(x)), w
		dw.Data = make([]float32, len(w.Data))
		for _, product := range []struct {
			name   string
			total  contest
			result []float32
			run    func()
		}{
			{"forward", forward, y, func() { kernel.Forward(pool, y, x, w, matmulRows, false) }},
			{"input gradient", backward, dx, func() { kernel.BackwardInput(pool, dx, dy, w, matmulRows, false) }},
			{"weight gradient", backward, dw.Data, func() { kernel.BackwardWeight(pool, dw, dy, x, matmulRows) }},
		} {
			c, err := alternate(torch, matmulQuestion{product.name, matmulRows, shape.in, shape.out, sampleTime.Seconds()}, product.run, product.result)
			if err != nil {
				return nil, err
			}
			c.print(table, fmt.Sprintf("%d→%d", shape.in, shape.out), product.name, flops)
			for round := range matmulRounds {
				product.total.ours[round] += float64(shape.count) * c.ours[round]
				product.total.theirs[round] += float64(shape.count) * c.theirs[round]
			}
		}
	}
	forward.print(table, "whole model", "forward", modelFlops)
	backward.print(table, "whole model", "backward", 2*modelFlops)
	return figures{
		"matmul_forward_vs_pytorch":  forward.ratio(),
		"matmul_backward_vs_pytorch": backward.ratio(),
	}, table.Flush()
}

// alternate times one product on both sides in turn, after a warm-up call that also shows they compute the same thing.
func alternate(torch *peer, q matmulQuestion, run func(), result []float32) (c contest, err error) {
	run()
	squares := kernel.SumSquares(result)
	for range matmulRounds {
		var answer struct{ Seconds, Squares float64 }
		if err := torch.ask(q, &answer); err != nil {
			return c, err
		}
		if !(math.Abs(squares/answer.Squares-1) < 1e-4) {
			return c, fmt.Errorf("%s of %d→%d: our squares sum to %g and PyTorch's to %g", q.Product, q.In, q.Out, squares, answer.Squares)
		}
		start, calls := time.Now(), 0
		for ; time.Since(start) < sampleTime; calls++ {
			run()
		}
		c.ours = append(c.ours, time.Since(start).Seconds()/float64(calls))
		c.theirs = append(c.theirs, answer.Seconds)
	}
	return c, nil
}

// pattern returns the same values as its namesake in matmul.py.
func pattern(n, seed int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32((i%1009*(i%1013)+seed)%1021)/1021 - 0.5
	}
	return x
}

func patternMatrix(out, in int) kernel.Matrix {
	w, rows := kernel.Matrix{Out: out, In: in, Data: make([]float32, kernel.MatrixLen(out, in))}, pattern(out*in, 3)
	for o := range out {
		w.SetRow(o, rows[o*in:])
	}
	return w
}
