//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

func isolation(context.Context, python, Config) (func() (process, error), error) {
	return nil, errors.New("the model's code is isolated with bubblewrap, which only Linux has: run in a Linux virtual machine. " + otherWays)
}
