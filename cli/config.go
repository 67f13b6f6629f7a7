package cli

import "cmp"

type configCommand struct {
	Args []string `arg:"" optional:"" name:"recipe|file.yaml|key=value" help:"A recipe or a YAML file (default: sokoban-tiny), and keys to change."`
}

func (c *configCommand) Run(a *app) error {
	source, overrides, err := splitArgs(c.Args)
	if err != nil {
		return err
	}
	cfg, err := a.load(cmp.Or(source, defaultRecipe), overrides)
	if err != nil {
		return err
	}
	for _, w := range cfg.Warnings() {
		a.console.Warn(w)
	}
	_, err = a.out.Write(cfg.YAML())
	return err
}
