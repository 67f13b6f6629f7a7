package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func tasksOf(t *testing.T, contents map[string]string) ([]Task, error) {
	t.Helper()
	root := filepath.Join(t.TempDir(), "test") // the folder given says nothing
	for name, content := range contents {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	files, err := Files(root)
	if err != nil {
		return nil, err
	}
	return ReadTasks(files, func(_ File, row Row) (string, error) { return row.Text("question", "q") }, "q")
}

func TestSplitsAndIDs(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"[{dev/x#1 valid} {my_train#1 train} {my_train#2 test} {test-0#1 test}]": {
			"my_train.csv": "q\na\nB  c", "test-0.jsonl.GZ": gzipped(`{"q":"b c"}`), "dev/x.tsv": "q\nd",
			"README.md": "", ".cache/y.csv": "", "dataset_info.json": "{}",
		},
		"[{aime#1 test} {train#1 train}]":                  {"train.csv": "q\na", "aime.csv": "q\nb"},
		"[{contest#1 train} {val#1 valid}]":                {"contest.csv": "q\na", "val.csv": "q\nb"},
		"[{7 train} {7~2 valid} {7~2~2 test} {7~3 train}]": {"train.csv": "ID,q,Split\n7,a,\n7,b,Validation\n7~2,c,test\n7,d,easy"},
	} {
		if got, err := tasksOf(t, files); fmt.Sprint(got) != want || err != nil {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
	_, err := tasksOf(t, map[string]string{"a.csv": "q\n"})
	wantError(t, err, "a.csv: the file has no rows")
	_, err = tasksOf(t, map[string]string{"a.md": ""})
	wantError(t, err, "the folder has no .json")
}

func TestOneFileIsSplitByContentWhateverItsName(t *testing.T) {
	var rows strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&rows, `{"q":%d}`, i)
	}
	var first string
	for _, name := range []string{"a.json", "train.json", "test.json"} {
		tasks, err := tasksOf(t, map[string]string{name: rows.String()})
		var splits string
		for _, task := range tasks {
			splits += task.Split[:1]
		}
		if n := strings.Count(splits, "v"); err != nil || n < 70 || n > 130 || first != "" && splits != first {
			t.Errorf("%s: %d of 1000 are valid, %v", name, n, err)
		}
		first = splits
	}
}

func TestSplitsAreDisjointAndUsable(t *testing.T) {
	row := rapid.Custom(func(t *rapid.T) splitRow {
		return splitRow{contentHash(fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "content"))), split(rapid.IntRange(0, 3).Draw(t, "said"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(row, 1, 12).Draw(t, "rows")
		settle(rows)
		of, count := map[uint64]split{}, map[split]int{}
		for _, r := range rows {
			if s, ok := of[r.content]; ok && s != r.split {
				t.Fatalf("one content is in two splits: %v", rows)
			}
			of[r.content] = r.split
			count[r.split]++
		}
		if count[unsaid] > 0 || count[train] == 0 || len(of) > 1 && count[train] == len(rows) {
			t.Fatalf("got %v", rows)
		}
	})
}
