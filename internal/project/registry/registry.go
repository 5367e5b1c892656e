// Package registry ties directories to the database's projects.
package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// DefaultWorkspace holds the projects that no marker places elsewhere.
const DefaultWorkspace = "default"

// ErrNoProject is matched when a name or directory has no one project.
var ErrNoProject = errors.New("no such project")

// Locate is project.Find, with a directory that has vanished keeping the project
// and the rules that it had. A *project.MarkerError comes with a usable Location.
func Locate(v store.View, dir string) (project.Location, error) {
	location, err := project.Find(dir)
	if location.Exists || !filepath.IsAbs(dir) {
		return location, err
	}
	for at := filepath.Clean(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(at); err == nil {
			break
		}
		text, readErr := v.Location(at)
		if readErr != nil {
			return location, readErr
		}
		var was project.Location
		if json.Unmarshal([]byte(text), &was) != nil {
			continue
		}
		if at != filepath.Clean(dir) && was.Top == "" && was.ScopeMarker == "" {
			was.Root = location.Root // a plain folder does not own those under it
		}
		was.Dir, was.Exists, was.Disabled = location.Dir, false, was.Disabled || location.Disabled
		was.Ignore = append(was.Ignore, slices.DeleteFunc(location.Ignore, func(rule string) bool { return slices.Contains(was.Ignore, rule) })...)
		return was, err
	}
	return location, err
}

// Remember keeps what Locate will need once dir is gone.
func Remember(tx *store.Tx, dir string, location project.Location) error {
	if !location.Exists {
		return nil
	}
	text, err := json.Marshal(location)
	if err == nil {
		err = tx.PutLocation(filepath.Clean(dir), string(text))
	}
	if err != nil || location.Top == "" || location.Top == location.Dir {
		return err
	}
	if top, err := project.Find(location.Top); err == nil {
		return Remember(tx, location.Top, top)
	}
	return nil
}

// RootKey and NameKey are the two ways in which a location leads to a project.
func RootKey(root string) string { return "root:" + root }

// NameKey is for a project that a marker names.
func NameKey(workspace, name string) string {
	return "name:" + cmp.Or(workspace, DefaultWorkspace) + "/" + name
}

// declaredName is empty for a location that is known by its root.
func declaredName(p project.Location) string {
	if p.Name == "" && p.Workspace != "" && !markerCoversRoot(p) {
		return project.Names(p.Root)[0] // a subfolder that is in another workspace
	}
	return p.Name
}

// markerCoversRoot reports whether the location's marker applies to all of its root.
func markerCoversRoot(p project.Location) bool {
	at := filepath.Dir(p.ScopeMarker)
	if p.Strategy == "basename" {
		at = p.Dir
	}
	return at == p.Root || at == p.Top || p.Name == "" && (project.Within(at, p.Root) || project.Within(at, p.Top))
}

// Key is the key that the location leads to first.
func Key(p project.Location) string {
	if name := declaredName(p); name != "" {
		return NameKey(p.Workspace, name)
	}
	return RootKey(p.Root)
}

// Lookup returns the location's project, or the zero Project. A marker that newly
// names a repository renames its project, and so keeps its history.
func Lookup(v store.View, p project.Location) (store.Project, error) {
	found, err := v.ProjectByKey(Key(p))
	if found.Num != 0 || err != nil || declaredName(p) == "" || !markerCoversRoot(p) {
		return found, err
	}
	found, err = v.ProjectByKey(RootKey(p.Root))
	if found.Root != p.Root {
		found = store.Project{}
	}
	return found, err
}

// Proposed is the project that Ensure would create, but for its id.
func Proposed(p project.Location) store.Project {
	root := p.Root
	if declaredName(p) != "" && !markerCoversRoot(p) {
		root = p.Dir
		if at := filepath.Dir(p.ScopeMarker); p.Strategy != "basename" && project.Within(at, p.Dir) {
			root = at
		}
	}
	return store.Project{Workspace: cmp.Or(p.Workspace, DefaultWorkspace), Name: cmp.Or(declaredName(p), project.Names(p.Root)[0]), Root: root}
}

