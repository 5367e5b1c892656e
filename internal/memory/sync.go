package memory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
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
	// Since is from the last Listing of a file that holds many sessions, and
	// Revision from the one that gave a session's path.
	Since    transcript.Mark
	Revision int64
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
	// Listing is set for a file that holds many sessions.
	Listing *Listing
}

// portion is a piece of a file that has been read but not yet stored.
type portion struct {
	path          string
	before, after store.File
	info          fs.FileInfo
	batch         batch
	part          part
	document      string
	subjectOnDisk string
}

// Step stores a bounded amount of what is new in sources, taking them in order,
// and returns a result for each that it reached. Rows and cursors commit
// together. An error means that nothing was stored.
func (w *Writer) Step(ctx context.Context, sources []Source) ([]FileResult, error) {
	var results []FileResult
	portions := map[int]portion{} // by their results
	var size stepSize
	var readingAhead sync.WaitGroup
	defer readingAhead.Wait()
	for i, source := range sources {
		if transcript.HoldsSessions(source.Path) {
			result, err := w.list(ctx, source)
			if err != nil {
				return nil, err
			}
			if results = append(results, result); result.Listing != nil && len(result.Listing.Sessions) > 0 {
				break // they may be newer than the other sources
			}
			continue
		}
		file, err := store.Read(ctx, w.db, func(v store.View) (store.File, error) { return v.File(source.Path) })
		if err != nil {
			return nil, err
		}
		c, err := readPortion(source, file, &w.early)
		results = append(results, FileResult{Path: source.Path, Offset: c.after.Offset, More: c.batch.More && err == nil, Err: err})
		if err != nil || !c.changed() {
			continue
		}
		portions[i] = c
		if size.add(c.batch, max(c.after.Offset-c.before.Offset, int64(len(c.document)))); size.isFull() {
			readingAhead.Go(func() { w.db.CheckpointAhead(ctx) })
			readingAhead.Go(func() {
				files, _ := store.Read(ctx, w.db, func(v store.View) ([]store.File, error) { return nextFiles(v, c, sources[i+1:]) })
				w.early.fill(files) // after a failure there are none
			})
			break
		}
	}
	// Work that is done is kept, even if the hook that asked for it has gone.
	storing := look.Once(context.WithoutCancel(ctx))
	for len(portions) > 0 {
		var refused map[int]error
		err := w.Change(storing, func(c Change) (err error) {
			if refused, err = c.storePortions(portions); err == nil && len(refused) > 0 {
				err = errRefused
			}
			return err
		})
		if err == nil || errors.Is(err, errUnpublished) { // the next commit publishes again
			break
		} else if !errors.Is(err, errRefused) {
			return nil, fmt.Errorf("write the database: %w", err)
		}
		for i, why := range refused { // each keeps its cursor
			delete(portions, i)
			if results[i].More = errors.Is(why, errOvertaken); !results[i].More {
				results[i].Err = why
			}
		}
	}
	return results, nil
}

var (
	errRefused   = errors.New("some files must wait")
	errOvertaken = errors.New("the cursor moved while the file was being read")
)

