package memory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// Source is a file to read.
type Source struct {
	Path string
	// Offered is set where the user chose the file, which may then be a
	// document. Any other is only ever read as a transcript.
	Offered bool
}

// FileResult is what one step did with a file.
type FileResult struct {
	Path string
	// Offset is how much of the file is now stored.
	Offset int64
	// More is set when the file needs another step.
	More bool
	// Err is why the file could not be read.
	Err error
}

// chunk is a piece of a file that has been read but not yet stored.
type chunk struct {
	before, after store.File
	info          fs.FileInfo
	batch         transcript.Batch
	part          part
	document      string
}

// Step stores a bounded amount of what is new in sources, taking them in order,
// and returns a result for each that it reached. Rows and cursors commit
// together. An error means that nothing was stored.
func (w *Writer) Step(ctx context.Context, sources []Source) ([]FileResult, error) {
	if err := w.lock.Acquire(ctx); err != nil {
		return nil, err
	}
	defer w.lock.Release()

	r, err := store.Read(ctx, w.db, w.policy.Rules)
	if err != nil {
		return nil, err
	}
	var results []FileResult
	var chunks []chunk
	var read int64
	var entries int
	for _, source := range sources {
		path := source.Path
		file, err := store.Read(ctx, w.db, func(v store.View) (store.File, error) { return v.File(path) })
		if err != nil {
			return nil, err
		}
		c, err := readChunk(source, file)
		if err == nil { // a file that is held back keeps its cursor
			err = w.db.View(ctx, func(v store.View) error { return c.check(r, v) })
		}
		results = append(results, FileResult{Path: path, Offset: c.after.Offset, More: c.batch.More && err == nil, Err: err})
		if err != nil || !c.changed() {
			continue
		}
		chunks = append(chunks, c)
		read += max(c.after.Offset-c.before.Offset, int64(len(c.document)))
		entries += len(c.batch.Entries)
		if c.batch.More || read >= StepBytes || entries >= StepEntries {
			break
		}
	}
	if len(chunks) == 0 {
		return results, nil
	}
	// Work that is done is kept, even if the hook that asked for it has gone.
	err = w.db.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		if err := r.RememberClones(tx); err != nil {
			return err
		}
		for _, c := range chunks {
			if err := c.store(Change{r, tx, w.vault, w.scripted}); err != nil {
				return err
			}
		}
		return r.JoinProjects(tx)
	})
	if err != nil {
		return nil, fmt.Errorf("write the database: %w", err)
	}
	_ = w.publishPauses(ctx) // the step is stored, and the next commit tries again
	return results, nil
}

// Sync stores all that path holds now.
func (w *Writer) Sync(ctx context.Context, path string) error {
	for {
		results, err := w.Step(ctx, []Source{{Path: path}})
		if err != nil {
			return err
		}
		if !results[0].More {
			return results[0].Err
		}
	}
}

// BeganIn returns the directory in which a transcript's session began, or "".
func BeganIn(path string) string {
	c, _ := readChunk(Source{Path: path}, store.File{}) // the importer reports a failure
	return cmp.Or(c.part.dir, c.batch.Dir)
}

func readChunk(source Source, file store.File) (c chunk, err error) {
	defer func() { // one file must not take the daemon down, again at every start
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the reader failed: %v", cause)
		}
	}()
	c = chunk{before: file, after: file}
	// Stat comes first: if the file grows meanwhile, it looks changed later.
	path, isDocument := source.Path, false
	if c.info, err = os.Stat(path); err == nil && source.Offered {
		c.document, isDocument, err = readDocument(path, c.info)
	}
	if err == nil && !isDocument {
		c.batch, err = transcript.Read(path, transcript.Cursor{Offset: file.Offset, State: file.State})
	}
	if errors.Is(err, fs.ErrNotExist) {
		c.after.Missing = file.Path != ""
		return c, nil
	}
	c.after = store.File{
		Path: path, Session: file.Session, Offset: c.batch.Next.Offset, State: c.batch.Next.State,
		Size: -1, Skipped: c.batch.Skipped, Unrecognised: c.batch.Unrecognised, Document: isDocument, Readers: transcript.Version,
	}
	if err == nil && len(c.batch.Entries) > 0 {
		c.part = partOf(c.batch, path, c.info)
	}
	if err == nil && !c.batch.More {
		c.after.Size, c.after.ModTime, c.after.Identity = c.info.Size(), c.info.ModTime().UnixNano(), disk.Identity(c.info)
	}
	return c, err
}

func (c chunk) changed() bool {
	a, b := c.before, c.after
	return c.isDocument() || a.Offset != b.Offset || a.Size != b.Size || a.ModTime != b.ModTime || a.Identity != b.Identity ||
		a.Missing != b.Missing || a.Readers != b.Readers || !bytes.Equal(a.State, b.State)
}

func partOf(batch transcript.Batch, path string, file fs.FileInfo) part {
	p := part{
		agent: batch.Agent, session: batch.Session, dir: cmp.Or(batch.Dir, batch.Entries[0].Dir), remote: batch.Remote,
		path: path, age: store.UnknownAge, written: file.ModTime(), entries: batch.Entries,
	}
	// Entries without a time of their own take the one before.
	now := cmp.Or(batch.Born, file.ModTime())
	for i := range p.entries {
		now = cmp.Or(p.entries[i].Time, now)
		p.entries[i].Time = now
	}
	if batch.SubAgent {
		p.delegatedAt = cmp.Or(batch.Born, p.entries[0].Time)
	} else {
		p.age = store.Age{Born: cmp.Or(batch.Born, p.entries[0].Time).UnixMilli(), FileTime: disk.Born(path, file).UnixNano(), FileSize: file.Size()}
	}
	return p
}

func (c chunk) isDocument() bool { return c.after.Document && !c.after.Missing }

func (c chunk) check(r *policy.Rules, v store.View) (err error) {
	if c.isDocument() {
		_, err = r.Site(v, filepath.Dir(c.after.Path))
	} else if len(c.part.entries) > 0 {
		err = check(r, v, c.part)
	}
	return err
}

func (c chunk) store(change Change) (err error) {
	if c.isDocument() {
		err = change.storeDocument(c.after.Path, c.document, c.info)
	} else if len(c.part.entries) > 0 {
		c.after.Session, err = change.writePart(c.part)
	}
	if err != nil {
		return err
	}
	return change.Tx.PutFile(c.after)
}
