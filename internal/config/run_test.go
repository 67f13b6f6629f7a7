package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"arlarena/internal/moved"
)

// become makes the test a user with an empty home.
func become(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
}

// store makes a run folder as far as loading cares, and returns its config.
func store(t *testing.T, dir, text string) string {
	places, err := moved.Places(dir)
	if err != nil {
		t.Fatal(err)
	}
	file(t, dir, moved.File, string(places))
	file(t, dir, "run.json", "{}")
	return file(t, dir, "config.yaml", text)
}

func TestOnlyItsMakerIsTrustedWithARun(t *testing.T) {
	trusting := loader
	trusting.Trust = true
	for power, harmless := range map[string]string{
		"env.url=http://a": "env.url=http://mine", "env.python=./python": "env.python=python3", "env.reward=a.py:f": "env.reward=null",
		"env.reward=os:system": "env.name=sokoban", "env.mix=[{name: search, url: b}]": "env.mix.0.url=",
	} {
		become(t)
		text := string(loader.Sealed(load(t, file(t, t.TempDir(), "a.yaml", "env.name: search"), power)))
		path := store(t, t.TempDir(), text)
		load(t, path)
		load(t, store(t, t.TempDir(), strings.Replace(text, "seed: 0", "seed: 1", 1)))

		become(t)
		for _, source := range []string{path, file(t, t.TempDir(), "mine.yaml", "extends: "+path)} {
			_, err := loader.Load(source, nil)
			wantError(t, err, "--trust")
			load(t, source, harmless)
			if _, err := trusting.Load(source, nil); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestASealCoversEveryPower(t *testing.T) {
	become(t)
	dir := t.TempDir()
	sealed := string(loader.Sealed(load(t, "", "env.name=search", "env.url=http://a")))
	file(t, dir, "other.yaml", "env: {name: search, url: http://b}")
	for _, text := range []string{sealed + "env.url: http://b", sealed + "env.python: sh", "extends: other.yaml"} {
		_, err := loader.Load(store(t, dir, text), nil)
		wantError(t, err, "--trust")
	}
	become(t)
	load(t, store(t, dir, string(load(t, "", "env.name=search").YAML())))
}

func TestAMovedProjectFindsItsFiles(t *testing.T) {
	become(t)
	t.Chdir(t.TempDir())
	for _, name := range []string{"a/tasks", "a/mine.py", "a/venv/python", "a/base/config.json", "outside"} {
		file(t, ".", name, "")
	}
	c := load(t, file(t, ".", "a/run.yaml", "model: base\nclone.data: outside\n"+
		"env: {name: search, data: tasks, python: venv/python, reward: [mine.py:f, pkg:g]}"))
	store(t, "a/runs/x", string(loader.Sealed(c)))
	if err := os.Rename("a", "b"); err != nil {
		t.Fatal(err)
	}
	c = load(t, "b/runs/x/config.yaml")
	cwd, _ := os.Getwd()
	at := func(name string) string { return filepath.Join(cwd, name) }
	o := c.Env.Options.(*searchOptions)
	got := []string{c.Model, c.Clone.Data, c.Env.Data, o.Python, o.Reward[0], o.Reward[1]}
	if want := []string{at("b/base"), at("outside"), at("b/tasks"), at("b/venv/python"), at("b/mine.py:f"), "pkg:g"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := loader.Beside("b", "env.data=tasks"); got != "env.data="+at("b/tasks") {
		t.Errorf("Beside gives %s", got)
	}
}

func TestMix(t *testing.T) {
	dir := t.TempDir()
	path := file(t, dir, "a.yaml", "env.mix:\n- {name: sokoban, size: 9, weight: 3}\n- name: search\n  data: q\n  sites: [a, b]\n")
	c := load(t, path, "env.mix.1.size=5")
	wantValues(t, c, "env.name=mix", "env.max_turns=15", "env.mix.0.size=9", "env.mix.0.weight=3", "env.mix.1.weight=1",
		"env.mix.1.max_turns=4", "env.mix.1.size=5")
	if got := c.parts()[1].Data; got != filepath.Join(dir, "q") {
		t.Errorf("the data is %s", got)
	}
	if back := load(t, file(t, dir, "b.yaml", string(c.YAML()))); !reflect.DeepEqual(back, c) {
		t.Errorf("%v in\n%s", Diff(c, back), c.YAML())
	}
	wantValues(t, load(t, path, "env.max_turns=6"), "env.mix.0.max_turns=6", "env.mix.1.max_turns=4")
	for override, want := range map[string]string{
		"env.mix.0.size=1": `override "env.mix.0.size=1": env.mix.0.size is 1`, "env.mix.1.weight=0": "above 0",
		"env.mix=[{name: sokoban, sise: 4}]": "did you mean env.mix.0.size?", "env.mix=a,b": "names no task",
		"env.mix=[{name: mix}]": "cannot hold", "env.mix=[{name: serch}]": "did you mean search?", "env.mix.0.name=search": "keeps its task",
		"env.mix.1.weights=1,-2": "an item of env.mix.1.weights is -2",
	} {
		_, err := loader.Load(path, []string{override})
		wantError(t, err, want)
	}
}

func TestAPretrainedModelIsSparedATinyRecipe(t *testing.T) {
	own := filepath.Dir(file(t, t.TempDir(), "config.json", `{"model_type": "qwen3", "rope_theta": 100}`))
	other := filepath.Dir(file(t, t.TempDir(), "config.json", `{"model_type": "qwen3", "rope_theta": 1000000}`))
	for model, tiny := range map[string]bool{"tiny": true, own: true, other: false, "org/name": false} {
		want := []string{"train.lr=1.0e-06", "clone.lr=0.002", "rollout.max_tokens=128"}
		if tiny {
			want = []string{"train.lr=0.001", "clone.lr=0.002", "rollout.max_tokens=16"}
		}
		overrides := []string{"model=" + model, "clone.lr=0.002"}
		wantValues(t, load(t, "small-tiny", overrides...), want...)
		if got := DefaultRecipe(overrides); (got == quickstart || got == testbed) != tiny {
			t.Errorf("%s starts from %q", model, got)
		}
	}
}
