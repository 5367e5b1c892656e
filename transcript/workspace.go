package transcript

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
)

// workspaceFolder returns the folder that one of VS Code's storage folders is for: the first, if
// the workspace has several. It is "" for a window with none.
func workspaceFolder(storage string) (string, error) {
	described, err := readBeside(filepath.Join(storage, "workspace.json"))
	file := pathOfURI(described.str("workspace"))
	if file == "" {
		return pathOfURI(described.str("folder")), err
	}
	return look.At(nil, filepath.Dir(file), "workspace "+file, func() string {
		const maxSize = 1 << 20
		// Without the file, which may be gone or on another machine, its own folder is the best guess.
		raw, _, _ := disk.ReadSmall(file, maxSize)
		standard, _ := hujson.Standardize([]byte(disk.Text(raw)))
		first := gjson.GetBytes(standard, "folders.0")
		dir := cmp.Or(pathOfURI(first.Get("uri").Str), first.Get("path").Str)
		if filepath.IsAbs(dir) {
			return filepath.Clean(dir)
		}
		return filepath.Join(filepath.Dir(file), dir)
	})
}

var (
	// The host is not parsed, since that of a remote window is no valid one.
	fileURI      = regexp.MustCompile(`^(file|vscode-remote)://([^/]*)(/[^?#]*)`)
	windowsDrive = regexp.MustCompile(`^/[a-zA-Z]:`)
)

// pathOfURI returns the path that a local or remote file has on its own machine, or "".
func pathOfURI(uri string) string {
	match := fileURI.FindStringSubmatch(uri)
	if match == nil {
		return ""
	}
	path, _ := url.PathUnescape(match[3]) // which gives "" for a bad one
	if match[1] == "file" && match[2] != "" {
		return strings.ReplaceAll("//"+match[2]+path, "/", `\`)
	}
	return nativePath(path)
}

// nativePath respells a URI's path if it is on a Windows drive.
func nativePath(path string) string {
	if !windowsDrive.MatchString(path) {
		return path
	}
	return strings.ToUpper(path[1:2]) + strings.ReplaceAll(path[2:], "/", `\`)
}
