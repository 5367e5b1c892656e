CREATE INDEX IF NOT EXISTS notes_by_hash ON notes (hash);
