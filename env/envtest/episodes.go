package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"arlarena/env"
)

func (c *checker) replay(ctx context.Context) error {
	for i, id := range c.sample {
		want, err := c.play(ctx, c.source, id, uint64(i))
		if err != nil {
			return err
		}
		got, err := c.play(ctx, c.source, id, uint64(i), "no tags", "<think>.</think><action>look</action>")
		if err != nil {
			return err
		}
		if err := got.differs(want); err != nil {
			return err
		}
	}
	return nil
}

// oddTexts are the sort of thing that an untrained model writes.
var oddTexts = []string{
	"", " ", "\n\t\r\n", "\x00", "\xff\xfe\xc3", "İẞ\u212a", "想 🙂 \u202e", "%s %d {{.}} \\", `"'`, "[", "]", "click[]", "(", "-1",
	"1e999", "NaN", "99999999999999999999", "<", "</", "<think>", "</think>", "<action>", "</action>", "</action><action>",
	"<action></action>", "< action >İ</ action >", strings.Repeat("long ", 20_000), strings.Repeat("<action>", 2_000),
}

// anyText plays each odd text as an action, as a reply, and inside the action block of a reply.
func (c *checker) anyText(ctx context.Context) error {
	try := func(id, text string, isReply bool) (err error) {
		g, err := start(ctx, c.source, id, 0)
		if err != nil {
			return err
		}
		defer g.finish(&err)
		if isReply {
			r, err := g.read(text)
			if err != nil {
				return err
			}
			text = r.Action
		}
		if err := g.step(ctx, text); err != nil || c.Settings.MaxTurns == 1 {
			return err
		}
		return g.stepRandomly(ctx)
	}
	for i, text := range oddTexts {
		id := c.sample[i%len(c.sample)]
		wrapped := "<think>" + text + "</think><action>" + text + "</action>"
		err := guarded(func() error { return cmp.Or(try(id, text, false), try(id, text, true), try(id, wrapped, true)) })
		if err != nil {
			return fmt.Errorf("with %.40q: %w", text, err)
		}
	}
	return nil
}

// concurrency plays a group of one task as training does. It first takes turns on one goroutine, which shows shared
// state whatever the scheduler does, and then runs the episodes in parallel.
func (c *checker) concurrency(ctx context.Context) error {
	const groupSize = 4
	var alone []*game
	for _, id := range c.sample {
		for seed := range uint64(groupSize) {
			g, err := c.play(ctx, c.source, id, seed)
			if err != nil {
				return err
			}
			alone = append(alone, g)
		}
		if err := c.takeTurns(ctx, alone[len(alone)-groupSize:]); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(2 * groupSize)
	for i, want := range alone {
		group.Go(func() error {
			return guarded(func() error {
				got, err := c.play(ctx, c.source, want.id, uint64(i%groupSize))
				if err != nil {
					return err
				}
				return got.differs(want)
			})
		})
	}
	return group.Wait()
}

// takeTurns plays some episodes again, all open at once. The seed of each is its index.
func (c *checker) takeTurns(ctx context.Context, alone []*game) (err error) {
	games := make([]*game, len(alone))
	for i, want := range alone {
		if games[i], err = start(ctx, c.source, want.id, uint64(i)); err != nil {
			return err
		}
		defer games[i].finish(&err)
	}
	for range c.randomTurns() {
		for _, g := range games {
			if err := g.stepRandomly(ctx); err != nil {
				return err
			}
		}
	}
	for i, g := range games {
		if err := g.differs(alone[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) expert(ctx context.Context) error {
	offered, won := false, false
	follow := func(id string) (err error) {
		g, err := start(ctx, c.source, id, 0)
		if err != nil {
			return err
		}
		defer g.finish(&err)
		expert, ok := g.episode.(env.Expert)
		if !ok {
			return nil
		}
		offered = true
		for g.turns < c.Settings.MaxTurns && !g.last.Done {
			reply, ok := expert.Demonstrate()
			if !ok && g.turns == 0 {
				return nil
			}
			if !ok {
				return g.errorf("the expert gave up on its own plan")
			}
			r := g.episode.Read(reply)
			if !r.Valid || r.Void {
				return g.errorf("reply %.200q is not valid", reply)
			}
			if err := g.step(ctx, r.Action); err != nil {
				return err
			}
		}
		if !g.last.Success {
			return g.errorf("the expert has not won")
		}
		won = true
		return nil
	}
	for _, id := range c.sample {
		if err := follow(id); err != nil {
			return err
		}
	}
	if offered && !won {
		return errors.New("it knows no way to win any task that was tried")
	}
	return nil
}

func (c *checker) leaks(ctx context.Context) error {
	run := func(from, to int) error {
		for i := from; i < to; i++ {
			g, err := start(ctx, c.source, c.sample[i%len(c.sample)], uint64(i))
			if err != nil {
				return err
			}
			err = g.stepRandomly(ctx)
			if g.finish(&err); err != nil {
				return err
			}
		}
		return nil
	}
	// The first episodes may fill caches and pools.
	warm := max(c.Episodes/10, len(c.sample))
	if err := run(0, warm); err != nil {
		return err
	}
	goroutines, heap := runtime.NumGoroutine(), liveHeap()
	if err := run(warm, warm+c.Episodes); err != nil {
		return err
	}
	left := func() int { return runtime.NumGoroutine() - goroutines }
	const spare = 2
	for wait := time.Millisecond; wait < time.Second && left() > spare; wait *= 2 {
		time.Sleep(wait) // a goroutine that was told to stop needs a moment
	}
	if n := left(); n > spare {
		return fmt.Errorf("%d episodes left %d goroutines running", c.Episodes, n)
	}
	if grown := liveHeap() - heap; grown > int64(128<<10+16*c.Episodes) {
		return fmt.Errorf("%d episodes left %d KiB of memory in use", c.Episodes, grown>>10)
	}
	runtime.KeepAlive(c.source) // or what it holds on to would be freed before it is measured
	return nil
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // a sync.Pool lets go on the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
