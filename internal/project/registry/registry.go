// Package registry ties directories to the database's projects.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"aforesaid/internal/project"
	"aforesaid/internal/store"
)

// DefaultWorkspace holds the projects that no marker places elsewhere.
const DefaultWorkspace = "default"

// ErrNoProject is matched when a name or directory has no one project.
var ErrNoProject = errors.New("no such project")

const rootPrefix, namePrefix = "root:", "name:"

// RootKey leads from a folder to its project.
func RootKey(root string) string { return rootPrefix + root }

// NameKey is for a project that a marker names.
func NameKey(workspace, name string) string {
	return namePrefix + cmp.Or(workspace, DefaultWorkspace) + "/" + name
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
	if found, err := storedApart(v, p); found.Num != 0 || err != nil {
		return found, err
	}
	if declaredName(p) == "" {
		return lookupClone(v, p)
	}
	found, err := v.ProjectByKey(Key(p))
	if found.Num != 0 || err != nil || !markerCoversRoot(p) {
		return found, err
	}
	return ownerOf(v, p.Root)
}

// ownerOf returns the project whose own folder is root, and not one that root merely leads to.
func ownerOf(v store.View, root string) (store.Project, error) {
	found, err := v.ProjectByKey(RootKey(root))
	if found.Root != root {
		found = store.Project{}
	}
	return found, err
}

// storedApart returns the project that a deleted worktree was given before its repository
// was known. Until the two are joined, its pauses and its purge are found only there.
func storedApart(v store.View, p project.Location) (store.Project, error) {
	if !p.Inferred || p.Dir == p.Root {
		return store.Project{}, nil
	}
	return ownerOf(v, p.Dir)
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
	if apart, err := storedApart(tx.View, p); apart.Num != 0 || err != nil {
		return found, err
	}
	if found, err = settleHere(tx, found, p); err != nil {
		return found, err
	}
	if err := bindClone(tx, p, found); err != nil {
		return found, err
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
	if created.ID, err = FreeID(tx.View, store.ID("project", Key(p))); err != nil {
		return created, err
	}
	if declaredName(p) == "" {
		if created.Name, err = freeName(tx.View, created); err != nil {
			return created, err
		}
	}
	if created.Num, err = tx.AddProject(created); err != nil {
		return created, err
	}
	if markerCoversRoot(p) {
		err = tx.BindFreeKey(RootKey(p.Root), created.Num)
	}
	return created, errors.Join(err, tx.BindKey(Key(p), created.Num), bindClone(tx, p, created))
}

// FreeID returns id, or one derived from it if a project has that.
func FreeID(v store.View, id string) (string, error) {
	for ; ; id = store.ID(id) {
		if taken, err := v.ProjectsNamed(id); len(taken) == 0 {
			return id, err
		}
	}
}

// freeName returns the shortest name for p's folder that no other project of its workspace has.
func freeName(v store.View, p store.Project) (string, error) {
	for _, name := range project.Names(p.Root) {
		taken, err := v.ProjectsNamed(p.Workspace + "/" + name)
		if err != nil || len(taken) == 0 || len(taken) == 1 && taken[0].Num == p.Num {
			return name, err
		}
	}
	return p.ID, nil
}

// FollowsSession reports whether an agent that began in one location and has changed to
// another is still at work on the same project: in a plain subfolder, or in a
// repository nested in its own. A marker there decides otherwise.
func FollowsSession(at, began project.Location) bool {
	if at.Top == "" {
		return at.Dir == "" || at.ScopeMarker == "" && at.Dir != began.Dir && project.Within(began.Dir, at.Dir)
	}
	return at.IsNestedIn(began) && (at.ScopeMarker == began.ScopeMarker || !project.Within(at.Top, at.ScopeMarker))
}

// Of returns the project in which a session, or the zero Session, works in
// dir. It is zero for one with no history.
func Of(v store.View, dir string, session store.Session) (int64, error) {
	at, err := Locate(v, dir)
	if err != nil && !IsUnknown(err) {
		return 0, err
	}
	began := at
	if session.Dir != dir {
		if began, err = Locate(v, session.Dir); err != nil && !IsUnknown(err) {
			return 0, err
		}
	}
	if FollowsSession(at, began) {
		return session.Project, nil
	}
	found, err := Lookup(v, at)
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
		return store.Project{}, noneCalled(v, name)
	}
	var ids []string
	for _, p := range found {
		ids = append(ids, fmt.Sprintf("%s (%s)", p.ID, p.Root))
	}
	return store.Project{}, fmt.Errorf("%w: %q could be %s; give the id", ErrNoProject, name, strings.Join(ids, " or "))
}

// noneCalled offers a project whose name has the given one in it.
func noneCalled(v store.View, name string) error {
	projects, _ := v.AllProjects() // the error is clear without them
	for _, p := range projects {
		if strings.Contains(strings.ToLower(p.Name), strings.ToLower(name)) {
			return fmt.Errorf("%w: none is called %q, but one is called %q", ErrNoProject, name, p.Name)
		}
	}
	return fmt.Errorf("%w: none is called %q", ErrNoProject, name)
}
