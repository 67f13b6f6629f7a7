package cli_test

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"arlarena/internal/config"
	"arlarena/recipes"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/config.md")

func TestDocsListEveryKey(t *testing.T) {
	const path, marker = "../docs/config.md", "<!-- The rest is the output of: arlarena list keys -->\n\n"
	list := exec.Command("arlarena", "list", "keys")
	list.Env = append(os.Environ(), builtInOnly+"=1")
	keys, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	if *update {
		err = os.WriteFile(path, []byte(written+marker+string(keys)), 0o644)
	} else if generated != string(keys) {
		t.Error("docs/config.md is out of date; run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryRecipeStarts(t *testing.T) {
	all, err := config.Loader{Recipes: recipes.FS}.ListRecipes()
	if err != nil || len(all) == 0 {
		t.Fatalf("%d recipes: %v", len(all), err)
	}
	// The tiny model spells a pretrained model's replies out in bytes, so they need more room.
	brief := strings.Fields(`model=tiny lora.rank=0 rollout.max_tokens=140 env.draws=200 env.max_turns=9 clone.steps=2 clone.batch=2
		clone.episodes=2 train.iterations=1 train.groups=1 train.group_size=2 train.passes=1 eval.tasks=1`)
	for _, r := range all {
		args := append([]string{"train", r.Name, "--out", t.TempDir()}, brief...)
		if out, err := exec.Command("arlarena", args...).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", r.Name, err, out)
		}
		if out, err := exec.Command("arlarena", "config", r.Name).CombinedOutput(); err != nil || strings.Contains(string(out), "warning:") {
			t.Errorf("%s: %v\n%s", r.Name, err, out)
		}
	}
}
