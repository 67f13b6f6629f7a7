package dataset

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Task is what [ReadTasks] decides about a row.
type Task struct {
	ID    string // the row's own "id", or else "NAME#N" for the Nth row of a file; made unique with "~2", "~3", ...
	Split string // "train", "valid" or "test"
}

// ReadTasks reads the rows of some files as [ReadRows] does, and returns a Task for each, in order. visit returns the
// row's content, such as its question. Contents that differ only in case and white space count as the same.
//
// A row's split is what its "split" column or its file's name says; where they differ, the one that holds it out. The
// rows of which neither says anything are test rows if others are said to be for training, and else training rows. If
// that would leave nothing to train on or nothing held out, a hash of the content puts a tenth in valid and the rest in
// train. Rows with the same content are all kept, in the most held out of their splits.
func ReadTasks(files []File, visit func(File, Row) (content string, err error), columns ...string) ([]Task, error) {
	var tasks []Task
	var rows []splitRow
	taken := map[string]int{}
	for _, file := range files {
		byName, before := fileSplit(file.Name), len(tasks)
		err := ReadRows(file.Path, func(row Row) error {
			content, err := visit(file, row)
			id, _ := row.Get("id", "_id", "unique_id").Text() // anything else is no id
			id = cmp.Or(strings.TrimSpace(id), file.Name+"#"+strconv.Itoa(len(tasks)-before+1))
			column, _ := row.Get("split").Text()
			tasks = append(tasks, Task{ID: unique(id, taken)})
			rows = append(rows, splitRow{contentHash(content), max(byName, splitIn(column))})
			return err
		}, columns...)
		if err != nil {
			return nil, err
		}
		if len(tasks) == before {
			return nil, fmt.Errorf("%s: the file has no rows", file.Path)
		}
	}
	settle(rows)
	for i, row := range rows {
		tasks[i].Split = splitNames[row.split]
	}
	return tasks, nil
}

func unique(id string, taken map[string]int) string {
	name := id
	for taken[name] > 0 {
		taken[id]++
		name = id + "~" + strconv.Itoa(taken[id])
	}
	taken[name] = 1
	return name
}

// split is ordered by how strictly a row is held out.
type split int

const (
	unsaid split = iota
	train
	valid
	test
)

var (
	splitNames = [...]string{train: "train", valid: "valid", test: "test"}
	splitWords = map[string]split{
		"train": train, "training": train,
		"valid": valid, "validation": valid, "val": valid, "dev": valid,
		"test": test, "testing": test, "eval": test, "evaluation": test,
	}
)

// fileSplit asks a file's own name, then each folder above it.
func fileSplit(name string) split {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if s := splitIn(path.Base(name)); s != unsaid {
			return s
		}
	}
	return unsaid
}

// splitIn returns the split that the whole words of a text name, if they name just one.
func splitIn(text string) (found split) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		s := splitWords[word]
		if s != unsaid && found != unsaid && s != found {
			return unsaid
		}
		found = max(found, s)
	}
	return found
}

type splitRow struct {
	content uint64
	split   split
}

func contentHash(content string) uint64 {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(content))), " ")))
	return binary.BigEndian.Uint64(sum[:])
}

// settle gives every row a split, by the rule of [ReadTasks].
func settle(rows []splitRow) {
	trains := func(r splitRow) bool { return r.split == train }
	others := train
	if slices.ContainsFunc(rows, trains) {
		others = test
	}
	strictest := map[uint64]split{}
	for _, r := range rows {
		strictest[r.content] = max(strictest[r.content], cmp.Or(r.split, others))
	}
	training := 0
	for i := range rows {
		if rows[i].split = strictest[rows[i].content]; trains(rows[i]) {
			training++
		}
	}
	if training > 0 && training < len(rows) || len(rows) == 0 {
		return
	}
	// The lowest hash is held out and the highest is not, so that even two rows can be trained and evaluated on.
	byHash := func(a, b splitRow) int { return cmp.Compare(a.content, b.content) }
	lowest, highest := slices.MinFunc(rows, byHash).content, slices.MaxFunc(rows, byHash).content
	for i, r := range rows {
		rows[i].split = train
		if r.content != highest && (r.content == lowest || r.content < 1<<64/10) {
			rows[i].split = valid
		}
	}
}
