-- What was last read from each note's file. Its text is an entry of its memory.
CREATE TABLE notes (
    memory     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    file       TEXT NOT NULL UNIQUE, -- within the vault, with slashes
    hash       TEXT NOT NULL,        -- of the file's content
    name       TEXT NOT NULL,        -- what a link calls it
    folder     TEXT NOT NULL,        -- the project id in its path
    agent      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    labels     TEXT NOT NULL,        -- title, aliases and tags, one a line
    subject    TEXT NOT NULL,
    relation   TEXT NOT NULL,
    object     TEXT NOT NULL,
    supersedes TEXT NOT NULL         -- an id, or a name in the same project
) STRICT;
CREATE INDEX notes_by_name ON notes (name);
CREATE INDEX notes_by_folder ON notes (folder);
CREATE INDEX notes_by_session ON notes (session_id);
CREATE INDEX notes_by_supersedes ON notes (supersedes);

CREATE VIEW retirements AS
    SELECT old.memory AS old, old.id AS old_id, new.memory AS new, new.id AS new_id
    FROM notes new JOIN notes old ON old.memory <> new.memory AND (new.supersedes = old.id OR new.supersedes = old.name
        AND (SELECT project FROM memories WHERE num = old.memory) = (SELECT project FROM memories WHERE num = new.memory))
    WHERE new.supersedes > '';

-- The note that each exchange's summaries became. The row outlives the note, so
-- that one deleted by hand is not filed again.
CREATE TABLE filings (
    note      TEXT PRIMARY KEY,
    exchange  INTEGER NOT NULL,
    text_hash TEXT NOT NULL,
    file_hash TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX filings_by_text ON filings (text_hash);
CREATE INDEX summaries_to_file ON summaries (exchange) WHERE NOT filed;

-- The files of forgotten notes, until they have been deleted.
CREATE TABLE doomed_files (file TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TRIGGER note_deleted AFTER DELETE ON memories WHEN old.kind = 'note' BEGIN
    DELETE FROM notes WHERE memory = old.num;
    UPDATE summaries SET text = '' WHERE exchange IN (SELECT exchange FROM filings WHERE note = old.id);
    UPDATE filings SET text_hash = '', file_hash = '' WHERE note = old.id;
END;

-- A new database reads the vault before the transcripts that its notes refer to.
CREATE TRIGGER project_claims_notes AFTER INSERT ON projects BEGIN
    UPDATE memories SET project = new.num WHERE num IN (SELECT memory FROM notes WHERE folder = new.id);
    DELETE FROM changes WHERE memory IN (SELECT memory FROM notes WHERE folder = new.id);
    INSERT INTO changes (memory) SELECT memory FROM notes WHERE folder = new.id;
END;

CREATE TRIGGER session_claims_notes AFTER INSERT ON sessions BEGIN
    UPDATE memories SET session = new.num WHERE num IN (SELECT memory FROM notes WHERE session_id = new.id AND agent = new.agent);
    DELETE FROM changes WHERE memory IN (SELECT memory FROM notes WHERE session_id = new.id AND agent = new.agent);
    INSERT INTO changes (memory) SELECT memory FROM notes WHERE session_id = new.id AND agent = new.agent;
END;
