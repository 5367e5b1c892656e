-- Projects are stored apart by folder until the clones of each remote have been joined.
INSERT INTO meta VALUES ('projects_joined', NOT EXISTS (SELECT 1 FROM projects));

CREATE INDEX places_by_remote ON places (place ->> 'remote');
CREATE INDEX project_keys_by_project ON project_keys (project);
