-- The files that a memory's tools named. name is the last element of path.
-- In order of name, an import wrote a page of this table for nearly every row.
CREATE TABLE touched_by_memory (
    name   TEXT NOT NULL,
    memory INTEGER NOT NULL,
    path   TEXT NOT NULL,
    PRIMARY KEY (memory, path)
) STRICT, WITHOUT ROWID;

INSERT OR IGNORE INTO touched_by_memory SELECT name, memory, path FROM touched WHERE memory IN (SELECT +num FROM memories) ORDER BY memory, path;
DROP TABLE touched;
ALTER TABLE touched_by_memory RENAME TO touched;

CREATE TRIGGER touches_follow_memory AFTER DELETE ON memories BEGIN
    DELETE FROM touched WHERE memory = old.num;
END;
