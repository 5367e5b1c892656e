package memory

import (
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// One agent can import another's session. The copy has the time of the import,
// and nothing but its text ties it to the original. So it is kept only where the
// original is unknown, and cannot have been forgotten or withheld.

// importOrigin is the origin of an imported session's first exchange.
func importOrigin(prompt string) string { return "import:" + store.ID(prompt) }

// admitsImported decides for an entry whose exchange is not stored. An import's
// first exchange decides for the rest.
func (w *sessionWriter) admitsImported(entry transcript.Entry) (bool, error) {
	switch {
	case !opens(entry) || entry.Again:
		return false, nil
	case entry.Previous != "":
		return w.isStored(entry.Previous)
	case w.anyTombstones || len(w.Pauses) > 0 || w.began.PurgedAt != 0:
		return false, nil
	}
	known, err := w.Tx.HasPrompt(w.began.Project.Num, w.stored.Num, w.Redactor.Prompt(entry.Text).String())
	return !known, err
}

// dropImportsOf deletes the imported copies of a session that begins with that prompt.
func (c Change) dropImportsOf(project int64, prompt string) error {
	copies, err := c.Tx.ImportsOf(project, importOrigin(prompt))
	if len(copies) == 0 || err != nil {
		return err
	}
	return c.Delete(copies)
}

// Delete removes memories that should not be stored, but are no secret. They get no tombstones.
func (c Change) Delete(nums []int64) error {
	for _, num := range nums {
		if err := c.Tx.DeleteMemory(num); err != nil {
			return err
		}
	}
	return c.Tx.DropEmptySessions()
}
