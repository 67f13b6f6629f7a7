package webshop

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var (
	fullSize = flag.Int("products", 0, "products for BenchmarkFullSize to generate; the official catalogue has 1181436")
	measured = flag.String("measure", "", "set by BenchmarkFullSize for its child processes")
)

// BenchmarkFullSize generates a catalogue in the official format, and opens it twice, each time in a new process with
// one core. It needs about 4 kB of disk a product.
func BenchmarkFullSize(b *testing.B) {
	if *measured != "" {
		measure(b, *measured)
		return
	}
	if *fullSize == 0 {
		b.Skip("give -products=1181436")
	}
	dir := b.TempDir()
	generateFiles(b, dir, *fullSize)
	for _, phase := range []string{"first", "reopened"} {
		child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=FullSize", "-test.benchtime=1x", "-measure="+dir)
		child.Env = append(os.Environ(), "XDG_CACHE_HOME="+dir, "GOMAXPROCS=1")
		out, err := child.CombinedOutput()
		_, result, ok := strings.Cut(string(out), "measured: ")
		if err != nil || !ok {
			b.Fatalf("%v\n%s", err, out)
		}
		result, _, _ = strings.Cut(result, "\n")
		b.Logf("%s: %s", phase, result)
	}
	for _, pattern := range []string{"*.json", "arlarena/index/*"} {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			info, err := os.Stat(path)
			must(b, err)
			b.Logf("%s: %d MiB", info.Name(), info.Size()>>20)
		}
	}
}

// measure times the opening, and then 500 turns that each search for the whole text of a goal and draw the page. The
// searches are timed by the process's CPU clock, which other work on the machine does not stretch.
func measure(b *testing.B, dir string) {
	cpuTime := func() time.Duration {
		var now unix.Timespec
		must(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now))
		return time.Duration(now.Nano())
	}
	began := time.Now()
	s := open(b, defaults(), dir)
	fmt.Printf("measured: %d goals open in %.1f s (%.1f s of CPU); ", len(s.tasks), time.Since(began).Seconds(), cpuTime().Seconds())
	var times []time.Duration
	words := 0
	for task := range min(500, len(s.tasks)) {
		e, _ := start(b, s, strconv.Itoa(task))
		before := cpuTime()
		play(b, e, "search["+e.goal.text+"]")
		times, words = append(times, (cpuTime()-before).Round(10*time.Microsecond)), words+len(strings.Fields(e.goal.text))
		if len(e.results) != maxResults {
			b.Fatalf("%q finds %d products", e.goal.text, len(e.results))
		}
	}
	slices.Sort(times)
	status, err := os.ReadFile("/proc/self/status")
	must(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	kB, err := strconv.Atoi(strings.Fields(peak)[0])
	must(b, err)
	fmt.Printf("searches of %d words take %v (median) and %v (95th percentile); peak memory %d MiB\n",
		words/len(times), times[len(times)/2], times[len(times)*95/100], kB>>10)
}

// writer makes up text. As in the official small set, its commonest terms are in about half of the products.
type writer struct {
	*rand.Rand
	zipf       *rand.Zipf
	vocabulary []string
}

func newWriter() *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(1, 2)), vocabulary: make([]string, 2_000_000)}
	w.zipf = rand.NewZipf(w.Rand, 1.5, 70, uint64(len(w.vocabulary)-1))
	const consonants, vowels = "bcdfghjklmnprstv", "aiou"
	for i := range w.vocabulary {
		for n := i + 64; n > 0; n /= 64 {
			w.vocabulary[i] += string([]byte{consonants[n%16], vowels[n/16%4]})
		}
		w.vocabulary[i] += []string{"", "s", "ing"}[i%3]
	}
	// The words that every goal has must cost a search something.
	for i, word := range strings.Fields("color size find me price lower than dollars") {
		w.vocabulary[i*i*5] = word
	}
	return w
}

func (w *writer) word() string { return w.vocabulary[w.zipf.Uint64()] }

// text has a random number of words with a given mean. A fifth are stop words, and a tenth have punctuation.
func (w *writer) text(mean int) string {
	var b strings.Builder
	for range 1 + mean/2 + int(w.ExpFloat64()*float64(mean)/2) {
		switch w.IntN(10) {
		case 0, 1:
			b.WriteString([]string{"the ", "and ", "for ", "with "}[w.IntN(4)])
		case 2:
			b.WriteString(w.word() + ", ")
		default:
			b.WriteString(w.word() + " ")
		}
	}
	return b.String()
}

type object = map[string]any

// product has the small set's mean lengths: 18 words of name, 79 of description and 119 of bullets, and 7 goals.
func (w *writer) product(asin string) (entry, notes object) {
	name, options := w.text(18), object{}
	if w.IntN(100) < 48 {
		for _, option := range []string{"Color", "Size"} {
			values := make([]object, 1+w.IntN(11))
			for i := range values {
				values[i] = object{"value": w.word() + " " + strconv.Itoa(w.IntN(40))}
			}
			options[option] = values
		}
	}
	entry = object{
		"asin": asin, "name": name, "full_description": w.text(79), "customization_options": options,
		"small_description": []string{w.text(24), w.text(24), w.text(24), w.text(24), w.text(24)},
		"pricing":           fmt.Sprintf("$%d.99", w.IntN(200)), "category": w.vocabulary[w.IntN(5)], "query": w.vocabulary[w.IntN(300)],
		"product_category": w.word() + " › " + w.word() + " › " + w.word(),
	}
	attributes := []string{w.word() + " " + w.word(), w.word() + " " + w.word(), w.word() + " " + w.word()}
	if notes = (object{"attributes": attributes}); w.IntN(1000) < 415 {
		notes["instruction"] = "Find me " + attributes[0] + " " + firstWords(name, 30) + " with " + attributes[1]
		notes["instruction_attributes"] = attributes[:2]
	}
	return entry, notes
}

func generateFiles(t testing.TB, dir string, n int) {
	create := func(name string) *bufio.Writer {
		f, err := os.Create(filepath.Join(dir, name))
		must(t, err)
		t.Cleanup(func() { f.Close() })
		return bufio.NewWriterSize(f, 1<<20)
	}
	products, attributes, w := create(fullProducts), create("items_ins_v2.json"), newWriter()
	before := [2]string{"[", "{"}
	for i := range n {
		asin := fmt.Sprintf("B%09d", i*7919%1_000_000_000)
		entry, notes := w.product(asin)
		fmt.Fprint(products, before[0])
		fmt.Fprintf(attributes, "%s%q:", before[1], asin)
		must(t, json.NewEncoder(products).Encode(entry))
		must(t, json.NewEncoder(attributes).Encode(notes))
		before = [2]string{",", ","}
	}
	fmt.Fprint(products, "]")
	fmt.Fprint(attributes, "}")
	must(t, products.Flush())
	must(t, attributes.Flush())
}
