-- A long memory is cut into chunks, so that adding to it or finding it costs no
-- more than a short one. Together they cover every number that an entry can have.
CREATE TABLE chunks (
    memory      INTEGER NOT NULL,
    place       INTEGER NOT NULL, -- from 1
    first_entry INTEGER NOT NULL,
    last_entry  INTEGER NOT NULL,
    seq         INTEGER NOT NULL DEFAULT 0, -- the memory's latest change that was to this chunk
    bytes       INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (memory, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX chunks_by_seq ON chunks (seq);

CREATE TRIGGER chunks_follow_memory AFTER DELETE ON memories BEGIN
    DELETE FROM chunks WHERE memory = old.num;
END;

-- Plans, remarks and annotations, which are few, and are loaded wherever in a long memory they stand.
CREATE INDEX entries_notable ON entries (memory) WHERE role <> 'tool' AND action <> '';
