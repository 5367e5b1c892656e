-- All that is left of a purged project: hashes of what led to it. What was said
-- there before that time is not stored again.
CREATE TABLE purges (hash TEXT PRIMARY KEY, time INTEGER NOT NULL) STRICT, WITHOUT ROWID;
