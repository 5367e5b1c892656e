package main

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/ulikunitz/xz"
)

// A history is one developer's turns in order, with grades for some of the prompts.
type history struct {
	name  string
	turns []turn
	// sample has the prompts that the figures are about, and others those that are only fitted on.
	sample, others map[string]grades
	// supplied is sample with only the grades that came with the history.
	supplied map[string]grades
}

type turn struct {
	Session, ID, Prompt string
	Records             []json.RawMessage
}

// grades are by the id of an earlier turn's opening message.
type grades map[string]int

// moreGrades are model-labelled, by the same table as those that come with a history.
//
//go:embed grades
var moreGrades embed.FS

func loadHistory(folder string) (h history, err error) {
	h = history{name: filepath.Base(folder), sample: map[string]grades{}, others: map[string]grades{}}
	file, err := os.Open(filepath.Join(folder, "turns.jsonl.xz"))
	if err != nil {
		return h, fmt.Errorf("%w; give folders that each hold turns.jsonl.xz and labels.jsonl", err)
	}
	defer file.Close()
	unpacked, err := xz.NewReader(file)
	if err == nil {
		h.turns, err = decodeLines[turn](unpacked)
	}
	if err != nil {
		return h, fmt.Errorf("%s: %w", file.Name(), err)
	}
	if h.supplied, err = loadGrades(os.DirFS(folder), "labels.jsonl"); err != nil {
		return h, err
	}
	h.others, err = loadGrades(moreGrades, "grades/"+h.name+".jsonl")
	for prompt, supplied := range h.supplied {
		h.sample[prompt] = grades{}
		maps.Copy(h.sample[prompt], h.others[prompt])
		maps.Copy(h.sample[prompt], supplied)
		delete(h.others, prompt)
	}
	return h, err
}

// loadGrades returns none for a file that does not exist.
func loadGrades(folder fs.FS, name string) (map[string]grades, error) {
	byPrompt := map[string]grades{}
	file, err := folder.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return byPrompt, nil
	} else if err != nil {
		return nil, err
	}
	lines, err := decodeLines[struct {
		Prompt string
		Grades grades
	}](file)
	for _, line := range lines {
		byPrompt[line.Prompt] = line.Grades
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return byPrompt, nil
}

func decodeLines[T any](from io.Reader) (values []T, err error) {
	for decoder := json.NewDecoder(from); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("record %d: %w", len(values)+1, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// all returns the grades of every graded prompt.
func (h history) all() map[string]grades {
	all := maps.Clone(h.sample)
	maps.Copy(all, h.others)
	return all
}
