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
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// A step is bounded so that a hook never waits long behind an import, and
// spans files so that small ones do not each cost a sync of the disk.
const (
	stepBytes   = 1 << 20
	stepEntries = 1000
)

// Source is a file to read.
type Source struct {
	Path string
	// Offered is set where the user chose the file, which may then be a
	// document. Any other is only ever read as a transcript.
	Offered bool
}

// Outcome is what one step did with a file.
type Outcome struct {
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
	passage       passage
	document      string
}

// Step stores a bounded amount of what is new in sources, taking them in order,
// and returns an outcome for each that it reached. Rows and cursors commit
// together. An error means that nothing was stored.
func (m *Writer) Step(ctx context.Context, sources []Source) ([]Outcome, error) {
	leave, err := m.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()

	r, err := store.Read(ctx, m.db, m.rules)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	var chunks []chunk
	var read int64
	var entries int
	for _, source := range sources {
		path := source.Path
		file, err := store.Read(ctx, m.db, func(v store.View) (store.File, error) { return v.File(path) })
		if err != nil {
			return nil, err
		}
		c, err := readChunk(source, file)
		if err == nil { // a file that is held back keeps its cursor
			err = m.db.View(ctx, func(v store.View) error { return r.checkChunk(v, c) })
		}
		outcomes = append(outcomes, Outcome{Path: path, Offset: c.after.Offset, More: c.batch.More && err == nil, Err: err})
		if err != nil || !c.changed() {
			continue
		}
		chunks = append(chunks, c)
		read += max(c.after.Offset-c.before.Offset, int64(len(c.document)))
		if entries += len(c.batch.Entries); c.batch.More || read >= stepBytes || entries >= stepEntries {
			break
		}
	}
	if len(chunks) == 0 {
		return outcomes, nil
	}
	// Work that is done is kept, even if the hook that asked for it has gone.
	err = m.db.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		for _, c := range chunks {
			if err := r.storeChunk(tx, c); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("write the database: %w", err)
	}
	return outcomes, nil
}

// Sync stores all that path holds now.
func (m *Writer) Sync(ctx context.Context, path string) error {
	for {
		outcomes, err := m.Step(ctx, []Source{{Path: path}})
		if err != nil {
			return err
		}
		if !outcomes[0].More {
			return outcomes[0].Err
		}
	}
}

// BeganIn returns the directory in which a transcript's session began, or "".
func BeganIn(path string) string {
	c, _ := readChunk(Source{Path: path}, store.File{}) // the importer reports a failure
	return cmp.Or(c.passage.dir, c.batch.Dir)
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
		Size: -1, Skipped: c.batch.Skipped, Unrecognised: c.batch.Unrecognised, Document: isDocument,
	}
	if err == nil && len(c.batch.Entries) > 0 {
		c.passage = passageOf(c.batch, path, c.info)
	}
	if err == nil && !c.batch.More {
		c.after.Size, c.after.ModTime, c.after.Identity = c.info.Size(), c.info.ModTime().UnixNano(), disk.Identity(c.info)
	}
	return c, err
}

func (c chunk) changed() bool {
	a, b := c.before, c.after
	return c.isDocument() || a.Offset != b.Offset || a.Size != b.Size || a.ModTime != b.ModTime || a.Identity != b.Identity ||
		a.Missing != b.Missing || !bytes.Equal(a.State, b.State)
}

func passageOf(batch transcript.Batch, path string, file fs.FileInfo) passage {
	p := passage{
		agent: batch.Agent, session: batch.Session, dir: cmp.Or(batch.Dir, batch.Entries[0].Dir),
		path: path, age: unknownAge, written: file.ModTime(), entries: batch.Entries,
	}
	// Entries without a time of their own take the one before.
	now := cmp.Or(batch.Born, file.ModTime())
	for i := range p.entries {
		now = cmp.Or(p.entries[i].Time, now)
		p.entries[i].Time = now
	}
	if !batch.SubAgent {
		p.age = store.Age{Born: cmp.Or(batch.Born, p.entries[0].Time).UnixMilli(), FileTime: disk.Born(path, file).UnixNano(), FileSize: file.Size()}
	}
	return p
}

func (c chunk) isDocument() bool { return c.after.Document && !c.after.Missing }

func (r *rules) checkChunk(v store.View, c chunk) (err error) {
	if c.isDocument() {
		_, err = r.site(v, filepath.Dir(c.after.Path))
	} else if len(c.passage.entries) > 0 {
		err = r.check(v, c.passage)
	}
	return err
}

func (r *rules) storeChunk(tx *store.Tx, c chunk) (err error) {
	if c.isDocument() {
		err = r.storeDocument(tx, c.after.Path, c.document, c.info)
	} else if len(c.passage.entries) > 0 {
		c.after.Session, err = r.write(tx, c.passage)
	}
	if err != nil {
		return err
	}
	return tx.PutFile(c.after)
}
