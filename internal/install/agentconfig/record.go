package agentconfig

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// A record is what undoing an edit needs. Without one, our entries can still
// be told by their content.
type record struct {
	Agent   string `json:"agent"`
	File    string `json:"file"`
	Project string `json:"project,omitempty"`
	// ServerOnly is set for a file that is for MCP servers and not for hooks.
	ServerOnly bool `json:"server_only,omitempty"`
	// Written is the digest of what we wrote.
	Written string `json:"written"`
	// Original names the backup of the same file without our entries.
	Original string `json:"original,omitempty"`
	// Created is set if there was no file, and Dirs are the folders made for it.
	Created bool     `json:"created,omitempty"`
	Dirs    []string `json:"dirs,omitempty"`
}

func (r record) holdsServer() bool { return r.ServerOnly || find(r.Agent).userServers == "" }

func loadRecords(home paths.Home) (records []record) {
	if data, err := os.ReadFile(home.Path(paths.AgentConfigRecord)); err != nil || json.Unmarshal([]byte(disk.Text(data)), &records) != nil {
		return nil
	}
	return records
}

// saveRecord replaces the record of r's file, or drops it if nothing is written.
func saveRecord(home paths.Home, r record) error {
	before := loadRecords(home)
	records := slices.DeleteFunc(slices.Clone(before), func(old record) bool { return old.File == r.File })
	if r.Written != "" {
		records = append(records, r)
	}
	if len(records) == 0 {
		if len(before) == 0 {
			return nil
		}
		return os.Remove(home.Path(paths.AgentConfigRecord))
	}
	data, err := json.MarshalIndent(records, "", "  ")
	if err == nil {
		err = disk.PrivateDir(home.String())
	}
	if err != nil {
		return err
	}
	return disk.WriteFile(home.Path(paths.AgentConfigRecord), append(data, '\n'), 0o600)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// backupName depends on the content, so that equal backups are kept once and a
// damaged one can be told.
func (r record) backupName(data []byte) string {
	return r.Agent + "-" + digest(data)[:16] + "-" + filepath.Base(r.File)
}

func (r record) backUp(home paths.Home, data []byte) (path string, err error) {
	path = filepath.Join(home.Path(paths.Backups), r.backupName(data))
	if err = errors.Join(disk.PrivateDir(home.String()), disk.PrivateDir(home.Path(paths.Backups))); err == nil {
		err = disk.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("back up %s: %w", r.File, err)
	}
	return path, nil
}

// original returns the file as it would be without us, if that is known.
func (r record) original(home paths.Home) (data []byte, known bool) {
	if r.Original == "" {
		return nil, r.Created
	}
	data, err := os.ReadFile(filepath.Join(home.Path(paths.Backups), filepath.Base(r.Original)))
	if err != nil || r.backupName(data) != r.Original {
		return nil, false
	}
	return data, true
}

// missingDirs lists the folders that a file at path would need, deepest first.
func missingDirs(path string) (dirs []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dirs = append(dirs, dir)
	}
	return dirs
}
