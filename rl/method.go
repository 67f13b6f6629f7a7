package rl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Method is the hooks that a row picks, with their state. Its stages are called one at a time.
type Method struct {
	Dials Dials
	Row   Row // every dial, the hooks' too
	Needs Needs

	hooks     []any // in the order that they run
	kinds     []kind
	surrogate Surrogate
}

// New checks a row and makes its method. It does no I/O. An error starts with a dial's name.
func New(row Row) (_ *Method, err error) {
	m := &Method{}
	if m.Row, err = row.complete(); err != nil {
		return nil, err
	}
	m.Row.turn(&m.Dials)
	m.Dials.all = &m.Row
	for _, picker := range []string{"advantage", "surrogate"} {
		if err := m.pick(picker); err != nil {
			return nil, err
		}
	}
	m.surrogate = m.hooks[1].(Surrogate)
	for _, k := range kinds {
		if hook, ok := m.Row.turn(k.fresh()).(Optional); ok && hook.On() {
			m.hooks, m.kinds = append(m.hooks, hook), append(m.kinds, k)
		}
	}
	m.Needs.Reference = m.Dials.KLCoef > 0
	for hook := range each[Needy](m) {
		m.Needs.add(hook.Needs())
	}
	for hook := range each[Validator](m) {
		if err := hook.Validate(m.Dials); err != nil {
			return nil, err
		}
	}
	var branching []string
	for i, hook := range m.hooks {
		if _, ok := hook.(Branch); !ok {
			continue
		}
		if branching = append(branching, m.kinds[i].name); m.Dials.MaxLag > 0 && learns(hook) {
			return nil, fmt.Errorf("max_lag would have the hook %s play one batch while it learns from another; make it two hooks", m.kinds[i].name)
		}
	}
	if len(branching) > 1 {
		return nil, fmt.Errorf("%s each decide where episodes start, so only one can be on", strings.Join(branching, " and "))
	}
	if err := errors.Join(m.Dials.validate(m.Needs), m.checkState()); err != nil {
		return nil, err
	}
	return m, nil
}

// SwitchOn adds the optional hooks that some more dials turn on. Those that the method has stay as they are.
func (m *Method) SwitchOn(more Row) error {
	row := maps.Clone(m.Row)
	maps.Copy(row, more)
	next, err := New(row)
	if err != nil {
		return err
	}
	for i, k := range next.kinds {
		if old := slices.IndexFunc(m.kinds, func(o kind) bool { return o.name == k.name && o.picker == k.picker }); old >= 0 {
			next.hooks[i] = m.hooks[old]
		}
	}
	next.surrogate = m.surrogate
	*m = *next
	return nil
}

// pick adds the hook that a dial names.
func (m *Method) pick(picker string) error {
	value := m.Row[picker].(string)
	var names []string
	for _, k := range kinds {
		if k.picker != picker {
			continue
		}
		hook := m.Row.turn(k.fresh())
		if family, ok := hook.(Family); ok && family.Accepts(value) || !ok && k.name == value {
			m.hooks, m.kinds = append(m.hooks, hook), append(m.kinds, k)
			return nil
		}
		names = append(names, k.name)
	}
	return fmt.Errorf("%s is %q; it must be one of %s", picker, value, strings.Join(names, ", "))
}

// each yields the method's hooks that are a T.
func each[T any](m *Method) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, hook := range m.hooks {
			if t, ok := hook.(T); ok && !yield(t) {
				return
			}
		}
	}
}

// learns reports whether a hook fills a stage that comes after play.
func learns(hook any) bool {
	switch hook.(type) {
	case Score, Credit, Surrogate, Schedule:
		return true
	}
	return false
}

// Entangled reports whether a hook that chooses or curates also takes part in learning, so that the two cannot go on at once.
func (m *Method) Entangled() bool {
	return slices.ContainsFunc(m.hooks, func(hook any) bool {
		_, chooses := hook.(Choose)
		_, curates := hook.(Curate)
		return (chooses || curates) && learns(hook)
	})
}

// Fit checks the size of a group; see [Fitter].
func (m *Method) Fit(groupSize int) (err error) {
	for hook := range each[Fitter](m) {
		err = errors.Join(err, hook.Fit(groupSize))
	}
	return err
}

// Open readies the hooks for a run; see [Opener]. Close must follow, even after an error.
func (m *Method) Open(ctx context.Context, python string) error {
	for hook := range each[Opener](m) {
		if err := hook.Open(ctx, python); err != nil {
			return err
		}
	}
	return nil
}

// Close frees what the hooks hold.
func (m *Method) Close() (err error) {
	for hook := range each[io.Closer](m) {
		err = errors.Join(err, hook.Close())
	}
	return err
}

// Inert says why a dial cannot affect training under the others. It returns "" if it can, and for the dials that only
// shape diagnostics.
func (m *Method) Inert(dial string) (reason string) {
	for hook := range each[Idler](m) {
		if reason := hook.Inert(dial, m.Dials); reason != "" {
			return reason
		}
	}
	owns := func(k kind) bool { return slices.Contains(k.dials, dial) }
	if slices.Contains(commonDials, dial) || slices.ContainsFunc(m.kinds, owns) {
		return m.Dials.inert(dial, m.Needs)
	}
	var ways []string
	for _, k := range kinds {
		switch {
		case !owns(k):
		case k.picker != "":
			ways = append(ways, k.picker+"="+k.name)
		case slices.ContainsFunc(k.switches, func(s string) bool { return s == dial || strings.HasPrefix(s, dial+"=") }):
			return ""
		default:
			ways = append(ways, k.switches...)
		}
	}
	return "it needs " + strings.Join(ways, " or ")
}
