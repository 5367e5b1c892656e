package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/config/tomlfile"
)

const (
	markerName     = ".aforesaid.toml"
	fallbackName   = ".ai-memory.toml"
	maxMarkerBytes = 64 << 10
	maxNameBytes   = 200
)

var markerKeys = []string{"workspace", "project", "project_strategy", "enabled", "capture"}

// A MarkerError means that the rules of a directory are not known, so that
// nothing from there may be stored yet.
type MarkerError struct {
	File string

	// Unreadable means that the system refused the file or its folder, or did not answer.
	Unreadable bool
	// Message names the file, the line and the fix.
	Message string

	cause error
}

func (e *MarkerError) Error() string { return e.Message }

func (e *MarkerError) Unwrap() error { return e.cause }

func unreadable(file string, err error) *MarkerError {
	fix := "check that its disk is connected"
	if errors.Is(err, fs.ErrPermission) {
		fix = "give your user access to it and its folder; on macOS, allow aforesaid under System Settings > Privacy & Security > Files and Folders, or Full Disk Access"
	}
	return &MarkerError{File: file, Unreadable: true, Message: fmt.Sprintf("cannot look at %s: %v; %s", file, cmp.Or(errors.Unwrap(err), err), fix)}
}

// isUnreadable tells a file that may be there from one that is not, or whose name is impossible.
func isUnreadable(err error) bool {
	return slices.ContainsFunc([]error{fs.ErrPermission, syscall.EIO, syscall.ESTALE, syscall.ETIMEDOUT, syscall.EMFILE, syscall.ENFILE},
		func(cause error) bool { return errors.Is(err, cause) })
}

// A marker is what one file says. The zero value says nothing.
type marker struct {
	file                         string
	workspace, project, strategy string
	setsEnabled, disabled        bool
	setsCapture                  bool
	ignore                       []string
}

// markersSeen has the files that were there at the last look.
var markersSeen sync.Map

// awaitReturn waits a moment for a marker that has only just gone, since editors
// such as Vim move a file away before they write it again.
func awaitReturn(file string) {
	if _, seen := markersSeen.Load(file); seen {
		disk.AwaitSave(file, disk.HasJustChanged(filepath.Dir(file)))
	}
}

func markerIn(dir string) (marker, *MarkerError) {
	for _, name := range [...]string{markerName, fallbackName} {
		file := filepath.Join(dir, name)
		awaitReturn(file)
		if _, err := os.Lstat(file); isUnreadable(err) {
			return marker{}, unreadable(file, err)
		} else if err != nil {
			markersSeen.Delete(file)
			continue
		}
		markersSeen.Store(file, true)
		disk.AwaitSave(file, false)
		raw, _, err := disk.ReadSmall(file, maxMarkerBytes)
		switch {
		case err == nil:
			return parseMarker(file, raw)
		case errors.Is(err, disk.ErrTooLarge):
			err = errors.New("it is larger than 64 KiB; shorten it")
		case errors.Is(err, disk.ErrNotRegular):
			err = errors.New("it is not a regular file; replace it with one, or remove it")
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP):
			err = errors.New("it is a link that leads nowhere; mend it or remove it")
		default:
			return marker{}, unreadable(file, err)
		}
		return marker{}, &MarkerError{File: file, Message: fmt.Sprintf("%s: %v", file, err)}
	}
	return marker{}, nil
}

// parseMarker returns the first mistake, with the keys that are valid.
func parseMarker(path string, raw []byte) (marker, *MarkerError) {
	m := marker{file: path}
	file, first := tomlfile.Parse(path, []byte(forwardSlashes(disk.Text(raw))))
	if first == nil {
		for _, key := range file.Keys() {
			first = cmp.Or(first, m.set(file, key))
		}
	}
	if first == nil {
		return m, nil
	}
	return m, &MarkerError{File: path, Message: first.Error()}
}

