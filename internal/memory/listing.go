package memory

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// settleTime is how long after a write to a database's log its commit may still
// become visible, which no file event tells.
const settleTime = 2 * time.Second

// A Listing is what a step found in a file that holds many sessions.
type Listing struct {
	// Sessions each need a step of their own.
	Sessions []transcript.Listed
	// Next is for the file's next step.
	Next transcript.Mark
	// Again, if set, is when the file needs another step, even if it seems unchanged.
	Again time.Time
}

// list finds the sessions of a file that differ from what is stored of them.
func (w *Writer) list(ctx context.Context, source Source) (FileResult, error) {
	began := time.Now()
	listed, next, err := listSessions(source)
	if errors.Is(err, fs.ErrNotExist) {
		next, source.Since = transcript.Mark{}, transcript.Mark{}
	} else if err != nil {
		return FileResult{Path: source.Path, Err: err}, nil //nolint:nilerr // it is the file's, not the step's
	}
	listing := &Listing{Next: next}
	if info, err := transcript.Stat(source.Path); err == nil {
		if age := began.Sub(info.ModTime()).Abs(); age < settleTime {
			listing.Again = time.Now().Add(max(settleTime/8, 2*age))
		}
	}
	err = w.db.View(ctx, func(v store.View) error {
		listing.Sessions = nil
		present := map[string]bool{}
		for _, session := range listed {
			present[session.Path] = true
			stamp, err := v.Stamp(session.Path)
			if err != nil {
				return err
			}
			if session.Revision == 0 || stamp.Identity != session.Revision || stamp.Size < 0 || stamp.Missing || stamp.Readers < transcript.Version {
				listing.Sessions = append(listing.Sessions, session)
			}
		}
		if !source.Since.IsZero() {
			return nil
		}
		known, err := v.FilesStarting(transcript.SessionPath(source.Path, ""))
		for _, file := range known {
			if !present[file.Path] && !file.Missing {
				listing.Sessions = append(listing.Sessions, transcript.Listed{Path: file.Path})
			}
		}
		return err
	})
	return FileResult{Path: source.Path, Listing: listing}, err
}

func listSessions(source Source) (_ []transcript.Listed, _ transcript.Mark, err error) {
	defer catchReader(&err)
	return transcript.List(source.Path, source.Since)
}
