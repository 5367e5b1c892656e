-- The embedding models that have vectors here. An id changes whenever the vectors would.
CREATE TABLE embedders (num INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE) STRICT;

-- Derived from the memories, and made again when missing.
CREATE TABLE vectors (
    num      INTEGER PRIMARY KEY,
    embedder INTEGER NOT NULL,
    memory   INTEGER NOT NULL,
    seq      INTEGER NOT NULL, -- the memory's change when its text was read
    hash     INTEGER NOT NULL, -- of that text, so that none is embedded twice
    scale    REAL NOT NULL,    -- times each signed byte gives a vector of length 1
    vector   BLOB NOT NULL     -- empty for a text that has none
) STRICT;
CREATE UNIQUE INDEX vectors_by_memory ON vectors (memory, embedder);
CREATE INDEX vectors_by_text ON vectors (embedder, hash);

-- A vector says much about its text, so it goes when any of that does.
CREATE TRIGGER vector_follows_memory AFTER DELETE ON memories BEGIN
    DELETE FROM vectors WHERE memory = old.num;
END;

CREATE TRIGGER vector_follows_entry AFTER DELETE ON entries WHEN old.role <> 'tool' BEGIN
    DELETE FROM vectors WHERE memory = old.memory;
END;

CREATE TRIGGER vector_follows_edit AFTER UPDATE OF text ON entries WHEN old.role <> 'tool' BEGIN
    DELETE FROM vectors WHERE memory = old.memory;
END;

-- "hybrid", or why the prompt hook went by words alone. It is empty with no embedder.
ALTER TABLE uses ADD COLUMN mode TEXT NOT NULL DEFAULT '';
