package memory

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/store"
)

// ErrPaused refuses an import, all of which would be left out.
var ErrPaused = errors.New("capture is paused; run `aforesaid resume` first")

// Import says how to merge an archive.
type Import struct {
	Paths  archive.Paths
	DryRun bool
	// Confirm allows it to erase what the archive says was forgotten or purged.
	Confirm bool
}

// Imported is what an import did, or without Done would do.
type Imported struct {
	Done, Begun             bool
	Records                 archive.Counts
	Added, Present, LeftOut int
	Erased                  int
	// Sample has the first few memories to be erased.
	Sample []store.Memory
	// MissingRoots are the projects' folders that this machine lacks.
	MissingRoots []string
}

// importer holds an archive's outline. Its text is only ever streamed.
type importer struct {
	m     *Writer
	file  io.ReadSeeker
	paths archive.Paths
	Imported

	tombstones map[string]string
	projects   []*archive.Project
	projectIDs map[string]*archive.Project
	sessions   map[[2]string]*archive.Session
	places     []*archive.Location
	pauses     []*archive.Pause
	// dirs has the directories whose rules apply, as the archive calls them.
	dirs map[string]bool
	// spared has the archive's memories that are older than their own
	// project's cut-off, as a move into a purged project leaves them.
	spared map[string]bool
	// thinned has the sessions of which something has been left out. Their
	// checkpoints and summaries could quote it.
	thinned map[*archive.Session]bool
}

// Import checks a whole archive, then merges it in bounded steps. If it is
// interrupted, running it again finishes it. What it erases must be scrubbed.
func (m *Writer) Import(ctx context.Context, file io.ReadSeeker, options Import) (Imported, error) {
	im := &importer{
		m: m, file: file, paths: options.Paths, tombstones: map[string]string{}, projectIDs: map[string]*archive.Project{},
		sessions: map[[2]string]*archive.Session{}, dirs: map[string]bool{}, spared: map[string]bool{}, thinned: map[*archive.Session]bool{},
	}
	err := im.run(ctx, options)
	return im.Imported, err
}

