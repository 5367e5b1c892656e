CREATE TABLE remotes (
    num           INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT NOT NULL UNIQUE,
    url           TEXT NOT NULL,
    key           TEXT NOT NULL,
    variables     TEXT NOT NULL,    -- of the environment, one a line; none is a secret
    machine_name  TEXT NOT NULL,
    person        TEXT NOT NULL,    -- the name that teammates see
    project       INTEGER NOT NULL, -- zero unless it is a team's
    conversations INTEGER NOT NULL,
    sent          INTEGER NOT NULL DEFAULT 0, -- a seq of changes
    forgettings   INTEGER NOT NULL DEFAULT -1, -- their count when all were dealt with
    succeeded     INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The id under which this home writes, and all the ids that are known to be the person's.
INSERT INTO meta VALUES ('machine', lower(hex(randomblob(8))));
CREATE TABLE machines (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO machines SELECT value FROM meta WHERE key = 'machine';

-- The latest names that this home set out to write. Any other under its id is a copy's.
CREATE TABLE written (num INTEGER PRIMARY KEY, name TEXT NOT NULL) STRICT;

-- The segments that have been read or written.
CREATE TABLE segments (
    num    INTEGER PRIMARY KEY AUTOINCREMENT,
    remote INTEGER NOT NULL,
    name   TEXT NOT NULL,
    author TEXT NOT NULL,
    size   INTEGER NOT NULL, -- on the storage
    bytes  INTEGER NOT NULL, -- of its items
    waste  INTEGER NOT NULL DEFAULT 0, -- of those that are outdated
    erased INTEGER NOT NULL DEFAULT 0, -- set once it holds something forgotten
    UNIQUE (remote, name)
) STRICT;

-- The items in each, without their text.
CREATE TABLE holdings (
    segment  INTEGER NOT NULL,
    key      TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    sum      TEXT NOT NULL,
    source   TEXT NOT NULL, -- the id of the memory that its text is from, if it has text
    bytes    INTEGER NOT NULL,
    outdated INTEGER NOT NULL DEFAULT 0, -- its author has sent a later one
    PRIMARY KEY (segment, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX holdings_by_key ON holdings (key);

CREATE TRIGGER holding_outdated AFTER UPDATE OF outdated ON holdings BEGIN
    UPDATE segments SET waste = waste + new.bytes WHERE num = new.segment;
END;

-- Which version is here of each memory that came from a remote, of each note and of each mute.
CREATE TABLE stamps (
    key    TEXT PRIMARY KEY,
    remote INTEGER NOT NULL, -- where that version came from; zero if it was made here
    stamp  TEXT NOT NULL     -- JSON
) STRICT, WITHOUT ROWID;

-- The log of changes has only the number of a memory that is gone.
CREATE TABLE removed (memory INTEGER PRIMARY KEY, id TEXT NOT NULL, kind TEXT NOT NULL) STRICT;
CREATE TRIGGER memory_removed AFTER DELETE ON memories WHEN EXISTS (SELECT 1 FROM remotes) BEGIN
    INSERT OR REPLACE INTO removed VALUES (old.num, old.id, old.kind);
END;

-- Those purges that name a project as other machines know it.
CREATE TABLE travelling_purges (hash TEXT PRIMARY KEY, time INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Rises whenever there is more that must not be stored anywhere.
INSERT INTO meta VALUES ('forgettings', 0);
CREATE TRIGGER tombstone_added AFTER INSERT ON tombstones WHEN new.reason = 'forgotten' BEGIN
    UPDATE meta SET value = value + 1 WHERE key = 'forgettings';
END;
CREATE TRIGGER tombstone_changed AFTER UPDATE ON tombstones WHEN new.reason = 'forgotten' BEGIN
    UPDATE meta SET value = value + 1 WHERE key = 'forgettings';
END;

-- Both are names, and are empty for the person's own work on this machine.
ALTER TABLE sessions ADD COLUMN machine TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN teammate TEXT NOT NULL DEFAULT '';
ALTER TABLE notes ADD COLUMN teammate TEXT NOT NULL DEFAULT '';
