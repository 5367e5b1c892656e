package delivery

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/project"
)

// Pauses and forgotten sessions are in the database, which the stub cannot open.
// The daemon lists them in files beside the spool.

// Paused is a pause in force: of a session, of a project, or with neither of everything.
type Paused struct {
	Session string `json:"session,omitempty"`
	// Roots, Remotes and Names are those that lead to the project.
	Roots   []string `json:"roots,omitempty"`
	Remotes []string `json:"remotes,omitempty"`
	Names   []string `json:"names,omitempty"`
}

func pausesFile(home string) string { return paths.Home(home).Path(paths.Pauses) }

func sessionFile(home string, folder paths.Entry, session string) string {
	return filepath.Join(paths.Home(home).Path(folder), fmt.Sprintf("%.12x", sha256.Sum256([]byte(session))))
}

func forgottenFile(home, session string) string {
	return sessionFile(home, paths.ForgottenSessions, session)
}

// markOff tells the daemon that a rule kept a session out, since the rule may be gone
// when it next runs. The file has only a time.
func markOff(home, session string) error {
	return disk.WritePrivate(sessionFile(home, paths.SessionsSeenOff, session), []byte(time.Now().Format(time.RFC3339Nano)))
}

// SeenOff returns when a hook last did that, or the zero time.
func SeenOff(home, session string) time.Time {
	text, _ := os.ReadFile(sessionFile(home, paths.SessionsSeenOff, session))
	at, _ := time.Parse(time.RFC3339Nano, string(text))
	return at
}

// SetPauses tells the stub which pauses are in force.
func SetPauses(home string, pauses []Paused) error {
	if len(pauses) == 0 {
		return disk.Remove(pausesFile(home))
	}
	data, err := json.Marshal(pauses)
	if err != nil {
		return err
	}
	return disk.WritePrivate(pausesFile(home), data)
}

// SetForgotten tells the stub that a session has been forgotten.
func SetForgotten(home, session string) error {
	return disk.WritePrivate(forgottenFile(home, session), nil)
}

// withheld reports whether nothing said in that session and place may be kept.
func withheld(looks *look.Set, home, session string, location project.Location) bool {
	if _, err := os.Stat(forgottenFile(home, session)); err == nil {
		return true
	}
	data, err := os.ReadFile(pausesFile(home))
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	var pauses []Paused
	return err != nil || json.Unmarshal(data, &pauses) != nil || slices.ContainsFunc(pauses, func(p Paused) bool {
		if len(p.Roots)+len(p.Names) == 0 {
			return p.Session == "" || p.Session == session
		}
		if location.Name == "" && (slices.Contains(p.Remotes, location.Remote) || location.Remote != "" && slices.Contains(p.Roots, location.Remote)) {
			return true
		}
		// A plain folder's sessions take the folders under it along.
		return slices.Contains(p.Names, location.Name) || slices.ContainsFunc(p.Roots, func(root string) bool {
			same, err := project.IsSpellingOf(looks, location.Root, root)
			return same || err != nil || (location.Top == "" || project.Within(location.Top, root)) && project.Within(root, location.Dir)
		})
	})
}
