// Package vault knows the Markdown folder: where things go in it, and how a
// note is written. Every name in a path is an id, so no text can choose one.
package vault

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// IndexPage gives the names of workspaces and projects.
	IndexPage = "index.md"
	// NotesFolder holds a project's notes, and SessionsFolder its generated pages.
	NotesFolder    = "notes"
	SessionsFolder = "sessions"
)

// WorkspaceID is the name of a workspace's folder.
func WorkspaceID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:5])
}

// ProjectDir is the folder of a project in the vault at root.
func ProjectDir(root, workspace, projectID string) string {
	return filepath.Join(root, WorkspaceID(workspace), projectID)
}

// NewFile is where a note is first written, within the vault and with slashes.
// One with no project goes at the top.
func NewFile(workspace, projectID, id string) string {
	if projectID == "" {
		return path.Join(NotesFolder, id+".md")
	}
	return path.Join(WorkspaceID(workspace), projectID, NotesFolder, id+".md")
}

// IsID reports whether text has the shape of a memory's or a project's id.
func IsID(text string) bool {
	return len(text) == 12 && strings.Trim(text, "0123456789abcdefghjkmnpqrstvwxyz") == ""
}

// Name is what a link calls a file.
func Name(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// ProjectOf returns the id of the project whose folder holds file, or "".
func ProjectOf(file string) string {
	if parts := strings.Split(file, "/"); len(parts) > 2 && IsID(parts[1]) {
		return parts[1]
	}
	return ""
}

// MayBeNote reports whether a path within the vault is Markdown, and neither
// hidden (.obsidian, .trash, editors' drafts) nor the place of a generated page.
func MayBeNote(file string) bool {
	parts := strings.Split(file, "/")
	hidden := slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") })
	page := file == IndexPage || len(parts) == 4 && parts[2] == SessionsFolder && IsID(Name(file))
	return !hidden && !page && slices.Contains([]string{".md", ".markdown"}, strings.ToLower(path.Ext(file)))
}
