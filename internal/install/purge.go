package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
	"aforesaid/internal/models"
)

// The models that we download are ours. Any that the user has put beside them are not.
const modelFolder = `^models/(` + models.MiniLM + `|` + models.E5 + `|` + models.MSMarco + `)`

var (
	modelFolders = regexp.MustCompile(modelFolder + `$`)
	modelFiles   = regexp.MustCompile(modelFolder + `/(\.lock|(config\.json|vocab\.txt|model\.safetensors)(\.partial)?)$`)
)

// Contents is what is in a home. Paths are relative to it.
type Contents struct {
	// Ours are the files that a purge deletes, and Bytes is their size.
	Ours  []string
	Bytes int64
	// Foreign are the files and whole folders that it leaves.
	Foreign []string
	dirs    []string
}

// ListHome sorts the contents of a home, which need not exist. It follows no link inside it.
func ListHome(home paths.Home) (c Contents, err error) {
	ourFiles, ourFolders := paths.Patterns()
	err = fs.WalkDir(os.DirFS(home.String()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.FromSlash(name); {
		case errors.Is(err, fs.ErrNotExist): // there is no home, or a running daemon has replaced a file
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (ourFolders.MatchString(name) || modelFolders.MatchString(name)):
			c.dirs = append(c.dirs, path)
		case entry.IsDir():
			c.Foreign = append(c.Foreign, path)
			return fs.SkipDir
		case ourFiles.MatchString(name), modelFiles.MatchString(name),
			name == "config.toml" && isOurConfig(home), name == "vault/index.md" && isGenerated(filepath.Join(home.String(), path)):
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
func isOurConfig(home paths.Home) bool {
	_, err := config.Load(home)
	return err == nil || filepath.Base(home.String()) == ".aforesaid"
}

func isGenerated(path string) bool {
	data, _ := os.ReadFile(path)
	return strings.HasPrefix(string(data), "---\ngenerated_by: aforesaid\n")
}

// remove deletes our files, and the home if that empties it.
func (c Contents) remove(home paths.Home) (err error) {
	for _, name := range c.Ours {
		err = errors.Join(err, disk.Remove(filepath.Join(home.String(), name)))
	}
	for _, name := range slices.Backward(c.dirs) {
		disk.RemoveEmptyDir(filepath.Join(home.String(), name))
	}
	disk.RemoveEmptyDir(home.String())
	return err
}
