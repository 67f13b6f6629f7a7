package rundir

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
)

// Limits on metrics.jsonl. A real line has about 50 names and 1.5 KB.
const (
	maxLineBytes = 1 << 20
	maxPhases    = 64
	maxCells     = 1 << 27 // lines × names of a phase, at 8 bytes each
)

// History is metrics.jsonl in columns. The zero value is empty, and [History.Read] adds what has been written since.
type History struct {
	Phases map[string]*Table

	offset int64  // the end of the last line read
	last   []byte // that line
	lines  int
}

// Table holds the lines of one phase.
type Table struct {
	Iterations []int
	// Columns have a value for each line: NaN where it has none or null, and 1 or 0 for a boolean. Timings are named
	// time/NAME.
	Columns map[string][]float64
	Texts   []Text // such as the guard's events
}

// Text is a metric that is a string.
type Text struct {
	Iteration   int
	Name, Value string
}

// Phase returns the lines of a phase, or an empty table.
func (h *History) Phase(name string) *Table {
	if t := h.Phases[name]; t != nil {
		return t
	}
	return &Table{}
}

// ReadMetrics brings h up to date with the run's metrics.jsonl; see [History.Read]. A missing file is an empty one.
func (f *Folder) ReadMetrics(h *History) (restarted bool, err error) {
	path := f.path(metricsFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h.Read(path, bytes.NewReader(nil))
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	return h.Read(path, file)
}

// Read adds the lines that follow those read before, and leaves an unfinished last line for the next call. If a resume
// has cut the file back meanwhile, it starts again and says so. After an error, h holds the lines before the bad one.
func (h *History) Read(name string, file io.ReaderAt) (restarted bool, err error) {
	// A line ends with its timings, so one that was written again differs.
	seen := make([]byte, len(h.last))
	if n, _ := file.ReadAt(seen, h.offset-int64(len(seen))); !bytes.Equal(seen[:n], h.last) {
		*h, restarted = History{}, true
	}
	lines := bufio.NewScanner(io.NewSectionReader(file, h.offset, math.MaxInt64-h.offset))
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
			return end, data[:end], nil
		}
		return 0, nil, nil
	})
	var line flatLine
	for lines.Scan() {
		if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 {
			if err = line.parse(text); err == nil {
				err = h.add(&line)
			}
			if err != nil {
				return restarted, fmt.Errorf("%s:%d: %w", name, h.lines+1, err)
			}
		}
		h.offset, h.last = h.offset+int64(len(lines.Bytes())), append(h.last[:0], lines.Bytes()...)
		h.lines++
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return restarted, fmt.Errorf("%s:%d: a line has at most %d KiB", name, h.lines+1, maxLineBytes>>10)
	}
	return restarted, lines.Err()
}

func (h *History) add(line *flatLine) error {
	t := h.Phases[line.phase]
	if t == nil {
		if len(h.Phases) == maxPhases {
			return fmt.Errorf("a run has at most %d phases", maxPhases)
		}
		if t = (&Table{Columns: map[string][]float64{}}); h.Phases == nil {
			h.Phases = map[string]*Table{}
		}
		h.Phases[line.phase] = t
	}
	row := len(t.Iterations)
	if (row+1)*(len(t.Columns)+len(line.numbers)) > 2*maxCells {
		return fmt.Errorf("a phase has at most %d values", maxCells)
	}
	t.Iterations = append(t.Iterations, line.iteration)
	filled := 0
	for _, n := range line.numbers {
		column := t.Columns[n.name]
		if len(column) <= row {
			filled++
		}
		t.Columns[n.name] = append(fill(column, row)[:row], n.value)
	}
	if filled < len(t.Columns) {
		for name, column := range t.Columns {
			t.Columns[name] = fill(column, row+1)
		}
	}
	for _, text := range line.texts {
		text.Iteration = line.iteration
		t.Texts = append(t.Texts, text)
	}
	return nil
}

func fill(column []float64, length int) []float64 {
	for len(column) < length {
		column = append(column, math.NaN())
	}
	return column
}