// Ensure returns the location's project, created or renamed as its marker says.
func Ensure(tx *store.Tx, p project.Location) (store.Project, error) {
	found, err := Lookup(tx.View, p)
	if err != nil {
		return found, err
	}
	if found.Num == 0 {
		return create(tx, p)
	}
	if bound, err := tx.ProjectByKey(Key(p)); err != nil {
		return found, err
	} else if bound.Num == 0 {
		err = errors.Join(tx.UnbindKey(NameKey(found.Workspace, found.Name)), tx.BindKey(Key(p), found.Num))
		found.Workspace, found.Name = cmp.Or(p.Workspace, DefaultWorkspace), declaredName(p)
		return found, errors.Join(err, tx.UpdateProject(found))
	}
	if declaredName(p) == "" && p.Workspace != "" && p.Workspace != found.Workspace {
		found.Workspace = p.Workspace
		return found, tx.UpdateProject(found)
	}
	return found, nil
}

func create(tx *store.Tx, p project.Location) (created store.Project, err error) {
	created = Proposed(p)
	// An id outlives its key, which a rename may have freed.
	for created.ID = store.ID("project", Key(p)); ; created.ID = store.ID(created.ID) {
		if taken, err := tx.ProjectsNamed(created.ID); err != nil {
			return created, err
		} else if len(taken) == 0 {
			break
		}
	}
	if declaredName(p) == "" {
		for _, created.Name = range append(project.Names(p.Root), created.ID) {
			if taken, err := tx.ProjectsNamed(created.Workspace + "/" + created.Name); len(taken) == 0 || err != nil {
				break
			}
		}
	}
	if created.Num, err = tx.AddProject(created); err != nil {
		return created, err
	}
	if rooted, err := tx.ProjectByKey(RootKey(p.Root)); err != nil {
		return created, err
	} else if rooted.Num == 0 && markerCoversRoot(p) {
		if err := tx.BindKey(RootKey(p.Root), created.Num); err != nil {
			return created, err
		}
	}
	return created, tx.BindKey(Key(p), created.Num)
}

// FollowsSession reports whether dir is just a subfolder that the agent of a
// session begun in sessionDir has changed to.
func FollowsSession(p project.Location, dir, sessionDir string) bool {
	return dir == "" || p.Top == "" && p.ScopeMarker == "" && dir != sessionDir && project.Within(sessionDir, dir)
}

// Of returns the project in which a session, or the zero Session, works in
// dir. It is zero for one with no history.
func Of(v store.View, dir string, session store.Session) (int64, error) {
	location, err := Locate(v, dir)
	if err != nil && !errors.As(err, new(*project.MarkerError)) {
		return 0, err
	}
	if FollowsSession(location, dir, session.Dir) {
		return session.Project, nil
	}
	found, err := Lookup(v, location)
	return found.Num, err
}

// Named returns the one project with that name, id or absolute directory.
func Named(v store.View, name string) (store.Project, error) {
	if filepath.IsAbs(name) {
		num, err := Of(v, name, store.Session{})
		if err == nil && num == 0 {
			err = fmt.Errorf("%w: nothing is stored for %s", ErrNoProject, name)
		}
		if err != nil {
			return store.Project{}, err
		}
		return v.Project(num)
	}
	found, err := v.ProjectsNamed(name)
	switch {
	case err != nil:
		return store.Project{}, err
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0:
		return store.Project{}, fmt.Errorf("%w: none is called %q", ErrNoProject, name)
	}
	var ids []string
	for _, p := range found {
		ids = append(ids, fmt.Sprintf("%s (%s)", p.ID, p.Root))
	}
	return store.Project{}, fmt.Errorf("%w: %q could be %s; give the id", ErrNoProject, name, strings.Join(ids, " or "))
}

// Roots lists the folders that lead to a project: its own, and those that it had before.
func Roots(v store.View, num int64) ([]string, error) {
	p, err := v.Project(num)
	if err != nil {
		return nil, err
	}
	keys, err := v.ProjectKeys(num)
	roots := []string{p.Root}
	for _, key := range keys {
		if root, ok := strings.CutPrefix(key, RootKey("")); ok && root != p.Root {
			roots = append(roots, root)
		}
	}
	return roots, err
}
