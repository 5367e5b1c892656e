-- The ids of the memories that are never injected. A row outlives a memory that
-- is deleted in order to be read again.
CREATE TABLE muted (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
