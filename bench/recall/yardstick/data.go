// Package yardstick writes labelled sets as transcripts, and scores what the
// real daemon and stub make of them.
package yardstick

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Data is the sets, and the prompts that should recall nothing from any of them.
type Data struct {
	Sets     []Set
	OffTopic []Query
	Paddings []Padding
}

// Set is some histories with their questions.
type Set struct {
	Name      string
	Histories []History
}

// History is what one user has stored, in order.
type History struct {
	Docs    []Doc
	Queries []Query
}

// Doc is one exchange.
type Doc struct {
	Corpus, ID, Session      string
	Time                     time.Time
	Speaker, User, Assistant string
	Commands                 []struct {
		Run, Output string
		Failed      bool
	}
}

// Query is a prompt, and the exchanges that answer it.
type Query struct {
	Corpus, ID, Kind, Text string
	Gold                   []string
}

// Padding makes a short prompt long.
type Padding struct{ Prose, Trace string }

func (p Padding) around(text string) string { return p.Prose + " " + text + "\n\n" + p.Trace }

// Load reads folders that hold a subfolder for each set, and may hold
// offtopic.jsonl and padding.jsonl.
func Load(folders ...string) (data Data, err error) {
	for _, folder := range folders {
		err = errors.Join(readLines(&data.OffTopic, folder, "offtopic.jsonl"), readLines(&data.Paddings, folder, "padding.jsonl"))
		if err != nil {
			return data, err
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return data, err
		}
		for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) {
			sets, err := loadSets(filepath.Join(folder, entry.Name()))
			if err != nil {
				return data, err
			}
			data.Sets = append(data.Sets, sets...)
		}
	}
	if len(data.Sets) == 0 {
		return data, errors.New("no set found: give a folder that holds SET/docs.jsonl and SET/queries.jsonl")
	}
	return data, nil
}

// loadSets makes a set of queries.jsonl, and one more of each queries-NAME.jsonl.
func loadSets(folder string) (sets []Set, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range slices.Backward(entries) { // which puts queries.jsonl first
		name, isQueries := strings.CutPrefix(entry.Name(), "queries")
		if name, isLines := strings.CutSuffix(name, ".jsonl"); isQueries && isLines {
			set, err := loadSet(folder, entry.Name(), cmp.Or(strings.TrimPrefix(name, "-"), filepath.Base(folder)))
			if err != nil {
				return nil, err
			}
			if len(set.Histories) > 0 {
				sets = append(sets, set)
			}
		}
	}
	return sets, err
}

func loadSet(folder, queriesFile, name string) (Set, error) {
	var docs []Doc
	var queries []Query
	err := errors.Join(readLines(&docs, folder, "docs.jsonl"), readLines(&queries, folder, queriesFile))
	set, place := Set{Name: name}, map[string]int{}
	for _, doc := range docs {
		if _, known := place[doc.Corpus]; !known {
			place[doc.Corpus] = len(set.Histories)
			set.Histories = append(set.Histories, History{})
		}
		history := &set.Histories[place[doc.Corpus]]
		history.Docs = append(history.Docs, doc)
	}
	for _, query := range queries {
		// LoCoMo's fifth category is adversarial: its evidence answers nothing.
		if at, known := place[query.Corpus]; known && query.Kind != "cat5" {
			set.Histories[at].Queries = append(set.Histories[at].Queries, query)
		}
	}
	return set, err
}

// readLines appends a JSON Lines file, if it is there.
func readLines[T any](into *[]T, folder, name string) error {
	file, err := os.Open(filepath.Join(folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	for decoder, record := json.NewDecoder(file), 1; decoder.More(); record++ {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return fmt.Errorf("%s, record %d: %w", file.Name(), record, err)
		}
		*into = append(*into, value)
	}
	return nil
}

// Cut makes small histories of consecutive exchanges, each with the questions
// whose only answer it holds. It keeps a spread of them.
func (s Set) Cut(size int) Set {
	const most = 24
	var pieces []History
	for _, history := range s.Histories {
		for docs := range slices.Chunk(history.Docs, size) {
			piece := History{Docs: docs}
			for _, query := range history.Queries {
				if len(query.Gold) == 1 && slices.ContainsFunc(docs, func(d Doc) bool { return d.ID == query.Gold[0] }) {
					piece.Queries = append(piece.Queries, query)
				}
			}
			if len(piece.Queries) > 0 {
				pieces = append(pieces, piece)
			}
		}
	}
	cut := Set{Name: fmt.Sprintf("%s in %ds", s.Name, size)}
	for i := range min(most, len(pieces)) {
		cut.Histories = append(cut.Histories, pieces[i*len(pieces)/min(most, len(pieces))])
	}
	return cut
}
