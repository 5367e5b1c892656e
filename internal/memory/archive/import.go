package archive

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"aforesaid/internal/base/look"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
)

// ErrPaused refuses an import, all of which would be left out.
var ErrPaused = errors.New("capture is paused; run `aforesaid resume` first")

// Options says how to merge an archive.
type Options struct {
	Paths  Paths
	DryRun bool
	// Confirm allows it to erase what the archive says was forgotten or purged.
	Confirm bool
}

// Result is what an import did, or without Done would do.
type Result struct {
	Done, Begun             bool
	Records                 Counts
	Added, Present, LeftOut int
	Erased                  int
	// Sample has the first few memories to be erased.
	Sample []store.Memory
	// MissingRoots are the projects' folders that this machine lacks.
	MissingRoots []string
	// NewPauses are those that the archive puts in force here.
	NewPauses []store.Pause
}

// A Target is what an archive is merged into.
type Target struct {
	DB     *store.DB
	Policy *policy.Policy
	Writer *memory.Writer
}

// importer holds an archive's outline. Its text is only ever streamed.
type importer struct {
	Target
	file  io.ReadSeeker
	paths Paths
	Result
	// isBackup is set if this home wrote the archive.
	isBackup bool
	// received is set for a batch from a remote, and meetings then has the keys that lead to each of its projects.
	received *receipt
	meetings map[string][]string

	tombstones map[string]string
	purges     map[string]int64
	projects   []*Project
	projectIDs map[string]*Project
	sessions   map[[2]string]*Session
	locations  []*Location
	pauses     []*Pause
	// dirs has the directories whose rules apply, as the archive calls them.
	dirs map[string]bool
	// olderThanPurge has the archive's memories that are older than their own
	// project's cut-off, as a move into a purged project leaves them.
	olderThanPurge map[string]bool
	// incomplete has the sessions of which something has been left out. Their
	// checkpoints and summaries could quote it.
	incomplete map[*Session]bool
}

// Import checks a whole archive, then merges it in bounded steps. If it is
// interrupted, running it again finishes it. What it erases must be scrubbed.
func (t Target) Import(ctx context.Context, file io.ReadSeeker, options Options) (Result, error) {
	im := t.importer()
	im.file, im.paths = file, options.Paths
	err := im.run(look.Once(ctx), options)
	return im.Result, err
}

func (t Target) importer() *importer {
	return &importer{
		Target: t, tombstones: map[string]string{}, purges: map[string]int64{}, projectIDs: map[string]*Project{},
		sessions: map[[2]string]*Session{}, dirs: map[string]bool{}, olderThanPurge: map[string]bool{}, incomplete: map[*Session]bool{},
	}
}

func (im *importer) addTombstones(ctx context.Context) error {
	hashes := slices.Sorted(maps.Keys(im.tombstones))
	return inSteps(ctx, im, hashes, func(s *importStep, hash string) error { return s.Tx.AddTombstones(im.tombstones[hash], hash) })
}

