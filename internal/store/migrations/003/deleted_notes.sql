-- The notes whose files were deleted by hand, so that another home's archive does not bring them back.
CREATE TABLE deleted_notes (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
