-- The ids of the memories that are never injected. A row outlives a memory that
-- is deleted in order to be read again.
CREATE TABLE muted (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- A fork's copy is muted with its original, whose place it takes if that is forgotten.
CREATE TRIGGER copy_muted AFTER INSERT ON memories WHEN new.origin <> '' BEGIN
    INSERT OR IGNORE INTO muted SELECT new.id FROM memories WHERE origin = new.origin AND origin <> '' AND id IN muted;
END;
