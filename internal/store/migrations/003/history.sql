-- How a prompt came about: '' if a person sent it, or 'script' or 'import'.
ALTER TABLE memories ADD COLUMN sender TEXT NOT NULL DEFAULT '';

-- An entry's time is zero if format 2 stored it. One that was added out of order
-- stands after the entry whose num it follows.
ALTER TABLE entries ADD COLUMN time INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN follows INTEGER NOT NULL DEFAULT 0;

-- The version of the readers that read the file.
ALTER TABLE files ADD COLUMN readers INTEGER NOT NULL DEFAULT 0;

-- The ids of rewound exchanges. A rewind may be read before the exchange itself.
CREATE TABLE undone (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The memories that earlier readers stored, until their text has been looked at again.
CREATE TABLE uncorrected (memory INTEGER PRIMARY KEY) STRICT;
INSERT INTO uncorrected SELECT num FROM memories WHERE kind IN ('exchange', 'observation');

CREATE TRIGGER exchange_not_typed AFTER UPDATE OF human ON memories WHEN old.human AND NOT new.human BEGIN
    UPDATE sessions SET
        human_messages = human_messages - 1,
        own_messages = own_messages - (NOT old.marked_copy AND NOT old.duplicate),
        saved_at = max(0, saved_at - (NOT old.marked_copy AND NOT old.duplicate))
    WHERE num = new.session;
END;
