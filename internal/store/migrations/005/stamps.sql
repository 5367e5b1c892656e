-- A memory's stamp, for as long as the memory is stored. It comes before any row of stamps under the
-- memory's id. Ids are random, so a first sync would write a page of stamps for each memory.
CREATE TABLE memory_stamps (memory INTEGER PRIMARY KEY, remote INTEGER NOT NULL, stamp TEXT NOT NULL) STRICT;

CREATE TRIGGER stamp_outlives_memory AFTER DELETE ON memories BEGIN
    INSERT OR REPLACE INTO stamps SELECT old.id, remote, stamp FROM memory_stamps WHERE memory = old.num;
    DELETE FROM memory_stamps WHERE memory = old.num;
END;
