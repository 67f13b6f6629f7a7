// Command bench measures arlarena beside its peers, on one machine in one run. Start it with bench/run, which installs
// the peers and works from the repository's root.
package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/alecthomas/kong"

	"arlarena/internal/kernel"
)

// A benchmark prints its table and returns its headline figures, under names that no other benchmark uses.
type benchmark func(threads int) (map[string]float64, error)

var benchmarks = map[string]benchmark{
	"matmul": matmul,
}

type command struct {
	JSON    bool     `help:"End with one line of JSON that holds the headline figures."`
	Threads int      `help:"Threads for both sides; 0 means all cores."`
	Names   []string `arg:"" optional:"" help:"Benchmarks to run; all by default."`
}

func main() {
	var c command
	parser := kong.Parse(&c, kong.Name("bench/run"))
	parser.FatalIfErrorf(c.run())
}

// Validate is called by kong.
func (c *command) Validate() error {
	if c.Threads < 0 {
		return fmt.Errorf("--threads %d is negative", c.Threads)
	}
	for _, name := range c.Names {
		if benchmarks[name] == nil {
			return fmt.Errorf("no benchmark is named %q; choose from %v", name, slices.Sorted(maps.Keys(benchmarks)))
		}
	}
	return nil
}

func (c *command) run() error {
	warnings, err := kernel.Init()
	if err != nil {
		return err
	}
	for _, w := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", w)
	}
	if c.Threads == 0 {
		c.Threads = runtime.GOMAXPROCS(0)
	}
	if len(c.Names) == 0 {
		c.Names = slices.Sorted(maps.Keys(benchmarks))
	}
	figures := map[string]float64{}
	for _, name := range c.Names {
		more, err := benchmarks[name](c.Threads)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		maps.Copy(figures, more)
	}
	if !c.JSON {
		return nil
	}
	return json.NewEncoder(os.Stdout).Encode(figures)
}
