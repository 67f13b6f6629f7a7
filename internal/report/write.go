package report

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"arlarena/internal/results"
	"arlarena/internal/rundir"
)

// Files are the names of what [Report.Write] writes.
var Files = []string{"report.html", "report.md", "report.csv", "report.tex", "report.svg", "report-ranking.svg", "report-time.svg"}

// recordFile lists the digests of the files as they were written, so that no other file of those names is replaced.
const recordFile = ".report.sha256"

// ErrOccupied says that a report's file would replace one that somebody else wrote or changed.
var ErrOccupied = errors.New("nothing is overwritten")

// Write puts the report's files in dir: all of them or, with [ErrOccupied], none.
func (r *Report) Write(dir string) error {
	d := r.document()
	page, err := d.html()
	if err != nil {
		return err
	}
	texts := []string{page, d.markdown(), r.csv(), d.latex(), sheet(d.panels()), d.ranking, sheet(d.timed)}
	var record string
	for i, text := range texts {
		record += entry(Files[i], text)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	before, err := makeWay(dir, record)
	if err != nil {
		return err
	}
	// Until all are written, a file may be of either report.
	if err := rundir.WriteFile(filepath.Join(dir, recordFile), []byte(before+record)); err != nil {
		return err
	}
	for i, text := range texts {
		if err := rundir.WriteFile(filepath.Join(dir, Files[i]), []byte(text)); err != nil {
			return err
		}
	}
	return rundir.WriteFile(filepath.Join(dir, recordFile), []byte(record))
}

// entry is a line of the record, as sha256sum writes it.
func entry(name, text string) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(text)), name)
}

// generated tells each of [Files] by its words, in a folder that has no record.
var generated = regexp.MustCompile(`<title>.* · arlarena report</title>|\A# .*\n\n(.*\n\n)?Runs finished: \d+ of \d+\.\n|` +
	`\A.*,seeds,seeds_missing,success,|\A% .*: tables to \\input\.|\A<svg .*\n<style>\.plot\{--paper`)

// makeWay checks that each of [Files] in dir is missing, as it was written, or as it is about to be. A report with no
// record may have been edited, so it is kept, as NAME.old. It returns the record as it stands.
func makeWay(dir, next string) (record string, err error) {
	record, err = readFile(dir, recordFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var kept, theirs []string
	for _, name := range Files {
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		_, taken := os.Lstat(filepath.Join(dir, name+".old"))
		switch text, err := readFile(dir, name); {
		case err == nil && strings.Contains(record+next, entry(name, text)):
		case record == "" && taken != nil && generated.MatchString(text):
			kept = append(kept, filepath.Join(dir, name))
		default:
			theirs = append(theirs, name)
		}
	}
	if theirs != nil {
		return "", fmt.Errorf("%s holds %s, which arlarena did not write or which somebody has changed, and %w", dir, strings.Join(theirs, " and "), ErrOccupied)
	}
	for _, name := range kept {
		if err := os.Rename(name, name+".old"); err != nil {
			return "", err
		}
	}
	return record, nil
}

func readFile(dir, name string) (string, error) {
	file, err := results.At(dir).OpenFile(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const most = 256 << 20 // far more than any report
	text, err := io.ReadAll(io.LimitReader(file, most))
	return string(text), err
}
