package agentconfig

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"aforesaid/internal/base/disk"
)

// The Claude Code plugin names the same file.
//
//go:embed skills/aforesaid/SKILL.md
var skillText []byte

// skillMark is in the skill for as long as it is ours to replace or delete.
const skillMark = "<!-- aforesaid manages this file."

// A Skill is a planned change of the file that tells an agent when to use the tools.
type Skill struct {
	File string
	// Before is nil if there is no file yet, and After if it is to be deleted.
	Before, After []byte
}

// Skill plans what goes with a change of the user's hooks. It returns nil if nothing does.
func (c *Change) Skill(opts Options) *Skill {
	if c.Agent.Servers.Skills == "" || !c.Hooks || c.record.Project != "" || c.Err != nil || c.OtherHome != "" {
		return nil
	}
	s := &Skill{File: filepath.Join(filepath.Dir(c.File), c.Agent.Servers.Skills, serverName, "SKILL.md")}
	if !c.Removes && !opts.NoServer {
		s.After = skillText
	}
	// A link, an unreadable file and one without the mark are the user's.
	if info, err := os.Lstat(s.File); !errors.Is(err, fs.ErrNotExist) {
		if err == nil && info.Mode().IsRegular() {
			s.Before, _ = os.ReadFile(s.File)
		}
		if !bytes.Contains(s.Before, []byte(skillMark)) {
			return nil
		}
	}
	if bytes.Equal(s.Before, s.After) {
		return nil
	}
	return s
}

// Apply writes the file, or deletes it with the folders that it leaves empty.
func (s *Skill) Apply() error {
	own := filepath.Dir(s.File)
	if s.After != nil {
		if err := os.MkdirAll(own, 0o700); err != nil {
			return err
		}
		return disk.WriteFile(s.File, s.After, 0o600)
	}
	err := os.Remove(s.File)
	disk.RemoveEmptyDirs(own, filepath.Dir(filepath.Dir(own)))
	return err
}
