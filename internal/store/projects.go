package store

// Project is a body of work whose sessions share recall.
type Project struct {
	Num  int64
	ID   string
	Name string
	Root string
}

func (p *Project) fields() []any { return []any{&p.Num, &p.ID, &p.Name, &p.Root} }

// ProjectAt returns the project with that root, or the zero Project.
func (v View) ProjectAt(root string) (Project, error) {
	return first(v.conn, (*Project).fields, "SELECT num, id, name, root FROM projects WHERE root = ?", root)
}

// AddProject creates a project under the first of names that is free.
func (tx *Tx) AddProject(root string, names []string) (Project, error) {
	id := ID("project", root)
	for _, name := range append(names, id) {
		added, err := tx.change("INSERT OR IGNORE INTO projects (id, name, root) VALUES (?, ?, ?)", id, name, root)
		if err != nil {
			return Project{}, err
		}
		if added {
			break
		}
	}
	return tx.ProjectAt(root)
}

// ProjectNamed returns the project with that name or id, or the zero Project.
func (v View) ProjectNamed(name string) (Project, error) {
	return first(v.conn, (*Project).fields, "SELECT num, id, name, root FROM projects WHERE ?1 IN (name, id) OR name = ?1 COLLATE NOCASE ORDER BY name <> ?1", name)
}
