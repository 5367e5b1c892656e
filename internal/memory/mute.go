package memory

import (
	"cmp"
	"context"
	"fmt"
)

// Mute stops a memory and its copies in forks from being recalled, or lets them
// be again. It reports whether that changed anything.
func (w *Writer) Mute(ctx context.Context, id string, muted bool) (changed bool, err error) {
	err = w.Change(ctx, func(c Change) error {
		m, err := c.Tx.MemoryByID(id)
		if m.Num == 0 || err != nil {
			return cmp.Or(err, fmt.Errorf("%w with the id %q", ErrUnknown, id))
		}
		copies, err := c.Tx.CopiesOf(m.Origin)
		for _, num := range append(copies, m.Num) {
			did, setErr := c.Tx.SetMuted(num, muted)
			changed, err = changed || did, cmp.Or(err, setErr)
		}
		return err
	})
	return changed, err
}
