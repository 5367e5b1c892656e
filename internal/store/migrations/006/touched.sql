-- The files that a memory's tools named. name is the last element of path.
-- In order of name alone, an import wrote a page for nearly every row.
CREATE TABLE touched_by_memory (
    memory INTEGER NOT NULL,
    path   TEXT NOT NULL,
    name   TEXT NOT NULL,
    PRIMARY KEY (memory, path)
) STRICT, WITHOUT ROWID;

INSERT OR IGNORE INTO touched_by_memory SELECT memory, path, name FROM touched WHERE memory IN (SELECT +num FROM memories) ORDER BY memory, path;
DROP TABLE touched;
ALTER TABLE touched_by_memory RENAME TO touched;

-- New rows all fall in the last block of memories, and a search for a name looks once in each.
CREATE INDEX touched_by_block ON touched (memory / 512, name);

CREATE TRIGGER touches_follow_memory AFTER DELETE ON memories BEGIN
    DELETE FROM touched WHERE memory = old.num;
END;
