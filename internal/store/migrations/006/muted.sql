-- The insertion opens a temporary table each time, which most databases can be spared.
DROP TRIGGER copy_muted;
CREATE TRIGGER copy_muted AFTER INSERT ON memories WHEN new.origin <> '' AND EXISTS (SELECT 1 FROM muted) BEGIN
    INSERT OR IGNORE INTO muted SELECT new.id FROM memories WHERE origin = new.origin AND origin <> '' AND id IN muted;
END;
