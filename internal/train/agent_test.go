package train

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/engine/native"
	"arlarena/internal/serve/agent"
)

// The test's own binary is the agent: it asks twice, and pays for a first reply of "door". While the file that it is
// given exists, it is down.
func init() {
	if len(os.Args) != 3 || os.Args[1] != "be-the-agent" {
		return
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		var episode struct {
			URL string `json:"base_url"`
		}
		if _, err := os.Stat(os.Args[2]); err == nil || json.Unmarshal(input.Bytes(), &episode) != nil {
			os.Exit(1)
		}
		var answer struct {
			Choices []struct{ Message struct{ Content string } }
		}
		post := func(path, body string) {
			response, err := http.Post(episode.URL+path, "application/json", strings.NewReader(body))
			if err != nil || json.NewDecoder(response.Body).Decode(&answer) != nil {
				os.Exit(1)
			}
			response.Body.Close()
		}
		const chat = `{"messages":[{"role":"user","content":"door"}%s]}`
		post("/chat/completions", fmt.Sprintf(chat, ""))
		reply := answer.Choices[0].Message.Content
		post("/chat/completions", fmt.Sprintf(chat, `,{"role":"assistant","content":"`+reply+`"},{"role":"user","content":"?"}`))
		post("/reward", fmt.Sprintf(`{"reward":%d}`, strings.Count(reply, "door")))
	}
	os.Exit(0)
}

// lettering is the native engine, except that it spells its words letter by letter, though each is a token too.
type lettering struct {
	engine.Engine `yaml:"-"`
	trained       []engine.Sequence
	stepped       func()
}

func (l *lettering) Validate() error { return nil }

func (l *lettering) Open(ctx context.Context, s engine.Settings) (_ engine.Engine, err error) {
	l.Engine, err = native.Kind.Defaults().Open(ctx, s)
	return l, err
}

func (l *lettering) Sample(ctx context.Context, r engine.Request) (engine.Completion, error) {
	reply := append([]int32([]string{"door", "wall"}[r.Seed%2]), r.StopTokens[0])
	scores, err := l.Score(ctx, engine.Policy, engine.Batch{Sequences: []engine.Sequence{{Prompt: r.Prompt, Reply: reply}}, Temperature: 1})
	if err != nil {
		return engine.Completion{}, err
	}
	return engine.Completion{Tokens: reply, Logprobs: scores[0].Logprobs, Entropies: scores[0].Entropies}, nil
}

func (l *lettering) Accumulate(ctx context.Context, b engine.Batch, loss engine.Loss) error {
	if l.trained = append(l.trained, b.Sequences...); l.stepped != nil {
		l.stepped()
	}
	return l.Engine.Accumulate(ctx, b, loss)
}

// trainAgent starts or resumes a run in dir. The agent is down while dir has a file named down.
func trainAgent(t *testing.T, dir string, l *lettering, keys ...string) error {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	program, err := os.Executable()
	must(t, err)
	var rows string
	for i := range 10 {
		rows += fmt.Sprintf(`{"n":%d,"a":"door","b":"wall"}`+"\n", i)
	}
	data := filepath.Join(dir, "tasks.jsonl")
	must(t, os.WriteFile(data, []byte(rows), 0o666))
	o := Options{Dir: filepath.Join(dir, "run"), Resume: true, Report: &attempt{}, Loader: config.Loader{
		Envs: []env.Kind{agent.Kind}, Engines: []engine.Kind{{Name: "native", Defaults: func() engine.Options { return l }}},
	}}
	keys = slices.Concat(strings.Fields(`env.name=agent env.workers=1 threads=1 rollout.max_tokens=8 guard=off
		train.iterations=2 train.groups=8 train.group_size=2 train.minibatches=2 train.lr=1e-3 eval.tasks=1`), keys,
		[]string{"env.data=" + data, fmt.Sprintf(`env.command="%s" be-the-agent "%s"`, program, filepath.Join(dir, "down"))})
	o.Config, err = o.Loader.Load("", keys)
	must(t, err)
	trainer, err := Prepare(t.Context(), o)
	must(t, err)
	defer trainer.Close()
	_, err = trainer.Run(t.Context())
	return err
}

func TestAnAgentsRepliesAreTrainedOnAsSampled(t *testing.T) {
	for _, method := range []string{"sampo", "ppo"} {
		l := &lettering{}
		must(t, trainAgent(t, t.TempDir(), l, "method="+method, "train.iterations=1"))
		tokenizer, seen := l.Info().Tokenizer, map[string]bool{}
		if len(tokenizer.Encode("door")) != 1 || len(tokenizer.Encode("wall")) != 1 {
			t.Fatal("the tokenizer would spell the words as the model does")
		}
		spell := func(ids []int32) (text string) {
			for _, id := range ids {
				text += strings.Trim(tokenizer.Decode([]int32{id}, false), "<|>") + " "
			}
			return text
		}
		for _, s := range l.trained {
			seen[spell(s.Prompt)+"→ "+spell(s.Reply)] = true
		}
		for _, prompt := range []string{"", "d o o r end ? assistant ", "w a l l end ? assistant "} {
			for _, reply := range []string{"d o o r end ", "w a l l end "} {
				if want := "door assistant " + prompt + "→ " + reply; !seen[want] || len(seen) != 6 {
					t.Fatalf("%s: want %q among six sequences, got %v", method, want, seen)
				}
			}
		}
	}
}

func TestARunSurvivesItsAgentGoingDown(t *testing.T) {
	steady, broken := t.TempDir(), t.TempDir()
	must(t, trainAgent(t, steady, &lettering{}, "method=grpo"))
	down := filepath.Join(broken, "down")
	err := trainAgent(t, broken, &lettering{stepped: func() { must(t, os.WriteFile(down, nil, 0o666)) }}, "method=grpo")
	if err == nil || !strings.Contains(err.Error(), "tasks in a row") || !strings.Contains(err.Error(), "iteration 1 is saved") {
		t.Fatalf("got %v", err)
	}
	must(t, os.Remove(down))
	must(t, trainAgent(t, broken, &lettering{}, "method=grpo"))
	if weightsIn(t, steady, "run", "model") != weightsIn(t, broken, "run", "model") {
		t.Error("the resumed run ended with other weights")
	}
}
