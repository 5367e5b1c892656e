-- OrderVersions fills both, whenever the triggers below have asked for it.
ALTER TABLE notes ADD COLUMN first_version TEXT NOT NULL DEFAULT ''; -- an id, which may no longer be stored
ALTER TABLE notes ADD COLUMN retired_by INTEGER NOT NULL DEFAULT 0;
CREATE INDEX notes_by_retirer ON notes (retired_by) WHERE retired_by <> 0;

DROP VIEW retirements;
CREATE VIEW retirements AS
    SELECT old.memory AS old, old.id AS old_id, new.memory AS new, new.id AS new_id
    FROM notes old JOIN notes new ON new.memory = old.retired_by WHERE old.retired_by <> 0;

INSERT INTO meta VALUES ('versions_ordered', 0);

CREATE TRIGGER version_added AFTER INSERT ON notes BEGIN
    UPDATE meta SET value = 0 WHERE key = 'versions_ordered';
END;

CREATE TRIGGER version_deleted AFTER DELETE ON notes BEGIN
    UPDATE meta SET value = 0 WHERE key = 'versions_ordered';
END;

-- A name is looked up within a project.
CREATE TRIGGER version_moved AFTER UPDATE OF project ON memories WHEN new.kind = 'note' BEGIN
    UPDATE meta SET value = 0 WHERE key = 'versions_ordered';
END;
