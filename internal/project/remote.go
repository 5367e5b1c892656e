package project

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/remote"
)

const maxConfigBytes = 1 << 20

// remoteOf gives a clone of a checkout on this machine that checkout's remote.
func remoteOf(root string) string {
	name := configuredRemote(root)
	if remote.IsLocal(name) {
		return cmp.Or(configuredRemote(name), disk.Resolve(name))
	}
	return name
}

// configuredRemote takes origin, or else the first remote.
func configuredRemote(root string) (name string) {
	config, _, _ := disk.ReadSmall(filepath.Join(gitDirOf(root), "config"), maxConfigBytes) // unreadable is as good as empty
	section := ""
	for line := range strings.Lines(disk.Text(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section, line, _ = strings.Cut(line[1:], "]")
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, "remote ") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		address := configValue(value)
		if strings.HasPrefix(address, ".") {
			address = filepath.Join(root, address)
		}
		if section == `remote "origin"` {
			return remote.Name(address)
		}
		name = cmp.Or(name, remote.Name(address))
	}
	return name
}

// configValue removes a value's quotes, escapes and comment.
func configValue(text string) string {
	text = strings.ReplaceAll(strings.TrimSpace(text), `\\`, `\`)
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		text, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(text, "#;"); comment >= 0 {
		text = text[:comment]
	}
	return text
}

// gitDirOf returns the folder of git's own files for a checkout or a bare repository.
func gitDirOf(dir string) string {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	switch {
	case err != nil:
		return dir
	case info.IsDir():
		return filepath.Join(dir, ".git")
	}
	linked, _ := pathInFile(dir, ".git", "gitdir:") // Find reports a file that cannot be read
	return cmp.Or(linked, dir)
}
