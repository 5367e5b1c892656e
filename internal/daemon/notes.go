package daemon

import "context"

func (d *daemon) registerNotes() {}

// followNotes keeps the record in step with the vault's notes.
func (d *daemon) followNotes(context.Context) {}

// syncNotes returns once every note on disk, and every summary, is stored.
func (d *daemon) syncNotes(context.Context) error { return nil }

// scrubNotes deletes the files of forgotten notes.
func (d *daemon) scrubNotes(context.Context) error { return nil }

func (d *daemon) noteWarnings(context.Context) []string { return nil }

type notes struct{}
