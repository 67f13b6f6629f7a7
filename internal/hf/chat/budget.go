package chat

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ardanlabs/jinja"
)

// The limits on one rendering count work, not time, so that a busy machine renders what an idle one does.
const (
	maxTurns  = 4_000_000 // of all loops, and calls of macros
	maxRange  = 100_000   // as in Jinja's sandbox
	maxDepth  = 100       // of blocks, of calls and of values
	maxText   = 64 << 20  // one value, and all that is printed
	maxWork   = 1 << 30   // all the values that are stored
	itemBytes = 32        // what an item of a list or a dictionary counts as
)

var (
	errLongText = fmt.Errorf("the template makes more text than the limit of %d MiB", maxText>>20)
	errTurns    = fmt.Errorf("the template passes the limit of %d turns of loops and calls of macros", maxTurns)
)

// budget is what one rendering has spent. The evaluator cannot be stopped from outside, so the rewriting has the
// template call these functions wherever it loops, calls, stores or prints.
type budget struct{ turns, calls, work, printed int }

func (b *budget) install(vars map[string]jinja.Value) {
	for name, f := range map[string]func([]jinja.Value) (jinja.Value, error){
		ownPrefix + "each": b.each, ownPrefix + "enter": b.enter, ownPrefix + "leave": b.leave,
		ownPrefix + "keep": b.keep, ownPrefix + "print": b.print, "range": b.numbers,
	} {
		vars[name] = jinja.NewCallable(name, func(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) { return f(args) })
	}
}

// each pays for a whole loop before it starts.
func (b *budget) each(args []jinja.Value) (jinja.Value, error) {
	switch v := args[0]; {
	case v.IsList():
		b.turns += v.AsList().Len()
	case v.IsDict():
		b.turns += v.AsDict().Len()
	case v.IsString():
		b.turns += len(v.AsString())
	}
	if b.turns > maxTurns {
		return jinja.None(), errTurns
	}
	return args[0], nil
}

// enter starts a macro, given its arguments.
func (b *budget) enter(args []jinja.Value) (jinja.Value, error) {
	if b.calls++; b.calls > maxDepth {
		return jinja.None(), fmt.Errorf("macros call one another more than %d deep", maxDepth)
	}
	if b.turns++; b.turns > maxTurns {
		return jinja.None(), errTurns
	}
	_, err := b.size(jinja.NewList(args), 0)
	return jinja.None(), err
}

func (b *budget) leave([]jinja.Value) (jinja.Value, error) {
	b.calls--
	return jinja.None(), nil
}

func (b *budget) keep(args []jinja.Value) (jinja.Value, error) {
	if args[0].IsString() {
		b.work += len(args[0].AsString())
	}
	_, err := b.size(args[0], 0)
	return args[0], err
}

func (b *budget) print(args []jinja.Value) (jinja.Value, error) {
	if _, err := b.size(args[0], 0); err != nil {
		return jinja.None(), err
	}
	text := str(args[0])
	if b.printed += len(text); b.printed > maxText {
		return jinja.None(), errLongText
	}
	return jinja.NewString(text), nil
}

// size returns about how many bytes a value takes when printed.
func (b *budget) size(v jinja.Value, depth int) (total int, err error) {
	add := func(key string, item jinja.Value) bool {
		var n int
		n, err = b.size(item, depth+1)
		total += itemBytes + len(key) + n
		return err == nil && total <= maxText
	}
	switch b.work += itemBytes; {
	case b.work > maxWork:
		return 0, fmt.Errorf("the template stores more than the limit of %d MiB in all", maxWork>>20)
	case depth > maxDepth:
		return 0, fmt.Errorf("a value holds itself, or is nested more than %d deep", maxDepth)
	case v.IsString():
		total = len(v.AsString())
	case v.IsList():
		for _, item := range v.AsList().Items {
			if !add("", item) {
				break
			}
		}
	case v.IsDict():
		for _, key := range v.AsDict().Keys {
			if !add(key, v.AsDict().Data[key]) {
				break
			}
		}
	}
	if err == nil && total > maxText {
		err = errLongText
	}
	return total, err
}

// numbers is range.
func (b *budget) numbers(args []jinja.Value) (jinja.Value, error) {
	if len(args) == 1 {
		args = []jinja.Value{jinja.NewInt(0), args[0]}
	}
	start, stop, step := integer(args[0]), integer(args[1]), integer(argument(append(args, jinja.NewInt(1)), nil, 2, ""))
	count := math.Ceil((float64(stop) - float64(start)) / float64(step))
	if step == 0 || count > maxRange {
		return jinja.None(), fmt.Errorf("range(%d, %d, %d) is longer than the limit of %d", start, stop, step, maxRange)
	}
	items := make([]jinja.Value, int(max(0, count)))
	for i := range items {
		items[i] = jinja.NewInt(start + int64(i)*step)
	}
	return b.keep([]jinja.Value{jinja.NewList(items)})
}

// integer also takes a float, which is what the evaluator makes of 2 ** 3.
func integer(v jinja.Value) int64 {
	switch {
	case v.IsFloat():
		return int64(v.AsFloat())
	case v.IsBool() && v.AsBool():
		return 1
	case v.IsBool():
		return 0
	}
	return v.AsInt()
}

// times is the operator *. It and replace can make a huge text in one step, so they look first.
func times(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	x, y := args[0], args[1]
	if y.IsString() || y.IsFloat() {
		x, y = y, x
	}
	switch {
	case x.IsString() && float64(len(x.AsString()))*float64(integer(y)) > maxText:
		return jinja.None(), errLongText
	case x.IsString():
		return jinja.NewString(strings.Repeat(x.AsString(), int(max(0, integer(y))))), nil
	case x.IsFloat() && y.IsFloat():
		return jinja.NewFloat(x.AsFloat() * y.AsFloat()), nil
	case x.IsFloat():
		return jinja.NewFloat(x.AsFloat() * float64(integer(y))), nil
	}
	return jinja.NewInt(integer(x) * integer(y)), nil
}

func replace(args []jinja.Value, named map[string]jinja.Value) (jinja.Value, error) {
	text, from, to := str(args[0]), str(args[1]), str(args[2])
	count := strings.Count(text, from)
	if most := argument(args, named, 3, "count"); most.IsInt() && most.AsInt() >= 0 {
		count = min(count, int(most.AsInt()))
	}
	if len(text)+count*(len(to)-len(from)) > maxText {
		return jinja.None(), errLongText
	}
	return jinja.NewString(strings.Replace(text, from, to, count)), nil
}

// unchangeable stands for the methods that could put a list or a dictionary inside itself.
func unchangeable([]jinja.Value, map[string]jinja.Value) (jinja.Value, error) {
	return jinja.None(), errors.New("append, insert and update are not allowed in a chat template, here or in transformers")
}
