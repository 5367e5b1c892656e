// Package pages writes the vault's generated pages: one for each session, and
// an index. They are disposable, so they are not synced to the disk.
package pages

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

const (
	// maxIndexed is how many sessions of each project the index page lists.
	maxIndexed = 20
	// A long session is loaded in pieces, so that no read holds up an erasure.
	memoriesPerRead = 50
)

// Writer is safe for concurrent use.
type Writer struct {
	db   *store.DB
	root string

	mu sync.Mutex // guards the rest, and the files
	// known is every session's page, and stale those that are not on disk as they should be.
	known map[int64]page
	stale map[int64]store.Revised
	// seq is the latest change of the database that known reflects.
	seq int64
	// indexedAt is seq when the index page was written.
	indexedAt int64
}

type page struct {
	session int64
	path    string
	project int64
	agent   string
	started time.Time
	// title is looked up when the index first needs it.
	title string
}

// New returns a writer for the vault at root. It must Survey before it can Update.
func New(db *store.DB, root string) *Writer { return &Writer{db: db, root: root} }

func revisionOf(s store.Revised) string {
	return "r" + store.ID(fmt.Sprint(s.Memories, s.Seq, s.Updated.UnixMilli()), s.Project.Name)
}

func (w *Writer) pathOf(s store.Revised) string {
	return filepath.Join(vault.ProjectDir(w.root, s.Project.Workspace, s.Project.ID), vault.SessionsFolder, store.ID("session", s.Agent, s.ID)+".md")
}

// Survey compares every page with the database, and deletes each that differs.
// Afterwards no page holds anything that the database does not.
func (w *Writer) Survey(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.known, w.stale = map[int64]page{}, map[int64]store.Revised{}
	w.seq = 0
	if err := w.noteChanges(ctx); err != nil {
		return err
	}
	wanted := map[string]int64{}
	for num, p := range w.known {
		wanted[p.path] = num
	}
	vaultFS := os.DirFS(w.root) // the root's own name is no pattern
	names, err := fs.Glob(vaultFS, "*/*/"+vault.SessionsFolder+"/*")
	for _, name := range names {
		path := filepath.Join(w.root, name)
		start, _ := disk.ReadStart(path, 100) // what is missing will not match
		opening := string(start)
		if s, ok := w.stale[wanted[path]]; ok && strings.HasPrefix(opening, header(revisionOf(s))) {
			delete(w.stale, s.Num)
		} else if strings.HasPrefix(opening, generated) || isLeftover(path) || hasPageName(path) && !isNote(path) {
			err = errors.Join(err, os.Remove(path))
			disk.RemoveEmptyDirs(filepath.Dir(path), w.root)
		}
	}
	top, _ := os.ReadDir(w.root) // there may be no vault yet
	for _, entry := range top {
		if isLeftover(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(w.root, entry.Name())))
		}
	}
	return errors.Join(err, w.writeIndex(ctx))
}

// isLeftover reports whether an interrupted write left the file. The first
// release gave its temporary pages a name of their own.
func isLeftover(path string) bool {
	return disk.IsTemp(path) || strings.HasPrefix(filepath.Base(path), ".writing-")
}

// hasPageName reports whether pathOf could give the file's name, however its
// content has been changed.
func hasPageName(path string) bool {
	id, ok := strings.CutSuffix(filepath.Base(path), ".md")
	return ok && vault.IsID(id)
}

// isNote recognises a note that someone has put among the pages.
func isNote(path string) bool {
	raw, _, _ := vault.Dir(filepath.Dir(path)).Read(filepath.Base(path)) // what cannot be read has no id
	note, _ := vault.Parse(raw)
	return note.ID != ""
}

// noteChanges needs mu.
func (w *Writer) noteChanges(ctx context.Context) error {
	return w.db.View(ctx, func(v store.View) error {
		now, err := v.Position()
		if err != nil || now.Seq == w.seq {
			return err
		}
		sessions, err := v.RevisedSessions(w.seq)
		if err != nil {
			return err
		}
		for _, s := range sessions {
			if old, ok := w.known[s.Num]; ok && old.path != w.pathOf(s) {
				_ = os.Remove(old.path) // else the next survey does
			}
			w.known[s.Num] = page{session: s.Num, path: w.pathOf(s), project: s.Project.Num, agent: s.Agent, started: s.Started}
			w.stale[s.Num] = s
		}
		w.seq = now.Seq
		return nil
	})
}

// Update writes the pages that are out of date, newest first, calling rest
// after each with the time that it took.
func (w *Writer) Update(ctx context.Context, rest func(took time.Duration)) error {
	w.mu.Lock()
	err := w.noteChanges(ctx)
	due := slices.SortedFunc(maps.Values(w.stale), func(a, b store.Revised) int { return b.Updated.Compare(a.Updated) })
	w.mu.Unlock()
	if err != nil {
		return err
	}
	for _, session := range due {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		err := w.writeSession(ctx, session.Num)
		rest(time.Since(start))
		if err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.indexedAt == w.seq { // a note can add a project and no page
		return nil
	}
	return w.writeIndex(ctx)
}

func (w *Writer) writeSession(ctx context.Context, num int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	s, due := w.stale[num]
	if !due { // a survey has found it erased
		return nil
	}
	nums, err := store.Read(ctx, w.db, func(v store.View) ([]int64, error) { return v.MemoriesOfSession(num) })
	if err != nil {
		return err
	}
	err = replace(w.pathOf(s), func(out io.Writer) error {
		renderHeading(out, s)
		for some := range slices.Chunk(nums, memoriesPerRead) {
			memories, err := store.Read(ctx, w.db, func(v store.View) ([]store.Memory, error) { return v.Memories(some, store.Whole) })
			if err != nil {
				return err
			}
			for _, m := range memories {
				renderMemory(out, m)
			}
		}
		return nil
	})
	if err == nil {
		delete(w.stale, num)
	}
	return err
}

// writeIndex needs mu.
func (w *Writer) writeIndex(ctx context.Context) (err error) {
	defer func() {
		if err == nil {
			w.indexedAt = w.seq
		}
	}()
	projects, err := store.Read(ctx, w.db, store.View.AllProjects)
	if err != nil {
		return err
	}
	latest := map[int64][]page{}
	for _, p := range slices.SortedFunc(maps.Values(w.known), func(a, b page) int { return cmp.Or(b.started.Compare(a.started), cmp.Compare(a.path, b.path)) }) {
		if len(latest[p.project]) == maxIndexed {
			continue
		}
		if p.title == "" {
			p.title, err = store.Read(ctx, w.db, func(v store.View) (string, error) { return handoff.Title(v, p.session) })
			if err != nil {
				return err
			}
			w.known[p.session] = p
		}
		latest[p.project] = append(latest[p.project], p)
	}
	path := filepath.Join(w.root, vault.IndexPage)
	text := renderIndex(projects, latest)
	if old, err := disk.ReadStart(path, int64(len(text))+1); string(old) == text || err != nil && len(projects) == 0 {
		return nil //nolint:nilerr // with no history, a missing page is right
	}
	return replace(path, func(out io.Writer) error {
		_, err := io.WriteString(out, text)
		return err
	})
}

// replace puts what write gives in the place of path, all or nothing.
func replace(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Replace(path, disk.ReplaceOptions{NoSync: true}, func(temp *os.File) error {
		out := bufio.NewWriterSize(temp, 32<<10)
		return errors.Join(write(out), out.Flush())
	})
}
