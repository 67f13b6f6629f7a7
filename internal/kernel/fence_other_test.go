//go:build !linux

package kernel

import "testing"

func fenced[T float32 | int32](_ *testing.T, n int) []T { return make([]T, n) }
