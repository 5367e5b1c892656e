CREATE INDEX notes_by_kind ON notes (kind);