func (im *importer) run(ctx context.Context, options Import) (err error) {
	im.Records, err = archive.Read(im.file, func(r archive.Record, _ int) error { return cmp.Or(im.outline(r), ctx.Err()) })
	if err != nil {
		return err
	}
	if err := im.checkPaths(); err != nil {
		return err
	}
	doomed := condemned{sessions: map[int64]bool{}, listed: map[int64]bool{}}
	err = im.read(ctx, func(s *importStep) error {
		if err := s.checkStanding(); err != nil {
			return err
		}
		return s.condemn(&doomed)
	})
	if err != nil {
		return err
	}
	if options.DryRun || len(doomed.ids) > 0 && !options.Confirm {
		im.Erased, im.Sample = len(doomed.ids), doomed.sample
		return im.stream(ctx, im.read)
	}
	im.Begun = true
	hashes := slices.Sorted(maps.Keys(im.tombstones))
	for _, stage := range []func() error{
		func() error {
			return inSteps(ctx, im, hashes, func(s *importStep, hash string) error { return s.tx.AddTombstones(im.tombstones[hash], hash) })
		},
		func() error { return im.write(ctx, func(s *importStep) error { return s.erase(doomed) }) },
		func() error { return inSteps(ctx, im, im.projects, (*importStep).putProject) },
		func() error { return im.stream(ctx, im.write) },
		// A save mark needs its session's count. Places come after the memories,
		// since their rules may be newer than what the archive holds.
		func() error {
			return inSteps(ctx, im, slices.Collect(maps.Values(im.sessions)), func(s *importStep, session *archive.Session) error {
				return s.tx.RaiseSaveMark(session.Agent, session.ID, session.SavedAt)
			})
		},
		func() error { return inSteps(ctx, im, im.pauses, (*importStep).putPause) },
		func() error { return inSteps(ctx, im, im.places, (*importStep).putPlace) },
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	im.Done = true
	return nil
}

// outline notes a record on the first reading, and checks what it refers to.
func (im *importer) outline(record archive.Record) error {
	switch r := record.(type) {
	case *archive.Tombstone:
		if im.tombstones[r.Hash] != store.Forgotten {
			im.tombstones[r.Hash] = r.Reason
		}
	case *archive.Project:
		if im.projectIDs[r.ID] != nil {
			return archive.Invalid("the project %.40q comes twice", r.ID)
		}
		im.projects, im.projectIDs[r.ID] = append(im.projects, r), r
	case *archive.Location:
		im.places = append(im.places, r)
	case *archive.Pause:
		im.pauses = append(im.pauses, r)
	case *archive.Session:
		im.sessions[[2]string{r.Agent, r.ID}], im.dirs[r.Dir] = r, true
	case *archive.Memory:
		im.dirs[r.Dir] = true
		im.spare(r.ID, r.Project, r.Time)
	case *archive.Handoff:
		im.dirs[r.Dir] = true
		im.spare(r.ID, r.Project, r.Time)
	case *archive.Note:
		if p := im.projectIDs[r.Project]; p != nil {
			im.dirs[cmp.Or(r.Dir, p.Root)] = true
		}
		im.spare(r.ID, r.Project, r.Time)
	case *archive.Document:
		im.dirs[r.Dir] = true
		for _, section := range r.Sections {
			im.spare(section.ID, r.Project, r.Time)
		}
	}
	return im.checkReferences(record)
}

func (im *importer) spare(id, project string, time int64) {
	if p := im.projectIDs[project]; p != nil && time < p.PurgedAt {
		im.spared[id] = true
	}
}

func (im *importer) checkReferences(record archive.Record) error {
	var project string
	switch r := record.(type) {
	case *archive.Pause:
		project = r.Project
	case *archive.Session:
		project = r.Project
	case *archive.Document:
		project = r.Project
	case *archive.Handoff:
		project = r.Project
	case *archive.Note:
		project = r.Project
	case *archive.Use:
		project = r.Project
	case *archive.Memory:
		if project = r.Project; im.sessions[[2]string{r.Agent, r.Session}] == nil {
			return archive.Invalid("no earlier line has the session %.80q", r.Session)
		}
		if r.ID != store.ID(r.Agent, r.Session, r.Key) { // it would escape its tombstone
			return archive.Invalid("the id %.40q does not go with this agent, session and key", r.ID)
		}
	}
	if project != "" && im.projectIDs[project] == nil {
		return archive.Invalid("no earlier line has the project %.40q", project)
	}
	return nil
}

// importStep is one transaction, under the rules in force at that moment.
type importStep struct {
	*importer
	v store.View
	// tx is nil where the step only counts.
	tx    *store.Tx
	rules *rules
	// local has the projects here, by the archive's ids.
	local map[string]store.Project
}

func (im *importer) read(ctx context.Context, work func(*importStep) error) error {
	return im.m.db.View(ctx, func(v store.View) error { return im.step(v, nil, work) })
}

func (im *importer) write(ctx context.Context, work func(*importStep) error) error {
	return im.m.change(ctx, func(tx *store.Tx) error { return im.step(tx.View, tx, work) })
}

func (im *importer) step(v store.View, tx *store.Tx, work func(*importStep) error) error {
	r, err := im.m.rules(v)
	if err != nil {
		return err
	}
	// The archive's own pauses had their effect before it was written.
	r.pauses = slices.DeleteFunc(r.pauses, func(p store.Pause) bool {
		return slices.ContainsFunc(im.pauses, func(own *archive.Pause) bool { return samePause(p, own) })
	})
	return work(&importStep{importer: im, v: v, tx: tx, rules: r, local: map[string]store.Project{}})
}

func inSteps[T any](ctx context.Context, im *importer, all []T, put func(*importStep, T) error) error {
	for some := range slices.Chunk(all, stepEntries) {
		if err := im.write(ctx, forEach(some, put)); err != nil {
			return err
		}
	}
	return nil
}

func forEach[T any](all []T, put func(*importStep, T) error) func(*importStep) error {
	return func(s *importStep) (err error) {
		for i := 0; err == nil && i < len(all); i++ {
			err = put(s, all[i])
		}
		return err
	}
}

// stream reads the archive again, and takes its content a step at a time.
func (im *importer) stream(ctx context.Context, step func(context.Context, func(*importStep) error) error) error {
	if _, err := im.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var batch []archive.Record
	var bytes, entries int
	flush := func() error {
		work := forEach(batch, (*importStep).put)
		batch, bytes, entries = nil, 0, 0
		return step(ctx, work)
	}
	_, err := archive.Read(im.file, func(record archive.Record, size int) error {
		if err := im.checkReferences(record); err != nil { // the file may have been rewritten
			return err
		}
		if m, ok := record.(*archive.Memory); ok {
			entries += len(m.Entries)
		}
		if batch, bytes = append(batch, record), bytes+size; bytes >= stepBytes || entries+len(batch) >= stepEntries {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// checkStanding refuses an import that the user must first clear the way for.
func (s *importStep) checkStanding() error {
	if slices.ContainsFunc(s.rules.pauses, func(p store.Pause) bool { return p.Until == 0 && p.Covers(0, "") }) {
		return ErrPaused
	}
	for _, dir := range slices.Sorted(maps.Keys(s.dirs)) {
		if _, err := s.rules.site(s.v, s.paths.Map(dir)); err != nil {
			return err
		}
	}
	return nil
}
