package tinker

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"arlarena/internal/engine"
	"arlarena/internal/remote"
)

// Kind registers the engine.
var Kind = engine.Kind{
	Name:  "tinker",
	About: "a SkyRL server, over the Tinker API: GPUs and clusters",
	Defaults: func() engine.Options {
		return &Options{
			URL: "http://127.0.0.1:8000", Backend: jax, Colocated: true, Unload: true,
			BatchTokens: 1 << 18, Startup: 3 * time.Minute, Timeout: 30 * time.Minute, Retries: 7, firstWait: 500 * time.Millisecond,
		}
	},
}

// Options are the engine's own keys.
type Options struct {
	URL         string        `yaml:"url" trust:"true" resume:"free" doc:"The server. A key, if it needs one, comes from TINKER_API_KEY."`
	Backend     string        `yaml:"backend" doc:"The server's --backend: jax, fsdp or megatron. They scale gradients differently, and no call names it."`
	BaseModel   string        `yaml:"base_model" resume:"free" doc:"The server's --base-model, if it knows the model by another name or path than the model key does."`
	RefURL      string        `yaml:"ref_url" trust:"true" resume:"free" doc:"A second server with the same model and backend, to hold the KL reference where the first holds only one model; or none, to do without."`
	Colocated   bool          `yaml:"colocated" doc:"The server's trainer.placement.colocate_all, which is a choice only for an adapter on fsdp. Without it, the sampler drops images."`
	Unload      bool          `yaml:"unload" resume:"free" doc:"Free our models on the server when done with them. Set false if a jax server runs as several processes, which that breaks."`
	MaxGap      float64       `yaml:"max_gap" resume:"free" doc:"Stop when the sampler's log-probabilities are this far from the learner's, in nats a token; 0 is 0.01 in float32, else 0.05."`
	BatchTokens int           `yaml:"batch_tokens" doc:"The most tokens in one request to the learner. On fsdp and megatron, a step's gradient is always one request."`
	Startup     time.Duration `yaml:"startup" resume:"free" doc:"How long to wait for a server that is still starting."`
	Timeout     time.Duration `yaml:"timeout" resume:"free" doc:"The longest wait for one result, its time in the server's queue included."`
	Retries     int           `yaml:"retries" resume:"free" doc:"How many times a failed call is tried again, after waits that double from 0.5 s to 30 s."`

	firstWait time.Duration
}

const (
	jax      = "jax"
	fsdp     = "fsdp"
	megatron = "megatron"

	noReference = "none" // as engine.ref_url
	keyVariable = "TINKER_API_KEY"
	serverAlpha = 32
)

// Validate implements [engine.Options].
func (o *Options) Validate() error {
	if err := checkURL("url", o.URL); err != nil {
		return err
	}
	if o.hasSecondServer() {
		if err := checkURL("ref_url", o.RefURL); err != nil {
			return err
		}
	}
	switch {
	case !slices.Contains([]string{jax, fsdp, megatron}, o.Backend):
		return fmt.Errorf("engine.backend is %q; it must be jax, fsdp or megatron", o.Backend)
	case o.RefURL == o.URL:
		return errors.New("engine.ref_url is the same as engine.url; it must be a second server")
	case o.MaxGap < 0:
		return fmt.Errorf("engine.max_gap is %g; it must be at least 0", o.MaxGap)
	case o.BatchTokens < 1 || o.BatchTokens > 1<<22:
		return fmt.Errorf("engine.batch_tokens is %d; it must be from 1 to %d", o.BatchTokens, 1<<22)
	case o.Startup < 0:
		return fmt.Errorf("engine.startup is %v; it must be at least 0", o.Startup)
	case o.Timeout <= 0:
		return fmt.Errorf("engine.timeout is %v; it must be more than 0", o.Timeout)
	case o.Retries < 0 || o.Retries > 1000:
		return fmt.Errorf("engine.retries is %d; it must be from 0 to 1000", o.Retries)
	}
	return nil
}

func checkURL(key, address string) error {
	if err := remote.CheckURL(address); err != nil {
		return fmt.Errorf("engine.%s: %w", key, err)
	}
	if u, _ := url.Parse(address); u.User != nil || u.RawQuery != "" {
		return fmt.Errorf("engine.%s holds a password or a query, which the run folder would keep; put the key in %s", key, keyVariable)
	}
	return nil
}

