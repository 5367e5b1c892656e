// Package pages writes the vault's generated pages: those of each session,
// and an index. They are disposable, so they are not synced to the disk.
package pages

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/store"
	"aforesaid/internal/vault"
)

// maxIndexed is how many sessions of each project the index page lists.
const maxIndexed = 20

// Writer is safe for concurrent use.
type Writer struct {
	db   *store.DB
	root string

	mu sync.Mutex // guards the rest, and the files
	// known has every session at its number. One that does not exist is zero.
	known []session
	// stale is the pages that are not on disk as they should be, by path.
	stale map[string]draft
	// seq is the latest change of the database that known reflects.
	seq int64
	// indexedAt is seq when the index page was written.
	indexedAt int64
}

// A session is as little as will do, since every one stays in memory. Most are one plain value:
// small objects that outlast an import keep several times their size from going back to the system.
type session struct {
	num, project int64
	projectName  unique.Handle[string]
	// started is in Unix milliseconds.
	started int64
	// Its pages are in order of the first memory on them.
	opening page
	further []page
	// listing is its line of the index page, made when that first needs it.
	listing string
}

func (s *session) pages() []page {
	if s.num == 0 {
		return nil
	}
	return append([]page{s.opening}, s.further...)
}

// New returns a writer for the vault at root. It must Survey before it can Update.
func New(db *store.DB, root string) *Writer { return &Writer{db: db, root: root} }

// Survey compares every page with the database, and deletes each that differs.
// Afterwards no page holds anything that the database does not.
func (w *Writer) Survey(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.known, w.stale = nil, map[string]draft{}
	w.seq = 0
	if err := w.noteChanges(ctx); err != nil {
		return err
	}
	vaultFS := os.DirFS(w.root) // the root's own name is no pattern
	names, err := fs.Glob(vaultFS, "*/*/"+vault.SessionsFolder+"/*")
	for _, name := range names {
		path := filepath.Join(w.root, name)
		start, _ := disk.ReadStart(path, 100) // what is missing will not match
		opening := string(start)
		if d, ok := w.stale[filepath.FromSlash(name)]; ok && strings.HasPrefix(opening, header(d.revision)) {
			delete(w.stale, d.path())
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

// hasPageName reports whether a page could have the file's name, however its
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
		if err := v.EachRevisedSession(w.seq, func(s store.Revised) error { return w.revise(v, s) }); err != nil {
			return err
		}
		w.seq = now.Seq
		return nil
	})
}

// revise plans a session again from its first page that may have changed. It needs mu.
func (w *Writer) revise(v store.View, s store.Revised) error {
	for int64(len(w.known)) <= s.Num {
		w.known = append(w.known, session{})
	}
	known, projectName := &w.known[s.Num], unique.Make(s.Project.Name)
	pages := known.pages()
	kept, start := 0, page{number: 1}
	if known.opening.series == seriesOf(s) && known.projectName == projectName {
		for i, p := range pages {
			// With s.From at its very start, a page may be gone, and the one before it the last.
			if i > 0 && p.long == 0 && p.from < s.From {
				kept, start = i, p
			}
		}
	}
	drafts, err := plan(v, s, start.number, start.from)
	if err != nil {
		return err
	}
	before := map[string]page{}
	for _, p := range pages[kept:] {
		before[p.path()] = p
	}
	pages = pages[:kept]
	for _, d := range drafts {
		path := d.path()
		if before[path] != d.page {
			w.stale[path] = d
		}
		delete(before, path)
		pages = append(pages, d.page)
	}
	for path := range before {
		delete(w.stale, path)
		_ = os.Remove(filepath.Join(w.root, path)) // else the next survey does
	}
	if *known = (session{}); len(pages) > 0 {
		*known = session{num: s.Num, project: s.Project.Num, projectName: projectName, started: s.Started.UnixMilli(), opening: pages[0]}
		known.further = append(known.further, pages[1:]...)
	}
	return nil
}

// Update writes the pages that are out of date, newest first, calling rest
// after each with the time that it took.
func (w *Writer) Update(ctx context.Context, rest func(took time.Duration)) error {
	w.mu.Lock()
	err := w.noteChanges(ctx)
	due := slices.SortedFunc(maps.Values(w.stale), func(a, b draft) int {
		return cmp.Or(cmp.Compare(b.updated, a.updated), cmp.Compare(a.number, b.number))
	})
	w.mu.Unlock()
	if err != nil {
		return err
	}
	for _, d := range due {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		err := w.writePage(ctx, d.path())
		rest(time.Since(start))
		if err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.stale) == 0 { // a map keeps the room that it once needed
		w.stale = map[string]draft{}
	}
	if w.indexedAt == w.seq { // a note can add a project and no page
		return nil
	}
	return w.writeIndex(ctx)
}

func (w *Writer) writePage(ctx context.Context, path string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	d, due := w.stale[path]
	if !due { // a survey has found it erased
		return nil
	}
	var s store.Revised
	memories, err := store.Read(ctx, w.db, func(v store.View) (_ []store.Memory, err error) {
		if s, err = v.RevisedSession(d.session); err != nil {
			return nil, err
		}
		return d.load(v)
	})
	if err != nil {
		return err
	}
	if s.Num == 0 { // it has been deleted since
		delete(w.stale, path)
		return nil
	}
	err = replace(filepath.Join(w.root, path), func(out io.Writer) error {
		renderPage(out, d.page, s, memories)
		return nil
	})
	if err == nil {
		delete(w.stale, path)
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
	latest := map[int64][]string{}
	for _, s := range w.newestFirst() {
		if len(latest[s.project]) == maxIndexed {
			continue
		}
		if s.listing == "" {
			if s.listing, err = store.Read(ctx, w.db, s.renderListing); err != nil {
				return err
			}
		}
		latest[s.project] = append(latest[s.project], s.listing)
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

// newestFirst needs mu.
func (w *Writer) newestFirst() (sessions []*session) {
	for i := range w.known {
		if s := &w.known[i]; s.num != 0 {
			sessions = append(sessions, s)
		}
	}
	slices.SortFunc(sessions, func(a, b *session) int {
		return cmp.Or(cmp.Compare(b.started, a.started), slices.Compare(a.opening.key[:], b.opening.key[:]))
	})
	return sessions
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
