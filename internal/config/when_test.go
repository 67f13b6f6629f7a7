package config

import (
	"strings"
	"testing"
)

func TestABlockAppliesOnlyWhileItsConditionHolds(t *testing.T) {
	path := file(t, t.TempDir(), "big.yaml", `model: maker/tuned
lora.rank: 8
clone.steps: 5
train.lr: 0.01
when:
  own_model: {clone.steps: 0}
  tiny_model: {lora.rank: 0}
  full_weights: {train.lr: 0.001}
`)
	wantValues(t, load(t, path), "clone.steps=0", "lora.rank=8", "train.lr=0.01")
	wantValues(t, load(t, path, "model=maker/other"), "clone.steps=5", "lora.rank=8", "train.lr=0.01")
	wantValues(t, load(t, path, "model=tiny"), "clone.steps=5", "lora.rank=0", "train.lr=0.001")
	wantValues(t, load(t, path, "lora.rank=0", "clone.steps=2"), "clone.steps=2", "train.lr=0.001")
	wantValues(t, load(t, path, "lora.rank=0", "train.lr=0.5"), "train.lr=0.5")
	if _, err := loader.Load(file(t, t.TempDir(), "bad.yaml", "when.sunny.seed: 1"), nil); err == nil || !strings.Contains(err.Error(), "when.sunny") {
		t.Errorf("got %v", err)
	}
}

func TestAMethodHasTrainKeysOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	path := file(t, dir, "base.yaml", `methods.gspo.train: {lr: 0.2, minibatches: 3}
train: {lr: 0.1, minibatch: 7}
when.token_budget.methods.grpo.train.lr: 0.3
`)
	wantValues(t, load(t, path, "method=grpo"), "train.lr=0.1", "train.minibatch=7")
	wantValues(t, load(t, path, "method=grpo", "train.tokens=1000"), "train.lr=0.3")
	wantValues(t, load(t, path, "method=grpo", "train.tokens=1000", "train.iterations=5"), "train.lr=0.1")
	wantValues(t, load(t, path, "method=gspo"), "train.lr=0.2", "train.minibatch=0", "train.minibatches=3")
	wantValues(t, load(t, path, "method=gspo", "train.lr=0.4"), "train.lr=0.4")
	wantValues(t, load(t, path, "methods.sampo.train.lr=0.5", "train.lr=0.4"), "train.lr=0.5")
	wantValues(t, load(t, file(t, dir, "mine.yaml", "extends: base.yaml\nmethod: gspo\ntrain.lr: 0.6")), "train.lr=0.6")
	for key, want := range map[string]string{
		"methods.gpso.train.lr=0.1":    "did you mean gspo",
		"methods.gspo.train.lrr=0.1":   "did you mean train.lr",
		"methods.gspo.train.lr=fast":   "methods.gspo.train.lr",
		"methods.gspo.train.lr=7":      "methods.gspo.train.lr is 7",
		"methods.gspo.train.tokens=10": "a budget of its own",
	} {
		if _, err := loader.Load(path, []string{key}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
