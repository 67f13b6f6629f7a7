package train

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"arlarena/internal/config"
	"arlarena/internal/rundir"
	"arlarena/rl"
)

// Under dials.max_lag, batch n+lag is played while batch n is learnt from, by a copy of the weights that iteration n began
// with. The lag is fixed and the two meet at the end of every iteration, so nothing depends on which is the quicker.

// played is a batch that has been played and curated. Those that wait for their iteration go into checkpoints.
type played struct {
	Groups  []rl.Group
	Rounds  int
	Dials   []byte // as JSON, since a hook may have changed them
	Metrics map[string]float64
	Updates int // RL steps behind the weights that played it
}

// queue is an iteration's own list of the batches that have been played, the oldest first.
type queue struct {
	batches []played
	sampled int // tokens, in this iteration
}

// fill plays what is missing from the queue with the present weights: the iteration's batch, or at the start of a run with a
// lag the first few.
func (t *Trainer) fill(ctx context.Context) (*queue, error) {
	if err := ctx.Err(); err != nil { // a full queue would not notice
		return nil, err
	}
	q := &queue{batches: slices.Clone(t.ahead)}
	for len(q.batches) < max(1, t.method.Dials.MaxLag) {
		b, a := t.newBatch(t.state.Iteration + 1 + len(q.batches))
		if err := t.play(ctx, b, a); err != nil {
			return nil, err
		}
		if err := t.enqueue(q, b, a); err != nil {
			return nil, err
		}
	}
	return q, nil
}

func (t *Trainer) newBatch(iteration int) (*rl.Batch, *arena) {
	c, dials := t.inForce()
	a := &arena{t: t, updates: t.state.Updates}
	return &rl.Batch{
		Arena: a, Iteration: iteration, Share: t.state.share(c, 0), MaxTokens: t.Config.Rollout.MaxTokens, MaxNorm: c.GradClip,
		Seed: t.Seed.For("hooks").At(iteration), Dials: dials, Metrics: map[string]float64{},
	}, a
}

func (t *Trainer) enqueue(q *queue, b *rl.Batch, a *arena) error {
	q.sampled += a.tally.Sampled
	if err := t.Review(&a.tally); err != nil {
		return err
	}
	t.describePlay(b, a)
	for i := range b.Groups {
		b.Groups[i].Failures = nil // they have been counted, and could not be saved
	}
	dials, err := json.Marshal(b.Dials)
	q.batches = append(q.batches, played{b.Groups, b.Rounds, dials, b.Metrics, a.updates})
	return err
}

// take makes the oldest batch of the queue the iteration's.
func (t *Trainer) take(q *queue, c config.Train) (*rl.Batch, *arena) {
	b, a := t.newBatch(t.state.Iteration + 1)
	p := q.batches[0]
	b.Groups, b.Rounds, b.Metrics, b.Share = p.Groups, p.Rounds, maps.Clone(p.Metrics), t.state.share(c, q.sampled)
	_ = json.Unmarshal(p.Dials, &b.Dials) // enqueue wrote them
	a.updates, q.batches = p.Updates, slices.Clone(q.batches[1:])
	return b, a
}

// overlap orders the hooks' calls where play and learning go on at once. A nil one does nothing.
type overlap struct {
	begun     func()
	learnt    chan struct{}
	entangled bool
}

// begin lets learning start, once the first round has been chosen.
func (o *overlap) begin() {
	if o != nil {
		o.begun()
	}
}

// await keeps a hook that also takes part in learning from curating or choosing again until that is over.
func (o *overlap) await() {
	if o != nil && o.entangled {
		<-o.learnt
	}
}

// playAhead starts on the batch that is max_lag iterations away. join waits for it, and adds it to the queue. If it
// fails, the iteration is whole all the same, and the next one plays that batch again.
func (t *Trainer) playAhead(ctx context.Context, q *queue) (join func() error) {
	if t.method.Dials.MaxLag == 0 {
		return func() error { return nil }
	}
	b, a := t.newBatch(t.state.Iteration + 2 + len(q.batches))
	unpin, err := t.Pin(ctx)
	if err != nil {
		return func() error { return err }
	}
	begun, ended := make(chan struct{}), make(chan error)
	a.overlap = &overlap{sync.OnceFunc(func() { close(begun) }), make(chan struct{}), t.method.Entangled()}
	go func() { ended <- t.play(ctx, b, a) }()
	<-begun
	return func() error {
		close(a.overlap.learnt)
		err := <-ended
		if unpin(); err == nil {
			err = t.enqueue(q, b, a)
		}
		if err != nil {
			return fmt.Errorf("playing ahead for iteration %d: %w", b.Iteration, err)
		}
		return nil
	}
}

// aheadFile is beside the engine's files. It is not JSON, which would change a reply that is not UTF-8.
const aheadFile = "ahead.gob"

func (t *Trainer) saveAhead(dir string) error {
	if len(t.ahead) == 0 {
		return nil
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(t.ahead); err != nil {
		return err
	}
	return rundir.WriteFile(filepath.Join(dir, aheadFile), data.Bytes())
}

func (t *Trainer) loadAhead(dir string) error {
	file, err := os.Open(filepath.Join(dir, aheadFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(&t.ahead); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}
