package rundir

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

var errNotRewound = errors.New("rundir: a resumed run must be rewound before it is written to")

// logs are the two files that grow in place.
type logs struct {
	metrics, events *os.File
	size            int64 // of the whole lines in metrics
}

// Log adds a line to metrics.jsonl, and its numbers to TensorBoard. Values are numbers, bools and strings; whatever
// depends on the clock belongs in time.
func (r *Run) Log(phase string, iteration int, values map[string]any, time map[string]float64) error {
	if r.logs == nil {
		return errNotRewound
	}
	line, err := metricsLine(phase, iteration, values, time)
	if err != nil {
		return fmt.Errorf("%s: %s %d: %w", r.path(metricsFile), phase, iteration, err)
	}
	// The event is made from the line, as it is on resume, so that the two cannot differ.
	event, err := scalarEvent(line, now())
	if err != nil {
		return err
	}
	if _, err := r.logs.metrics.WriteAt(line, r.logs.size); err != nil {
		// A full disk may have taken half of the line.
		return errors.Join(err, r.logs.metrics.Truncate(r.logs.size))
	}
	r.logs.size += int64(len(line))
	_, err = r.logs.events.Write(event)
	return err
}

func metricsLine(phase string, iteration int, values map[string]any, time map[string]float64) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	var err error
	add := func(before string, v any) {
		line.WriteString(before)
		if e := encoder.Encode(v); e != nil {
			err = e
			return
		}
		line.Truncate(line.Len() - 1) // the encoder's newline
	}
	add(`{"phase":`, phase)
	add(`,"iteration":`, iteration)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name == "phase" || name == "iteration" || name == "time" {
			return nil, fmt.Errorf("the name %s is reserved", name)
		}
		v, ok := scalar(values[name])
		if !ok {
			return nil, fmt.Errorf("%s is a %T, not a number, a bool or a string", name, values[name])
		}
		add(",", name)
		add(":", v)
	}
	clock := make(map[string]any, len(time))
	for name, v := range time {
		clock[name], _ = scalar(v)
	}
	add(`,"time":`, clock)
	line.WriteString("}\n")
	return line.Bytes(), err
}

// scalar returns v in a form that JSON can hold, and whether it is fit for a flat line.
func scalar(v any) (any, bool) {
	r := reflect.ValueOf(v)
	if v == nil || r.CanFloat() && (math.IsNaN(r.Float()) || math.IsInf(r.Float(), 0)) {
		return nil, true
	}
	return v, r.CanFloat() || r.CanInt() || r.CanUint() || r.Kind() == reflect.Bool || r.Kind() == reflect.String
}

// replay writes to temp an event file for the first size bytes of metrics.jsonl, and so checks them.
func (r *Run) replay(size int64, temp string) error {
	path := r.path(metricsFile)
	metrics, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer metrics.Close()
	clock := wallTimes(r.path(eventsDir))
	return writeSynced(temp, func(w io.Writer) error {
		if _, err := w.Write(versionEvent(clock())); err != nil {
			return err
		}
		lines := bufio.NewReader(io.LimitReader(metrics, size))
		for n, read := 1, int64(0); read < size; n++ {
			line, err := lines.ReadBytes('\n')
			read += int64(len(line))
			if errors.Is(err, io.EOF) {
				return alteredError{fmt.Errorf("%s:%d: the line is missing or cut short", path, n)}
			} else if err != nil {
				return err
			}
			event, err := scalarEvent(line, clock())
			if err != nil {
				return alteredError{fmt.Errorf("%s:%d: %w", path, n, err)}
			}
			if _, err := w.Write(event); err != nil {
				return err
			}
		}
		return nil
	})
}

// alteredError says that metrics.jsonl no longer holds what a checkpoint counted on.
type alteredError struct{ error }

// openLogs cuts metrics.jsonl to size and puts the replayed event file in place of the earlier ones.
func (r *Run) openLogs(size int64, replayed string) error {
	if err := os.Truncate(r.path(metricsFile), size); err != nil {
		return err
	}
	dir := r.path(eventsDir)
	for _, path := range eventFiles(dir) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	// A new name makes a TensorBoard that is already running read the file from its start.
	path := filepath.Join(dir, fmt.Sprintf("%s%d%s", eventsPrefix, int64(now()), eventsSuffix))
	if err := rename(replayed, path); err != nil {
		return err
	}
	metrics, err := os.OpenFile(r.path(metricsFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	events, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		metrics.Close()
		return err
	}
	r.logs = &logs{metrics: metrics, events: events, size: size}
	return nil
}

func (r *Run) closeLogs() error {
	l := r.logs
	if l == nil {
		return nil
	}
	r.logs = nil
	return errors.Join(l.metrics.Sync(), l.metrics.Close(), l.events.Close())
}
