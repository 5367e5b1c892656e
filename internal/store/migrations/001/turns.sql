-- What was built from hooks' payloads is known by its key, and gives way to a transcript.
CREATE INDEX memories_from_hooks ON memories (session) WHERE key GLOB 'hook:*';

-- When each of those exchanges began, also one that was withheld or forgotten,
-- so that a late event joins no other. It holds no text.
CREATE TABLE turns (
    session TEXT NOT NULL,
    agent   TEXT NOT NULL,
    key     TEXT NOT NULL,
    time    INTEGER NOT NULL, -- nanoseconds
    path    TEXT NOT NULL, -- the transcript that the hook named
    PRIMARY KEY (session, agent, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX turns_by_path ON turns (path) WHERE path <> '';
