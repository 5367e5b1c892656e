package agentconfig

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// A record is what undoing an edit needs. Without one, our entries can still
// be recognised by their content.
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
	// Allowed are the permission rules that we added.
	Allowed []string `json:"allowed,omitempty"`
}

func (r record) holdsServer() bool {
	a := agent.Find(r.Agent)
	return a.TakesServers() && (r.ServerOnly || a.Servers.UserFile == "")
}

func loadRecords(home paths.Home) (records []record) {
	if disk.ReadJSON(home.Path(paths.AgentConfigRecord), &records) != nil {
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
	if err := disk.PrivateDir(home.String()); err != nil {
		return err
	}
	return disk.WriteJSON(home.Path(paths.AgentConfigRecord), records)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// backupName depends on the content, so that equal backups are kept once and a
// damaged one can be detected.
func (r record) backupName(data []byte) string {
	return r.Agent + "-" + digest(data)[:16] + "-" + filepath.Base(r.File)
}

func (r record) backUp(home paths.Home, data []byte) (path string, err error) {
	path = filepath.Join(home.Path(paths.Backups), r.backupName(data))
	if err = errors.Join(disk.PrivateDir(home.String()), disk.WritePrivate(path, data)); err != nil {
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
