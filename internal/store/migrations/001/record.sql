-- Times are Unix milliseconds. A "num" is this database's own; an "id" is
-- derived from what it names, and so is the same on every machine.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY NOT NULL) STRICT;
INSERT INTO meta VALUES ('database', lower(hex(randomblob(8)))), ('epoch', 0), ('erasures', 0), ('scrubbed', 0);

CREATE TABLE projects (
    num       INTEGER PRIMARY KEY AUTOINCREMENT,
    id        TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    root      TEXT NOT NULL,
    purged_at INTEGER NOT NULL
) STRICT;

-- The roots and the declared names that lead to a project.
CREATE TABLE project_keys (key TEXT PRIMARY KEY, project INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Each directory's repository and rules, as JSON, for when it is gone.
CREATE TABLE places (dir TEXT PRIMARY KEY, place TEXT NOT NULL) STRICT;

CREATE TABLE pauses (
    project INTEGER NOT NULL,
    session TEXT NOT NULL,
    since   INTEGER NOT NULL,
    until   INTEGER NOT NULL -- zero while it lasts
) STRICT;

-- Hashes of what must never be stored again.
CREATE TABLE tombstones (hash TEXT PRIMARY KEY, reason TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    num     INTEGER PRIMARY KEY AUTOINCREMENT,
    agent   TEXT NOT NULL,
    id      TEXT NOT NULL,
    project INTEGER NOT NULL,
    dir     TEXT NOT NULL,
    -- Which of two sessions is older: by their records, then by when their
    -- files were made (in nanoseconds), then by their size when first seen.
    born        INTEGER NOT NULL,
    file_born INTEGER NOT NULL,
    first_size  INTEGER NOT NULL,
    started INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    -- Kept by the triggers below, so that no hook has to count rows.
    human_messages INTEGER NOT NULL DEFAULT 0,
    own_messages   INTEGER NOT NULL DEFAULT 0,
    exchanges      INTEGER NOT NULL DEFAULT 0,
    duplicates     INTEGER NOT NULL DEFAULT 0,
    observations   INTEGER NOT NULL DEFAULT 0,
    -- own_messages at the last save.
    saved_at INTEGER NOT NULL DEFAULT 0,
    ended    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, agent)
) STRICT;
CREATE INDEX sessions_by_project ON sessions (project, updated);

CREATE TABLE files (
    path         TEXT PRIMARY KEY,
    session      INTEGER NOT NULL, -- zero until it has given an entry
    offset       INTEGER NOT NULL,
    state        BLOB,
    size         INTEGER NOT NULL, -- -1 until read to its end
    mtime        INTEGER NOT NULL, -- nanoseconds
    identity     INTEGER NOT NULL, -- the inode
    skipped      INTEGER NOT NULL,
    unrecognised INTEGER NOT NULL,
    missing      INTEGER NOT NULL,
    document     INTEGER NOT NULL
) STRICT;
CREATE INDEX files_by_session ON files (session);
CREATE INDEX files_with_trouble ON files (path) WHERE skipped > 0 OR unrecognised;

CREATE TABLE memories (
    num        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    key        TEXT NOT NULL, -- within its session
    kind       TEXT NOT NULL,
    session    INTEGER NOT NULL,
    project    INTEGER NOT NULL,
    previous   INTEGER NOT NULL,
    time       INTEGER NOT NULL,
    message_id TEXT NOT NULL,
    dir        TEXT NOT NULL,
    branch     TEXT NOT NULL,
    path       TEXT NOT NULL, -- the file, for a memory with no session
    human      INTEGER NOT NULL,
    -- Copies in forks share an origin. The format may mark one as a copy; all
    -- but the oldest are duplicates. Either way it brings no save forward.
    origin      TEXT NOT NULL,
    marked_copy INTEGER NOT NULL,
    duplicate   INTEGER NOT NULL
) STRICT;
CREATE INDEX memories_by_session ON memories (session, kind);
CREATE INDEX memories_by_project ON memories (project, time);
CREATE INDEX memories_by_path ON memories (path) WHERE path <> '';
CREATE INDEX memories_by_origin ON memories (origin) WHERE origin <> '';

CREATE TABLE entries (
    num     INTEGER PRIMARY KEY,
    memory  INTEGER NOT NULL,
    session INTEGER NOT NULL,
    key     TEXT NOT NULL,
    role    TEXT NOT NULL,
    tool    TEXT NOT NULL DEFAULT '',
    action  TEXT NOT NULL DEFAULT '',
    outcome TEXT NOT NULL DEFAULT '',
    files   TEXT NOT NULL DEFAULT '', -- one a line
    input   TEXT NOT NULL DEFAULT '',
    text    TEXT NOT NULL DEFAULT '',
    UNIQUE (session, key)
) STRICT;
CREATE INDEX entries_by_memory ON entries (memory);

