package store

import (
	"cmp"
	"encoding/json"
	"time"
)

// Project is a body of work whose sessions share recall.
type Project struct {
	Num             int64
	ID              string
	Workspace, Name string
	Root            string
	// PurgedAt is in Unix milliseconds. What was said before it is not stored again.
	PurgedAt int64
}

const projectColumns = "p.num, p.id, p.workspace, p.name, p.root, p.purged_at"

func (p *Project) fields() []any {
	return []any{&p.Num, &p.ID, &p.Workspace, &p.Name, &p.Root, &p.PurgedAt}
}

// Project returns a project by its number, or the zero Project.
func (v View) Project(num int64) (Project, error) {
	return first(v.conn, (*Project).fields, "SELECT "+projectColumns+" FROM projects p WHERE num = ?", num)
}

// ProjectByKey returns the project that a key is bound to, or the zero Project.
func (v View) ProjectByKey(key string) (Project, error) {
	return first(v.conn, (*Project).fields, "SELECT "+projectColumns+" FROM project_keys k JOIN projects p ON p.num = k.project WHERE k.key = ?", key)
}

// ProjectKeys lists the keys that are bound to a project.
func (v View) ProjectKeys(num int64) ([]string, error) {
	return list(v.conn, column[string], "SELECT key FROM project_keys WHERE project = ? ORDER BY key", num)
}

// KeysStarting lists the keys of all projects that start with prefix.
func (v View) KeysStarting(prefix string) ([]string, error) {
	return list(v.conn, column[string], "SELECT key FROM project_keys WHERE instr(key, ?) = 1", prefix)
}

// ProjectsNamed lists the projects with that id, name or workspace/name. Case
// counts only where it tells two apart.
func (v View) ProjectsNamed(name string) ([]Project, error) {
	const query = "SELECT " + projectColumns + " FROM projects p WHERE "
	found, err := list(v.conn, (*Project).fields, query+"?1 IN (id, name, workspace || '/' || name)", name)
	if len(found) > 0 || err != nil {
		return found, err
	}
	return list(v.conn, (*Project).fields, query+"?1 COLLATE NOCASE IN (id, name, workspace || '/' || name)", name)
}

// ProjectTotals is a project with the size of its history.
type ProjectTotals struct {
	Project
	Sessions, Exchanges, Memories int
	Updated                       time.Time
}

// Projects lists one project, or all for zero, most recently used first.
func (v View) Projects(only int64) ([]ProjectTotals, error) {
	return list(v.conn, func(p *ProjectTotals) []any {
		return append(p.fields(), &p.Sessions, &p.Exchanges, &p.Memories, millis{&p.Updated})
	}, `SELECT `+projectColumns+`, coalesce(m.sessions, 0), coalesce(m.exchanges, 0), coalesce(m.memories, 0), coalesce(m.updated, 0)
		FROM projects p LEFT JOIN (
			SELECT project, count(DISTINCT nullif(session, 0)) AS sessions, sum(kind = 'exchange' AND NOT duplicate) AS exchanges,
				count(*) AS memories, max(time) AS updated
			FROM memories WHERE ?1 IN (0, project) GROUP BY project) m ON m.project = p.num
		WHERE ?1 IN (0, p.num) ORDER BY m.updated DESC, p.name`, only)
}

// AddProject creates p and returns its number.
func (tx *Tx) AddProject(p Project) (int64, error) {
	return tx.insert("INSERT INTO projects (id, workspace, name, root, purged_at) VALUES (?, ?, ?, ?, ?)", p.ID, p.Workspace, p.Name, p.Root, p.PurgedAt)
}

// UpdateProject records all of p but its id.
func (tx *Tx) UpdateProject(p Project) error {
	return tx.run("UPDATE projects SET workspace = ?, name = ?, root = ?, purged_at = ? WHERE num = ?", p.Workspace, p.Name, p.Root, p.PurgedAt, p.Num)
}

