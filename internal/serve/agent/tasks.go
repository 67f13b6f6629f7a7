package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"arlarena/env"
	"arlarena/internal/dataset"
)

type taskList struct {
	info  env.Info
	tasks []env.Task
	rows  map[string]json.RawMessage // by id; nil for numbered tasks
}

// row returns what the agent is told of a task.
func (l *taskList) row(id string) json.RawMessage {
	if l.rows == nil {
		return json.RawMessage(`{"number":` + id + `}`)
	}
	return l.rows[id]
}

func numberedTasks(n int) taskList {
	l := taskList{info: env.Info{Digest: fmt.Sprintf("%d numbered tasks", n), Generated: true}, tasks: make([]env.Task, n)}
	for i := range l.tasks {
		if l.tasks[i] = (env.Task{ID: strconv.Itoa(i), Split: env.Train}); i%10 == 0 {
			l.tasks[i].Split = env.Valid
		}
	}
	return l
}

func readTasks(path string) (taskList, error) {
	files, err := dataset.Files(path)
	if err != nil {
		return taskList{}, err
	}
	var rows []json.RawMessage
	var types []string
	found, err := dataset.ReadTasks(files, func(_ dataset.File, row dataset.Row) (string, error) {
		kind, _ := row.Get("type").Text() // anything else is no type
		rows, types = append(rows, slices.Clone(row.JSON)), append(types, kind)
		fields, err := contentOf(row.JSON)
		if err != nil {
			return "", err
		}
		content, err := json.Marshal(fields)
		return string(content), err
	})
	if err != nil {
		return taskList{}, err
	}
	l, digest := taskList{rows: map[string]json.RawMessage{}}, sha256.New()
	var training []json.RawMessage
	for i, task := range found {
		l.tasks, l.rows[task.ID] = append(l.tasks, env.Task{ID: task.ID, Split: env.Split(task.Split), Type: types[i]}), rows[i]
		fmt.Fprintf(digest, "%q %s %s\n", task.ID, task.Split, rows[i])
		if env.Split(task.Split) == env.Train {
			training = append(training, rows[i])
		}
	}
	l.info = env.Info{Digest: fmt.Sprintf("%x", digest.Sum(nil)), Words: commonWords(training)}
	return l, nil
}

// contentOf returns the fields that make a row the task that it is.
func contentOf(row json.RawMessage) (fields map[string]json.RawMessage, err error) {
	err = json.Unmarshal(row, &fields)
	if len(fields) > 1 && (len(fields) > 2 || fields["split"] == nil) { // an id may be all that the agent needs
		delete(fields, "id")
	}
	delete(fields, "split")
	return fields, err
}

var word = regexp.MustCompile(` ?\pL{2,24}`)

// commonWords picks the tiny model's vocabulary from the texts of the first rows.
func commonWords(rows []json.RawMessage) []string {
	const mostWords, mostBytes = 1024, 4 << 20
	counts, read := map[string]int{}, 0
	for _, row := range rows {
		if read += len(row); read > mostBytes {
			break
		}
		fields, _ := contentOf(row) // it has been read before
		for _, raw := range fields {
			var text string
			_ = json.Unmarshal(raw, &text) // other values have no words
			for _, w := range word.FindAllString(text, -1) {
				counts[w]++
			}
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return words[:min(len(words), mostWords)]
}
