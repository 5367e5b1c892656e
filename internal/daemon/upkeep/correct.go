package upkeep

import (
	"context"
	"time"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/memory"
	"aforesaid/internal/store"
)

// Correct has memories that earlier readers stored looked at again, after an
// upgrade or the import of an old archive.
func Correct(ctx context.Context, db *store.DB, writer *memory.Writer) {
	worker.Loop{Changed: db.Subscribe(), MaxBackoff: 10 * time.Minute, Warning: "cannot correct stored memories"}.Run(ctx, writer.Correct)
}
