package memory

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/store"
	"aforesaid/internal/text/redact"
	"aforesaid/internal/vault"
)

// RedactAgain applies the built-in rules to what earlier ones let through. The secrets
// stay in the files until the daemon has scrubbed them. The user's patterns do not
// reach back, since a mistake in one would destroy history.
func (w *Writer) RedactAgain(ctx context.Context) error {
	const perStep = 500
	if version, err := store.Read(ctx, w.db, store.View.RedactedBy); version >= redact.Version || err != nil {
		return err
	}
	for last := (store.StoredText{}); ; {
		texts, err := store.Read(ctx, w.db, func(v store.View) ([]store.StoredText, error) { return v.TextsAfter(last, perStep) })
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if len(texts) == 0 {
			return w.Change(ctx, func(c Change) error { return c.Tx.FinishRedaction(redact.Version) })
		}
		last = texts[len(texts)-1]
		safer := map[store.StoredText]redact.Text{}
		for _, old := range texts {
			if text, found := redact.Again(old.Text, old.ObeysPrivate); found {
				safer[old] = text
			}
		}
		if len(safer) == 0 {
			continue
		}
		err = w.Change(ctx, func(c Change) (err error) {
			for old, text := range safer {
				// The file comes first, since the stored text shows what is left to do after a crash.
				err = cmp.Or(err, c.redactNoteFile(old.Memory), c.Tx.ReplaceText(old, text))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

// markRedactedIfEmpty keeps a new database's first import from being redacted twice.
func (c Change) markRedactedIfEmpty() error {
	if texts, err := c.Tx.TextsAfter(store.StoredText{}, 1); len(texts) > 0 || err != nil {
		return err
	}
	return c.Tx.FinishRedaction(redact.Version)
}

// redactNoteFile takes the secrets out of a file that we wrote, and changes nothing else
// in it. A file that the user named is theirs, and was never redacted.
func (c Change) redactNoteFile(num int64) error {
	file, err := c.Tx.NoteFile(num)
	if !vault.IsID(vault.Name(file)) || err != nil {
		return err
	}
	raw, _, err := c.vault.Read(file)
	if errors.Is(err, vault.ErrGone) {
		return nil
	}
	if safe, found := redact.Again(disk.Text(raw), false); found && err == nil {
		if _, err = vault.Parse([]byte(safe.String())); err == nil {
			err = c.vault.Write(file, []byte(safe.String()))
		}
	}
	if err != nil { // which must not keep the secret in the database too
		slog.Warn("a note's file may hold a secret, and cannot be rewritten", "path", c.vault.Path(file), "error", err)
	}
	return nil
}

// spellings returns a text as it is stored now and, if that differs, as it came. A
// tombstone may be of either: earlier rules may have missed its secret.
func spellings(stored redact.Text, original string) []string {
	if stored.String() == original {
		return []string{original}
	}
	return []string{stored.String(), original}
}
