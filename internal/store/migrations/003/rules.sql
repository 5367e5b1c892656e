-- Only a rule retires a rule: any other note may have been written by an agent.
DROP VIEW retirements;
CREATE VIEW retirements AS
    SELECT old.memory AS old, old.id AS old_id, new.memory AS new, new.id AS new_id
    FROM notes new JOIN notes old ON old.memory <> new.memory AND (new.supersedes = old.id OR new.supersedes = old.name
        AND (SELECT project FROM memories WHERE num = old.memory) = (SELECT project FROM memories WHERE num = new.memory))
    WHERE new.supersedes > '' AND (old.kind <> 'rule' OR new.kind = 'rule');

CREATE INDEX notes_by_kind ON notes (kind);