// BindKey makes key lead to the project.
func (tx *Tx) BindKey(key string, project int64) error {
	return tx.run("INSERT OR REPLACE INTO project_keys VALUES (?, ?)", key, project)
}

// BindFreeKey is BindKey for a key that leads to no project yet. It leaves any other alone.
func (tx *Tx) BindFreeKey(key string, project int64) error {
	return tx.run("INSERT OR IGNORE INTO project_keys VALUES (?, ?)", key, project)
}

// UnbindKey frees key.
func (tx *Tx) UnbindKey(key string) error {
	return tx.run("DELETE FROM project_keys WHERE key = ?", key)
}

// MergeProject gives all that belongs to one project to another, and deletes it. Its
// pauses and its purge then hold for the other, which is returned.
func (tx *Tx) MergeProject(from, into int64) (Project, error) {
	moved, err := tx.MemoriesOfProject(from)
	// A team's remote follows its project, and has not been offered the other's memories.
	others, othersErr := list(tx.conn, column[int64], "SELECT num FROM memories WHERE project = ? AND EXISTS (SELECT 1 FROM remotes WHERE project = ?)", into, from)
	err = cmp.Or(err, othersErr)
	for _, memory := range append(moved, others...) {
		tx.markChanged(memory)
	}
	for _, table := range []string{"memories", "sessions", "project_keys", "pauses", "uses", "remotes"} {
		err = cmp.Or(err, tx.run("UPDATE "+table+" SET project = ? WHERE project = ?", into, from))
	}
	err = cmp.Or(err,
		tx.run(`DELETE FROM pauses WHERE project = ?1 AND until = 0
			AND rowid <> (SELECT rowid FROM pauses WHERE project = ?1 AND until = 0 ORDER BY since LIMIT 1)`, into),
		tx.run("UPDATE projects SET purged_at = (SELECT max(purged_at) FROM projects WHERE num IN (?1, ?2)) WHERE num = ?2", from, into),
		tx.run("DELETE FROM projects WHERE num = ?", from))
	if err != nil {
		return Project{}, err
	}
	return tx.Project(into)
}

// SetProject moves one memory to a project.
func (tx *Tx) SetProject(memory, project int64) error {
	tx.markChanged(memory)
	return tx.run("UPDATE memories SET project = ? WHERE num = ?", project, memory)
}

// TakeUnjoinedRoots lists the folders of the projects that format 2 stored, the first time that it is called.
func (tx *Tx) TakeUnjoinedRoots() ([]string, error) {
	due, err := tx.change("UPDATE meta SET value = 1 WHERE key = 'projects_joined' AND NOT value")
	if !due || err != nil {
		return nil, err
	}
	return list(tx.conn, column[string], "SELECT root FROM projects ORDER BY num")
}

// ClonesOf lists the repositories that have been seen on disk with that remote.
func (v View) ClonesOf(remote string) ([]string, error) {
	return list(v.conn, column[string], `SELECT DISTINCT place ->> 'root' FROM places
		WHERE place ->> 'remote' = ? AND place ->> 'inferred' IS NULL ORDER BY 1`, remote)
}

// Location reads what was last known of a directory into location, and reports whether anything usable was.
func (v View) Location(dir string, location any) (known bool, err error) {
	text, err := first(v.conn, column[string], "SELECT place FROM places WHERE dir = ?", dir)
	return json.Unmarshal([]byte(text), location) == nil, err
}

// PutLocation remembers a directory for when it is gone. The location is stored as JSON.
func (tx *Tx) PutLocation(dir string, location any) error {
	return tx.putJSON("INSERT INTO places VALUES (?1, ?2) ON CONFLICT DO UPDATE SET place = excluded.place WHERE place <> excluded.place", dir, location)
}

// putJSON runs a statement that takes a key and the JSON of a value.
func (tx *Tx) putJSON(statement, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.run(statement, key, string(text))
}
