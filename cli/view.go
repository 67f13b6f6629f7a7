package cli

import (
	"errors"
	"fmt"

	"arlarena/internal/serve"
	"arlarena/internal/web"
)

// usualViewPort keeps a bookmark or an SSH tunnel working from one day to the next.
const usualViewPort = 8765

type viewCommand struct {
	Dir  string `arg:"" optional:"" default:"runs" help:"A study's folder, any folder of runs, or one run (default: runs)."`
	Port *int   `help:"The port on 127.0.0.1; 0 picks a free one (default: 8765 if that is free)."`
}

func (c *viewCommand) Run(a *app) (err error) {
	site, err := web.Open(c.Dir)
	if err != nil {
		return usageError{err}
	}
	defer func() { err = errors.Join(err, site.Close()) }()
	server, err := c.listen()
	if err != nil {
		return usageError{err}
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	ctx, cancel := a.interruptible()
	defer cancel()
	a.console.Note(fmt.Sprintf("showing %s until Ctrl-C, at", c.Dir))
	if _, err := fmt.Fprintln(a.out, server.URL()); err != nil {
		return err
	}
	return server.Serve(ctx, site.Handler())
}

func (c *viewCommand) listen() (*serve.Server, error) {
	if c.Port != nil {
		return serve.Listen(serve.Options{Port: *c.Port})
	}
	if server, err := serve.Listen(serve.Options{Port: usualViewPort}); err == nil {
		return server, nil
	}
	return serve.Listen(serve.Options{})
}