// storePortions stores them all, or else says which must wait and why.
func (c Change) storePortions(portions map[int]portion) (refused map[int]error, err error) {
	order := slices.Sorted(maps.Keys(portions))
	refused = map[int]error{}
	for _, i := range order {
		if now, err := c.Tx.File(portions[i].path); err != nil {
			return nil, err
		} else if !reflect.DeepEqual(now, portions[i].before) {
			refused[i] = errOvertaken
		} else if err := portions[i].check(c.Rules, c.Tx.View); err != nil {
			refused[i] = err
		}
	}
	c.LookAhead(c.Tx.View)
	if err := c.Tx.Looks.Err(); err != nil || len(refused) > 0 {
		return refused, err
	}
	if err := c.RememberClones(c.Tx); err != nil {
		return nil, err
	}
	for _, i := range order {
		if err := portions[i].store(c); policy.IsHeld(err) {
			return map[int]error{i: err}, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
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
	c, _ := readPortion(Source{Path: path}, store.File{}, new(earlyReads)) // the importer reports a failure
	return cmp.Or(c.part.dir, c.batch.Dir)
}

// catchReader is deferred, so that one file does not take the daemon down, again at every start.
func catchReader(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the reader failed: %v", cause)
	}
}

func readPortion(source Source, file store.File, early *earlyReads) (c portion, err error) {
	defer catchReader(&err)
	c = portion{path: source.Path, before: file, after: file}
	// Stat comes first: if the file grows meanwhile, it looks changed later.
	path, isDocument := source.Path, false
	_, session := transcript.SplitPath(path)
	if source.Offered && session == "" {
		o := readOffer(path)
		c.info, c.document, isDocument, err = o.info, o.text, o.isDocument, o.err
		if isDocument {
			c.subjectOnDisk = subjectOnDisk(path)
		}
	} else {
		c.info, err = transcript.Stat(path)
	}
	if err == nil && !isDocument {
		c.batch, err = early.read(path, c.info, transcript.Cursor{Offset: file.Offset, State: file.State})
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
		// What a file gains after it was read to its end is new, whatever its clock says.
		// But the time of a file that holds many sessions may be another's.
		dated := (file.Size <= 0 || session != "") && slices.ContainsFunc(c.batch.Entries, func(e transcript.Entry) bool { return !e.Time.IsZero() })
		c.part = partOf(c.batch, path, c.info)
		c.part.dated = dated
	}
	if err == nil && !c.batch.More {
		c.after.Size, c.after.ModTime, c.after.Identity = c.info.Size(), c.info.ModTime().UnixNano(), disk.Identity(c.info)
		if session != "" {
			c.after.Identity = cmp.Or(source.Revision, file.Identity)
			if len(c.batch.Entries) == 0 && file.Size > 0 { // the file changes with every other session too
				c.after.Size, c.after.ModTime = file.Size, file.ModTime
			}
		}
	}
	return c, err
}

func (c portion) changed() bool {
	a, b := c.before, c.after
	return c.isDocument() || a.Offset != b.Offset || a.Size != b.Size || a.ModTime != b.ModTime || a.Identity != b.Identity ||
		a.Missing != b.Missing || a.Readers != b.Readers || !bytes.Equal(a.State, b.State)
}

func partOf(batch batch, path string, file fs.FileInfo) part {
	p := part{
		agent: batch.Agent, session: batch.Session, dir: cmp.Or(batch.Dir, batch.Entries[0].Dir), remote: batch.Remote,
		path: path, age: store.UnknownAge, written: file.ModTime(), entries: batch.Entries, twin: batch.Twin, verdicts: batch.verdicts,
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
		if _, session := transcript.SplitPath(path); session != "" { // the file's age is not the session's
			p.age.FileTime, p.age.FileSize = time.UnixMilli(p.age.Born).UnixNano(), 0
		}
	}
	return p
}

func (c portion) isDocument() bool { return c.after.Document && !c.after.Missing }

func (c portion) check(r *policy.Rules, v store.View) (err error) {
	if c.isDocument() {
		err = c.checkDocument(r, v)
	} else if len(c.part.entries) > 0 {
		err = check(r, v, c.part)
	}
	return err
}

func (c portion) checkDocument(r *policy.Rules, v store.View) error {
	dir, err := c.subject(v)
	if dir == "" || err != nil {
		return err
	}
	at, err := r.Site(v, dir)
	if err == nil {
		_, err = r.Ignores(v, at, at, []string{c.path}, "")
	}
	return err
}

func (c portion) store(change Change) (err error) {
	if c.isDocument() {
		var dir string
		if dir, err = c.subject(change.Tx.View); dir == "" || err != nil {
			return err // with no rules to go by it stays unread, and is tried again at the next start
		}
		err = change.storeDocument(c.path, dir, c.document, c.info)
	} else if len(c.part.entries) > 0 {
		if c.after.Session, err = change.writePart(c.part); c.after.Session == 0 {
			c.after.Skipped = 0 // a warning would name a file that is being kept out
		}
	}
	if err != nil {
		return err
	}
	return change.Tx.PutFile(c.after)
}
