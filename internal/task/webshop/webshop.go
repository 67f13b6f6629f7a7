package webshop

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"arlarena/env"
)

// Kind is the WebShop task.
var Kind = env.Kind{
	Name:     "webshop",
	About:    "search a shop and buy what an instruction asks for, on the official catalogue or a generated one",
	MaxTurns: 15,
	History:  2,
	Defaults: func() env.Options {
		return &options{Catalogue: "auto", Goals: "synthetic", Splits: "arlarena", Prompt: "official"}
	},
}

type options struct {
	Catalogue string `yaml:"catalogue" doc:"which products to read from the folder: small, full, or auto for the smallest that is there"`
	Goals     string `yaml:"goals" doc:"synthetic or human"`
	Splits    string `yaml:"splits" doc:"arlarena (500 valid), original (500 test, 1,000 valid), or products (every goal of a tenth of the products is valid)"`
	GoalSeed  int    `yaml:"goal_seed" doc:"seeds prices, price caps and the order of the goals; the original WebShop shuffles with 233"`
	Prompt    string `yaml:"prompt" doc:"official; plain (the shop's own text, answered by a bare action); or compact, for the tiny model"`
	Template  string `yaml:"template" doc:"your own prompt, as the text of a Go template"`
}

func (o *options) Validate() error {
	for _, key := range []struct{ name, value, choices string }{
		{"catalogue", o.Catalogue, "auto, small, full"},
		{"goals", o.Goals, "synthetic, human"},
		{"splits", o.Splits, "arlarena, original, products"},
		{"prompt", o.Prompt, "official, plain, compact"},
	} {
		if !slices.Contains(strings.Split(key.choices, ", "), key.value) {
			return fmt.Errorf("env.%s is %q: want one of %s", key.name, key.value, key.choices)
		}
	}
	if o.GoalSeed < 0 || o.GoalSeed > math.MaxInt32 {
		return fmt.Errorf("env.goal_seed is %d: want 0 to %d", o.GoalSeed, math.MaxInt32)
	}
	_, err := parseTemplate(o.Template, 1)
	return err
}

func (o *options) Open(ctx context.Context, settings env.Settings) (env.Source, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	s := &source{compact: o.Prompt == "compact", plain: o.Prompt == "plain", maxTurns: settings.MaxTurns, history: max(settings.History, 0)}
	var err error
	if s.template, err = parseTemplate(o.Template, s.history); err != nil {
		return nil, err
	}
	if s.compact && s.template == nil {
		s.history = 0
	}
	if settings.Data == "" {
		s.catalogue, err = starterCatalogue(ctx)
	} else {
		s.catalogue, err = openFolder(ctx, settings.Data, settings.Encoding, o)
	}
	if err != nil {
		return nil, err
	}
	if err = s.list(o, settings.Data); err == nil && settings.Data == "" && o.Splits != "original" {
		err = s.addTest(ctx, o)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}