func (o *Options) hasSecondServer() bool { return o.RefURL != "" && o.RefURL != noReference }

// holdsReference says whether there is room for a second model. A server has it only for adapters, and never on fsdp.
func (o *Options) holdsReference(rank int) bool {
	return o.hasSecondServer() || o.RefURL == "" && o.Backend != fsdp && rank > 0
}

// Limits implements [engine.Limited].
func (o *Options) Limits(s engine.Settings) (_ engine.Info, err error) {
	if s.Training {
		err = o.checkTraining(s.LoRA)
	}
	if s.Model == "tiny" {
		err = errors.Join(err, errors.New("engine.name=tinker needs the model that the server was started with, not model=tiny. "+
			"To serve a tiny one, make it with the native engine and train.iterations=0"))
	}
	return engine.Info{Untempered: true, NoMuon: true, NoReference: !o.holdsReference(s.LoRA.Rank)}, err
}

// checkTraining refuses what the server would fail on later, or ignore.
func (o *Options) checkTraining(lora engine.LoRA) error {
	switch {
	case o.Backend == jax && lora.Rank == 0:
		return errors.New("engine.backend=jax trains only adapters: set lora.rank, such as 8. Full weights need fsdp or megatron")
	case lora.Rank > 0 && lora.Alpha != serverAlpha:
		return fmt.Errorf("lora.alpha is %g, but the server always uses %d", lora.Alpha, serverAlpha)
	case lora.Rank == 0 && !o.Colocated:
		return errors.New("full weights (lora.rank=0) cannot be sampled with engine.colocated=false, as the server would ask vLLM for " +
			"an adapter: start it with trainer.placement.colocate_all true")
	}
	return nil
}

// colocated says whether vLLM and the learner take turns on the same GPUs.
func (o *Options) colocated(rank int) bool {
	return o.Backend != jax && o.Colocated && (o.Backend != megatron || rank == 0)
}

// serverConfig returns the keys that a GPU server's --backend-config must have. No call tells what it does have.
func (o *Options) serverConfig(rank int) []string {
	keys := []string{fmt.Sprintf(`"trainer.placement.colocate_all": %v`, o.colocated(rank)), `"trainer.remove_microbatch_padding": false`}
	if o.Backend == megatron && rank > 0 {
		// A merged adapter is not served under the name that samples ask for.
		keys = append(keys, `"trainer.policy.megatron_config.lora_config.merge_lora": false`, `"trainer.policy.model.lora.max_loras": 2`)
	}
	return keys
}

// explain adds to a job that failed on a GPU server how that server must be started.
func (o *Options) explain(err error, rank int) error {
	if o.Backend == jax || remote.Status(err) != http.StatusBadRequest {
		return err
	}
	needs := strings.Join(o.serverConfig(rank), ", ")
	if rank > 0 {
		needs += ", and a trainer.policy.model.lora.lora_sync_path that every node sees"
	}
	return fmt.Errorf("%w. With lora.rank=%d, the server's --backend-config needs %s", err, rank, needs)
}

// departures says how training on this backend differs from what the config asks for.
func (o *Options) departures(lora engine.LoRA) []string {
	list := []string{"the server returns no entropies, so they and the entropy bonus's gradient are estimated from the sampled tokens"}
	if o.Backend == jax {
		list = append(list,
			"the jax backend does not clip gradients, so train.grad_clip and dials.adaptive_clip have no effect",
			"train.weight_decay has no effect: the jax backend would decay every adapter that it holds, the reference too")
	} else {
		list = append(list,
			"the "+o.Backend+" backend takes only the learning rate from us: train.beta1, train.beta2, train.epsilon, train.weight_decay, "+
				"train.grad_clip and dials.adaptive_clip have no effect, and the server's trainer.policy.optimizer_config applies",
			"the "+o.Backend+" backend cannot clear its optimiser, so RL starts with the moments that cloning leaves")
	}
	if lora.Rank > 0 && lora.Merge {
		list = append(list, "lora.merge has no effect: the export is what the server writes")
	}
	if !o.holdsReference(lora.Rank) {
		list = append(list, "without a second server (engine.ref_url) there is no reference, and kl_ref is recorded as 0")
	}
	return list
}
