package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/text/mention"
	"aforesaid/rpc"
)

// shortestChecked is in bytes. Any large file has the shorter words by chance.
const shortestChecked = 5

// remains says where the words of a query still are: in memories, or else in the home's bytes.
func (a Erasures) remains(ctx context.Context, query []mention.Word, holders []int) (found []rpc.Remnant, err error) {
	var unheld []string
	for i, word := range query {
		if holders[i] > 0 {
			found = append(found, rpc.Remnant{Text: word.Typed, Memories: holders[i],
				Reason: "they lack another of the words, or have this one only within a longer word"})
		} else if len(word.Typed) >= shortestChecked {
			unheld = append(unheld, word.Typed)
		}
	}
	inFiles, err := a.filesHolding(ctx, unheld)
	return append(found, inFiles...), err
}

func (a Erasures) filesHolding(ctx context.Context, texts []string) (found []rpc.Remnant, err error) {
	if len(texts) == 0 {
		return nil, nil
	}
	home := a.Home
	ours, folders := paths.Patterns()
	err = fs.WalkDir(os.DirFS(home.String()), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(home.String(), filepath.FromSlash(name))
		reason, known := whyKept(home, path)
		switch {
		case err != nil:
			if !errors.Is(err, fs.ErrNotExist) { // the daemon replaces files as it runs
				found = append(found, rpc.Remnant{Text: strings.Join(texts, " "), File: path, Reason: "it could not be checked: " + err.Error()})
			}
			return nil
		case entry.IsDir() && path == home.Path(paths.Run): // it has locks, which opening could disturb, and no text
			return fs.SkipDir
		case path == home.Path(paths.Database)+"-shm": // likewise
			return nil
		case entry.IsDir() && name != "." && !known && !folders.MatchString(name): // other programs may use the home too
			return fs.SkipDir
		case !entry.Type().IsRegular() || !known && !ours.MatchString(name):
			return nil
		}
		held, err := a.textsIn(ctx, path, texts)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			held, reason = texts, "it could not be checked: "+err.Error()
		}
		for _, text := range held {
			found = append(found, rpc.Remnant{Text: text, File: path, Reason: reason})
		}
		return ctx.Err()
	})
	if err != nil {
		err = fmt.Errorf("check the home for what remains: %w", err)
	}
	return found, err
}

// whyKept explains text in a file that an erasure has been through.
func whyKept(home paths.Home, path string) (reason string, known bool) {
	for entry, reason := range map[paths.Entry]string{
		paths.Database: "the database keeps the names of projects, folders, files and sessions that have a memory or are paused, and of its own tables",
		paths.Pauses:   "it is paused; resume it, and purge it again",
		paths.Vault:    "it is in a file's header or in a file that is not read as a note; edit or delete the file",
		paths.Logs:     "logs name files and folders; delete the log",
		paths.Backups:  "it is a copy of an agent's settings; delete it",
		paths.Settings: "it is in your settings; edit them",
	} {
		if path == home.Path(entry) || strings.HasPrefix(path, home.Path(entry)+string(filepath.Separator)) || path == home.Path(entry)+"-wal" {
			return reason, true
		}
	}
	return "erasing does not rewrite this file's own data", false
}

// textsIn returns those of texts that a file has, in any case.
func (a Erasures) textsIn(ctx context.Context, path string, texts []string) (held []string, err error) {
	file := a.DB.Bytes()
	if path != a.Home.Path(paths.Database) {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		file = opened
	}
	const step = 1 << 18
	overlap := len(slices.MaxFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	buffer := make([]byte, step+overlap)
	for offset := int64(0); err == nil; offset += step {
		var n int
		n, err = file.ReadAt(buffer, offset)
		lower := bytes.ToLower(buffer[:n])
		for _, text := range texts {
			if !slices.Contains(held, text) && bytes.Contains(lower, bytes.ToLower([]byte(text))) {
				held = append(held, text)
			}
		}
		err = cmp.Or(err, ctx.Err())
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return held, err
}