func (im *importer) run(ctx context.Context, options Options) (err error) {
	im.Records, err = Read(im.file, func(r Record, _ int) error { return cmp.Or(im.outline(r), ctx.Err()) })
	if err != nil {
		return err
	}
	home, homeErr := homeOf(im.file)
	here, err := store.Read(ctx, im.DB, store.View.Position)
	if err := cmp.Or(homeErr, err, im.checkPaths()); err != nil {
		return err
	}
	im.isBackup = home == here.Database
	toDelete := newDeletions()
	err = im.read(ctx, func(s *importStep) error {
		if s.IsPaused(0, "") {
			return ErrPaused
		}
		if err := s.lookAtFolders(); err != nil {
			return err
		}
		if im.NewPauses, err = s.newPauses(); err != nil {
			return err
		}
		return s.findDeletions(&toDelete)
	})
	if err != nil {
		return err
	}
	if options.DryRun || len(toDelete.ids) > 0 && !options.Confirm {
		im.Erased, im.Sample = len(toDelete.ids), toDelete.sample
		return im.stream(ctx, im.read)
	}
	im.Begun = true
	for _, stage := range []func() error{
		func() error { return im.addTombstones(ctx) },
		func() error { return im.write(ctx, func(s *importStep) error { return s.erase(toDelete) }) },
		func() error { return inSteps(ctx, im, im.projects, (*importStep).putProject) },
		func() error { return im.stream(ctx, im.write) },
		// A save mark needs its session's count. Locations come after the memories,
		// since their rules may be newer than what the archive holds.
		func() error {
			return inSteps(ctx, im, slices.Collect(maps.Values(im.sessions)), func(s *importStep, session *Session) error {
				return s.Tx.RaiseSaveMark(session.Agent, session.ID, session.SavedAt)
			})
		},
		func() error { return inSteps(ctx, im, im.pauses, (*importStep).putPause) },
		func() error { return inSteps(ctx, im, im.locations, (*importStep).putLocation) },
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	im.Done = true
	return nil
}

// outline notes a record on the first reading, and checks what it refers to.
func (im *importer) outline(record Record) error {
	switch r := record.(type) {
	case *Tombstone:
		if im.tombstones[r.Hash] != store.Forgotten {
			im.tombstones[r.Hash] = r.Reason
		}
	case *Purge:
		im.purges[r.Hash] = max(im.purges[r.Hash], r.Time)
	case *Project:
		for _, hash := range registry.PurgeHashes(r.Keys, registry.AsWritten) {
			r.PurgedAt = max(r.PurgedAt, im.purges[hash])
		}
		if im.projectIDs[r.ID] != nil {
			return Invalid("the project %.40q comes twice", r.ID)
		}
		im.projects, im.projectIDs[r.ID] = append(im.projects, r), r
	case *Location:
		im.locations = append(im.locations, r)
	case *Pause:
		im.pauses = append(im.pauses, r)
	case *Session:
		im.sessions[[2]string{r.Agent, r.ID}], im.dirs[r.Dir] = r, true
	case *Memory:
		im.dirs[r.Dir] = true
		im.noteAge(r.ID, r.Project, r.Time)
	case *Handoff:
		im.dirs[r.Dir] = true
		im.noteAge(r.ID, r.Project, r.Time)
	case *Note:
		if p := im.projectIDs[r.Project]; p != nil {
			im.dirs[cmp.Or(r.Dir, p.Root)] = true
		}
		im.noteAge(r.ID, r.Project, r.Time)
	case *Document:
		im.dirs[r.Dir] = true
		for _, section := range r.Sections {
			im.noteAge(section.ID, r.Project, r.Time)
		}
	}
	return checkReferences(record, im.projectIDs, im.sessions)
}

func (im *importer) noteAge(id, project string, time int64) {
	if p := im.projectIDs[project]; p != nil && time < p.PurgedAt {
		im.olderThanPurge[id] = true
	}
}

func checkReferences(record Record, projects map[string]*Project, sessions map[[2]string]*Session) error {
	if r, ok := record.(*Memory); ok {
		if sessions[[2]string{r.Agent, r.Session}] == nil {
			return Invalid("no earlier line has the session %.80q", r.Session)
		}
		if r.ID != store.ID(r.Agent, r.Session, r.Key) { // it would escape its tombstone
			return Invalid("the id %.40q does not go with this agent, session and key", r.ID)
		}
	}
	if project := record.facts().project; project != "" && projects[project] == nil {
		return Invalid("no earlier line has the project %.40q", project)
	}
	return nil
}

// stream reads the archive again, and takes its content a step at a time.
func (im *importer) stream(ctx context.Context, step func(context.Context, func(*importStep) error) error) error {
	if _, err := im.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	steps := stepper{im: im, run: step}
	_, err := Read(im.file, func(record Record, size int) error {
		if err := checkReferences(record, im.projectIDs, im.sessions); err != nil { // the file may have been rewritten
			return err
		}
		return steps.add(ctx, record, size, func(s *importStep) error { return s.put(record) })
	})
	if err != nil {
		return err
	}
	return steps.flush(ctx)
}

// lookAtFolders asks for the looks that most steps need. It fails where the user must first mend a file of rules.
func (s *importStep) lookAtFolders() error {
	var first error
	for _, dir := range slices.Sorted(maps.Keys(s.dirs)) {
		_, err := s.Site(s.v, s.paths.Map(dir))
		first = cmp.Or(first, err)
	}
	for _, p := range s.projects {
		s.inUseHere(p.Root)
	}
	s.LookAhead(s.v)
	return cmp.Or(first, s.v.Looks.Err())
}
