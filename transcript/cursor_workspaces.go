package transcript

import (
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"aforesaid/internal/base/disk"
)

// cursorChatDir returns the folder that was open for a chat, or "".
func cursorChatDir(file, id string, chat object) (string, error) {
	workspace := chat.object("workspaceIdentifier")
	if dir := workspace.object("uri").str("path"); dir != "" {
		return nativePath(dir), nil
	}
	storage := filepath.Join(filepath.Dir(filepath.Dir(file)), "workspaceStorage")
	if name := workspace.str("id"); filepath.IsLocal(name) {
		return workspaceFolder(filepath.Join(storage, name))
	}
	// Earlier releases say it only the other way round.
	entries, _ := disk.ReadDir(storage) // a copied database has none
	for _, entry := range entries {
		if dir := filepath.Join(storage, entry.Name()); strings.Contains(chatsOfWorkspace(dir), `"`+id+`"`) {
			return workspaceFolder(dir)
		}
	}
	return "", nil
}

// workspaceChats keeps what chatsOfWorkspace has found, since every chat asks about every workspace.
var workspaceChats sync.Map

// chatsOfWorkspace returns the ids of a workspace's chats, as JSON.
func chatsOfWorkspace(dir string) string {
	type found struct {
		modified time.Time
		ids      string
	}
	file := filepath.Join(dir, "state.vscdb")
	info, err := statWithLog(file)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	kept, _ := workspaceChats.Load(file)
	known, _ := kept.(found)
	if !known.modified.Equal(info.ModTime()) {
		var value string
		// One workspace's damaged database must not hold back every chat.
		if withDatabase(file, func(db *database) error {
			db.rows("SELECT " + bounded("value") + " FROM ItemTable WHERE key = 'composer.composerData'").first(&value)
			return nil
		}) == nil {
			known = found{info.ModTime(), gjson.Get(value, "allComposers.#.composerId").Raw}
			workspaceChats.Store(file, known)
		}
	}
	return known.ids
}
