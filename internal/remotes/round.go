package remotes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/remotes/storage"
	"aforesaid/internal/store"
)

// A round is one exchange of news with a remote. It receives first, so that a machine
// which has been away learns what was forgotten before it sends anything.
type round struct {
	*peer
	archive.Link
	// own has the ids of the person's machines.
	own []string
	// projectName is that of a team's project.
	projectName string
	// listed is what the storage has, as far as this round knows.
	listed []segment
	Demand
	// troubles are those that hold up only part of the work.
	troubles []error
}

// A Demand is what someone who waits for a sync asks of it. That of the background is zero.
type Demand struct {
	// Now puts nothing off.
	Now bool
	// SkipMissing stops all machines from waiting for the segments that are missing.
	SkipMissing bool
}

// errOvertaken is matched when another machine has replaced segments during a round.
var errOvertaken = errors.New("its segments kept changing during the sync; try again")

func (r *round) run(ctx context.Context) error {
	if err := r.load(ctx); err != nil {
		return err
	}
	files, err := r.storage.List(ctx)
	if err != nil {
		return err
	}
	r.listed = segmentsAmong(files)
	if err := r.receive(ctx); err != nil {
		return err
	}
	if err := r.replaceLost(ctx); err != nil {
		return err
	}
	// Whatever keeps new work back, what is forgotten must go.
	allSent, sendErr := r.sendChanges(ctx)
	if err := cmp.Or(r.erase(ctx, allSent), sendErr); err != nil {
		return err
	}
	return r.compact(ctx)
}

func (r *round) load(ctx context.Context) error {
	return r.DB.View(ctx, func(v store.View) error {
		var remoteErr, machineErr, ownErr error
		r.Remote, remoteErr = v.Remote(r.num)
		r.Machine, machineErr = v.Machine()
		r.own, ownErr = v.OwnMachines()
		project, projectErr := v.Project(r.Project)
		r.projectName = project.Name
		if err := cmp.Or(remoteErr, machineErr, ownErr, projectErr); err != nil || r.Num != 0 {
			return err
		}
		return ErrUnknown
	})
}

// known returns the segments that have been read or written, in each author's order.
func (r *round) known(ctx context.Context) (segments []segment, err error) {
	stored, err := store.Read(ctx, r.DB, func(v store.View) ([]store.Segment, error) { return v.Segments(r.num) })
	for _, one := range stored {
		if s, ok := parseSegment(one); ok {
			segments = append(segments, s)
		}
	}
	return sorted(segments), err
}

func (r *round) read(ctx context.Context, s segment) (*archive.Batch, error) {
	file, err := r.storage.Get(ctx, s.Name)
	switch {
	case errors.Is(err, storage.ErrGone):
		return nil, errOvertaken
	case errors.Is(err, storage.ErrTooLarge):
		return nil, unreadable{errDamaged}
	case err != nil:
		return nil, err
	}
	b, err := r.key.open(s.Name, file)
	if err != nil {
		return nil, err
	}
	return b, checkAudience(r.IsTeam(), b)
}

var (
	errForTeam   = errors.New("is a team's; add the remote with --project")
	errForPerson = errors.New("is one person's; a team's remote needs a place and a key of its own")
)

// checkAudience keeps a whole history from going to a team by a forgotten flag.
func checkAudience(isTeam bool, b *archive.Batch) error {
	switch forTeam := b.Sender.Person != ""; {
	case forTeam && !isTeam:
		return unreadable{errForTeam}
	case isTeam && !forTeam:
		return unreadable{errForPerson}
	}
	return nil
}

// write stores a batch as the segment s. then, if set, commits with the record of it.
func (r *round) write(ctx context.Context, s segment, b *archive.Batch, then func(*store.Tx) error) error {
	b.Sender = archive.Sender{Segment: s.Name, MachineName: r.MachineName, Machines: r.own, Person: r.Person, Project: r.projectName, Time: time.Now().UnixMilli()}
	file, err := r.key.seal(b)
	if err != nil {
		return err
	}
	if err := r.DB.Update(ctx, func(tx *store.Tx) error { return tx.NoteWriting(s.Name) }); err != nil {
		return err
	}
	if err := r.storage.Put(ctx, s.Name, file); err != nil {
		return err
	}
	s.Size = int64(len(file))
	r.listed = sorted(append(r.listed, s))
	return r.record(ctx, s, b, then)
}

func (r *round) record(ctx context.Context, s segment, b *archive.Batch, then func(*store.Tx) error) error {
	holdings := make([]store.Holding, len(b.Items))
	for i, item := range b.Items {
		holdings[i] = item.Holding()
	}
	s.Remote = r.num
	return r.DB.Update(ctx, func(tx *store.Tx) error {
		if err := tx.AddSegment(s.Segment, holdings); err != nil || then == nil {
			return err
		}
		return then(tx)
	})
}

// isOwn reports whether the segment has the person's own items.
func (r *round) isOwn(s segment) bool { return !r.IsTeam() || slices.Contains(r.own, s.Author) }

func names(segments []segment) map[string]segment {
	byName := make(map[string]segment, len(segments))
	for _, s := range segments {
		byName[s.Name] = s
	}
	return byName
}
