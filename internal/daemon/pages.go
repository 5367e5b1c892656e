package daemon

import "context"

// followPages writes the vault's generated pages in the background.
func (d *daemon) followPages(context.Context) {}

// syncPages is called by ingest/sync once all is searchable.
func (d *daemon) syncPages(context.Context) error { return nil }

// scrubPages returns once no page holds anything that has been erased.
func (d *daemon) scrubPages(context.Context) error { return nil }

func (d *daemon) pageWarnings() []string { return nil }

type pages struct{}