-- One row for each checkpoint, which ends with that exchange.
CREATE TABLE saves (
    session    INTEGER NOT NULL,
    exchange   INTEGER NOT NULL,
    through    INTEGER NOT NULL,
    time       INTEGER NOT NULL,
    reason     TEXT NOT NULL,
    asked      INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    PRIMARY KEY (session, exchange)
) STRICT, WITHOUT ROWID;

-- The agent's replies to the save request made at an exchange.
CREATE TABLE summaries (
    num      INTEGER PRIMARY KEY,
    exchange INTEGER NOT NULL,
    key      TEXT NOT NULL,
    time     INTEGER NOT NULL,
    text     TEXT NOT NULL,
    filed    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (exchange, key)
) STRICT;

-- The files that a memory's tools named, by their last element.
CREATE TABLE touched (
    name   TEXT NOT NULL,
    memory INTEGER NOT NULL,
    path   TEXT NOT NULL,
    PRIMARY KEY (name, memory, path)
) STRICT, WITHOUT ROWID;

-- What an agent still has in view: the session's memories after context_from,
-- and what it was given in this generation. Compaction starts a new one. The
-- key is the agent's own, since hooks fire before a session has any rows.
CREATE TABLE contexts (
    agent        TEXT NOT NULL,
    session      TEXT NOT NULL,
    generation   INTEGER NOT NULL,
    context_from INTEGER NOT NULL,
    restored_at  INTEGER NOT NULL DEFAULT 0, -- its last exchange when it had its state back
    PRIMARY KEY (session, agent)
) STRICT, WITHOUT ROWID;

CREATE TABLE fits (project INTEGER PRIMARY KEY, docs INTEGER NOT NULL, threshold REAL NOT NULL) STRICT;

-- The usage ledger. It holds no text.
CREATE TABLE uses (
    num        INTEGER PRIMARY KEY AUTOINCREMENT,
    time       INTEGER NOT NULL,
    agent      TEXT NOT NULL,
    session    TEXT NOT NULL,
    generation INTEGER NOT NULL,
    project    INTEGER NOT NULL,
    outcome    TEXT NOT NULL,
    bytes      INTEGER NOT NULL,
    micros     INTEGER NOT NULL
) STRICT;
CREATE INDEX uses_by_session ON uses (session, generation);

CREATE TABLE given (
    use          INTEGER NOT NULL,
    place        INTEGER NOT NULL,
    memory       TEXT NOT NULL, -- its id
    confidence   REAL NOT NULL,
    source_bytes INTEGER NOT NULL,
    PRIMARY KEY (use, place)
) STRICT, WITHOUT ROWID;

-- The latest change to each memory. The index follows this table, so reading
-- it from the start is a rebuild.
CREATE TABLE changes (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL UNIQUE
) STRICT;

CREATE TRIGGER exchange_added AFTER INSERT ON memories WHEN new.kind = 'exchange' BEGIN
    UPDATE sessions SET
        human_messages = human_messages + new.human,
        own_messages = own_messages + (new.human AND NOT new.marked_copy AND NOT new.duplicate),
        exchanges = exchanges + 1,
        duplicates = duplicates + new.duplicate
    WHERE num = new.session;
END;

CREATE TRIGGER exchange_recopied AFTER UPDATE OF duplicate ON memories WHEN new.kind = 'exchange' BEGIN
    UPDATE sessions SET
        own_messages = own_messages - (new.human AND NOT new.marked_copy) * (new.duplicate - old.duplicate),
        saved_at = max(0, saved_at - (new.human AND NOT new.marked_copy) * (new.duplicate - old.duplicate)),
        duplicates = duplicates + new.duplicate - old.duplicate
    WHERE num = new.session;
END;

CREATE TRIGGER observation_added AFTER INSERT ON entries WHEN new.role = 'tool' BEGIN
    UPDATE sessions SET observations = observations + 1 WHERE num = new.session;
END;

CREATE TRIGGER exchange_deleted AFTER DELETE ON memories WHEN old.kind = 'exchange' BEGIN
    UPDATE sessions SET
        human_messages = human_messages - old.human,
        own_messages = own_messages - (old.human AND NOT old.marked_copy AND NOT old.duplicate),
        saved_at = max(0, saved_at - (old.human AND NOT old.marked_copy AND NOT old.duplicate)),
        exchanges = exchanges - 1,
        duplicates = duplicates - old.duplicate
    WHERE num = old.session;
END;

CREATE TRIGGER observation_deleted AFTER DELETE ON entries WHEN old.role = 'tool' BEGIN
    UPDATE sessions SET observations = observations - 1 WHERE num = old.session;
END;