func (m *marker) set(file *tomlfile.File, key string) (err error) {
	value := file.Values[key]
	switch key {
	case "workspace":
		m.workspace, err = nameOf(value)
	case "project":
		m.project, err = nameOf(value)
	case "project_strategy":
		word, _ := value.(string)
		word = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "_", "-")
		if word != RepoRoot && word != Basename {
			return file.Errorf(key, "write %q or %q", RepoRoot, Basename)
		}
		m.strategy = word
	case "enabled":
		on, ok := value.(bool)
		if !ok {
			return file.Errorf(key, "write true or false, without quotes")
		}
		m.setsEnabled = true
		m.disabled = !on
	case "capture":
		return m.setCapture(file)
	default:
		if tomlfile.Closest(key, []string{"ignore_paths"}) != "" {
			return file.Errorf(key, "write ignore_paths under a line that says [capture]")
		}
		if filepath.Base(m.file) == markerName {
			return file.Unknown(key, markerKeys)
		}
	}
	if err != nil {
		return file.Errorf(key, "%w", err)
	}
	return nil
}

func nameOf(value any) (string, error) {
	name, _ := value.(string)
	name = strings.TrimSpace(name)
	if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf(`write a name in quotes, on one line of at most %d bytes, as in "billing"`, maxNameBytes)
	}
	// A no-break space or a decomposed accent would make a second project that looks the same.
	return strings.Join(strings.Fields(norm.NFC.String(name)), " "), nil
}

func (m *marker) setCapture(file *tomlfile.File) (first error) {
	const ignoreKey = "capture.ignore_paths"
	table, ok := file.Values["capture"].(map[string]any)
	if !ok {
		return file.Errorf("capture", "write it as a section, [capture]; to capture nothing, write enabled = false")
	}
	m.setsCapture = true
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch {
		case key == "ignore_paths":
		case slices.Contains(markerKeys, key):
			first = cmp.Or(first, file.Errorf("capture."+key, "move this line above [capture]"))
		case tomlfile.Closest(key, []string{"ignore_paths"}) != "":
			first = cmp.Or(first, file.Errorf("capture."+key, "unknown key; did you mean ignore_paths?"))
		default:
			first = cmp.Or(first, file.Errorf("capture."+key, "unknown key; [capture] takes only ignore_paths"))
		}
	}
	list, ok := table["ignore_paths"].([]any)
	if !ok && table["ignore_paths"] != nil {
		return file.Errorf(ignoreKey, `write a list, as in ["private/**"]`)
	}
	for i, item := range list {
		pattern, _ := item.(string)
		globs, err := absoluteGlobs(filepath.Dir(m.file), pattern)
		if err != nil {
			first = cmp.Or(first, file.Errorf(ignoreKey, "pattern %d (%.80q) %w", i+1, fmt.Sprint(item), err))
		}
		m.ignore = append(m.ignore, globs...)
	}
	return first
}

// forwardSlashes turns the backslashes in the double-quoted patterns of
// ignore_paths into slashes. TOML would refuse "private\**", and silently read a
// line break into "private\notes".
func forwardSlashes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	var quote byte // or '#' in a comment
	inList := false
	for i := 0; i < len(text); i++ {
		c, rest := text[i], text[i+1:]
		switch {
		case c == '\n', c == quote && c != '#':
			quote = 0
		case quote == 0 && (c == '"' || c == '\'' || c == '#'):
			quote = c
		case quote == 0:
			inList = inList && c != ']' || strings.HasPrefix(text[i:], "ignore_paths")
		case quote != '"' || c != '\\' || rest == "":
		case inList && !isCodePoint(rest):
			c = '/'
			if rest[0] == '\\' {
				i++
			}
		default:
			out.WriteByte(c)
			c = rest[0]
			i++
		}
		out.WriteByte(c)
	}
	return out.String()
}

// isCodePoint recognises the escape that programs write for letters beyond ASCII.
func isCodePoint(s string) bool {
	digits := len(s) - 1 - len(strings.TrimLeft(s[1:], "0123456789abcdefABCDEF"))
	return s[0] == 'u' && digits >= 4 || s[0] == 'U' && digits >= 8
}
