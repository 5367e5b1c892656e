// Package vault knows the Markdown folder: where things go in it, and how a
// note is written. Every name in a path is an id, so no text can choose one.
package vault

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
)

const (
	// Folder is the vault's name in the home.
	Folder = "vault"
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
