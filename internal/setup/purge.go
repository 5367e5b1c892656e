package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/config"
	"aforesaid/internal/embedder"
)

// The vault's folders and our files in it are named by ids.
const (
	vaultID      = `[0-9a-hjkmnp-tv-z]{12}`
	vaultProject = `vault/[0-9a-f]{10}/` + vaultID
	vaultShelf   = `(vault/notes|` + vaultProject + `/(notes|sessions))`
)

// modelFolder matches the downloaded models, and none that the user has put beside them.
const modelFolder = `models/(` + embedder.MiniLM + `|` + embedder.E5 + `|` + embedder.MSMarco + `)`

// ourFiles matches every file that we make in a home, by its slash path. The
// home may be a folder that others use too, even one with a "logs" of its own.
var ourFiles = regexp.MustCompile(`^(` + strings.Join([]string{
	`memory\.db(\.format-\d+\.bak(\.tmp)?|\.damaged-(\d+|new|copy))?(-wal|-shm|-journal)?`,
	`(roots|install|wiring)\.json`,
	`on-demand(\.stopped)?`,
	`backups/[a-z]+-[0-9a-f]{16}-[^/]+`,
	`index/(current|\d+/([0-9a-f]{12}\.(seg|snp)|bluge\.pid))`,
	modelFolder + `/(\.lock|(config\.json|vocab\.txt|model\.safetensors)(\.partial)?)`,
	`logs/(stderr|daemon(-[\dT.-]+)?)\.log`,
	`run/(rpc\.sock|demanded|service|(daemon|install|supervisor)\.lock)`,
	`spool/(\d{19}-\d+-[^/]+|[a-z]+\.(count|last))`,
	vaultShelf + `/` + vaultID + `\.md`,
	`(vault|` + vaultShelf + `)/\.writing-[^/]*`,
	`((backups|index|run|vault|` + vaultShelf + `)/)?\.aforesaid-\d+\.tmp`,
}, "|") + `)$`)

var ourDirs = regexp.MustCompile(`^(backups|index(/\d+)?|logs|models|` + modelFolder + `|run|spool|vault(/[0-9a-f]{10})?|` + vaultProject + `|` + vaultShelf + `)$`)

// Contents sorts what is in a home. Paths are relative to it.
type Contents struct {
	// Ours are the files that a purge deletes, and Bytes is their size.
	Ours  []string
	Bytes int64
	// Foreign are the files and whole folders that it leaves.
	Foreign []string
	dirs    []string
}

// Survey lists a home, which need not exist. It follows no link inside it.
func Survey(home config.Home) (c Contents, err error) {
	if _, err := os.Stat(home.Path()); errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	err = fs.WalkDir(os.DirFS(home.Path()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.FromSlash(name); {
		case errors.Is(err, fs.ErrNotExist): // a running daemon replaces its files
		case err != nil || name == ".":
			return err
		case entry.IsDir() && ourDirs.MatchString(name):
			c.dirs = append(c.dirs, path)
		case entry.IsDir():
			c.Foreign = append(c.Foreign, path)
			return fs.SkipDir
		case ourFiles.MatchString(name), name == "config.toml" && isOurConfig(home), name == "vault/index.md" && isGenerated(home.Path(path)):
			c.Ours = append(c.Ours, path)
			if info, err := entry.Info(); err == nil {
				c.Bytes += info.Size()
			}
		default:
			c.Foreign = append(c.Foreign, path)
		}
		return nil
	})
	return c, err
}

// Many programs have a config.toml. Ours has only our keys.
func isOurConfig(home config.Home) bool {
	_, err := config.Load(home)
	return err == nil || filepath.Base(home.Path()) == ".aforesaid"
}

func isGenerated(path string) bool {
	data, _ := os.ReadFile(path)
	return strings.HasPrefix(string(data), "---\ngenerated_by: aforesaid\n")
}

// Purge deletes our files, and the home if that empties it. The daemon must
// have stopped.
func Purge(home config.Home) (Contents, error) {
	c, err := Survey(home)
	if err != nil {
		return c, err
	}
	for _, name := range c.Ours {
		if removeErr := os.Remove(home.Path(name)); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	for _, name := range slices.Backward(c.dirs) {
		removeIfEmpty(home.Path(name))
	}
	removeIfEmpty(home.Path())
	return c, err
}
