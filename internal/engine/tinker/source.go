package tinker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

// source is what this machine knows of the model that the server holds.
type source struct {
	base, dir string    // the base model as the user named it, and its folder
	saved     *manifest // set if the model key names a checkpoint or an export of this engine

	tokenizer           *hf.Tokenizer
	context, vocabulary int
	vision, float32     bool
	digest              string
}

func findSource(ctx context.Context, s engine.Settings, alias string, on *server) (_ *source, err error) {
	src := &source{base: s.Model}
	// An export of full weights may itself be what the server was started with.
	if !sameModel(s.Model, on.served) {
		if src.saved, err = readManifest(s.Model); err == nil {
			src.base = src.saved.Base
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if _, err := os.Stat(filepath.Join(s.Model, hf.AdapterWeights)); err == nil {
			return nil, fmt.Errorf("%s is an adapter, and the API cannot upload one: merge it into its base, and start the server on that", s.Model)
		}
	}
	_, err = cmp.Or(s.Hub, hf.NewHub()).Resolve(ctx, src.base, func(dir string) error {
		src.dir = dir
		if err := src.checkServed(alias, on); err != nil {
			return err
		}
		return src.readConfig()
	})
	if err != nil {
		return nil, err
	}
	if src.tokenizer, err = hf.LoadTokenizer(src.dir); err != nil {
		return nil, err
	}
	if src.digest, err = digest(src.dir); src.saved != nil {
		src.digest += "+" + src.saved.Policy.Path
	}
	return src, err
}

// checkServed does what the server does not: it trains its own model, whichever one a client names.
func (src *source) checkServed(alias string, s *server) error {
	if s.served == alias || sameModel(src.base, s.served) || sameModel(src.dir, s.served) {
		return nil
	}
	return fmt.Errorf("the server at %s serves %s, not %s. If they are the same model, set engine.base_model=%[2]s", s.address, s.served, src.base)
}

func sameModel(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return a == b || err1 == nil && err2 == nil && os.SameFile(first, second)
}

func (src *source) readConfig() error {
	type sizes struct {
		Context    int `json:"max_position_embeddings"`
		Vocabulary int `json:"vocab_size"`
	}
	var config struct {
		sizes
		Text     sizes          `json:"text_config"`
		Vision   map[string]any `json:"vision_config"`
		Dtype    string         `json:"dtype"`
		OldDtype string         `json:"torch_dtype"`
	}
	path := filepath.Join(src.dir, "config.json")
	if err := hf.ReadJSON(path, &config); err != nil {
		return err
	}
	src.context, src.vocabulary = cmp.Or(config.Context, config.Text.Context), cmp.Or(config.Vocabulary, config.Text.Vocabulary)
	src.vision, src.float32 = config.Vision != nil, cmp.Or(config.Dtype, config.OldDtype) == "float32"
	if src.context < 1 || src.vocabulary < 1 {
		return fmt.Errorf("%s: max_position_embeddings and vocab_size must be given, and positive", path)
	}
	return nil
}

// digest is the native engine's, so that it will take a run's adapter. Only the server needs the weights, though, so a
// folder without them is known by its config.
func digest(dir string) (string, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, f := range files {
		if strings.HasSuffix(f.Name(), ".safetensors") {
			weights, err := hf.OpenWeights(dir)
			if err != nil {
				return "", err
			}
			defer weights.Close()
			return weights.Digest()
		}
	}
	config, err := os.ReadFile(filepath.Join(dir, "config.json"))
	return fmt.Sprintf("%x", sha256.Sum256(config)), err
}
