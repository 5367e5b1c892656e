CREATE TABLE notes (
    memory     INTEGER PRIMARY KEY,
    supersedes TEXT NOT NULL
) STRICT;
