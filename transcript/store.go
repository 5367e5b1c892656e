package transcript

import (
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/text/pattern"
)

// A store is a kind of file whose content changes in place: a database, or a
// document that is rewritten whole. It is known by its path. One that holds many
// sessions is like a folder: it is listed, and each session has a path and a
// cursor of its own, so that none waits for another.
type store struct {
	agent string
	// claims reports whether a path, written with slashes, is such a file's.
	claims func(path string) bool
	// list is nil if the file is one session. It gives at least the sessions that
	// have changed since it returned mark, and all of them if mark is nil.
	list func(file string, mark any) (sessions []listed, next any, err error)
	// read reports a session to c, which starts empty. It may report all of it
	// every time: entries that have not changed are dropped, and the others correct
	// what has their key. A session that is gone gives fs.ErrNotExist. After any
	// other error, such as for a half-written file, it is tried again.
	read func(c *conversation, s *storedSession) error
	// deletesUndone is set if an exchange leaves its session only by being undone.
	deletesUndone bool
	// onRequest is set if such a file is not looked for in the agents' folders.
	onRequest bool
}

var stores = []store{
	{agent: agent.Cursor, claims: isCursorDatabase, list: listCursor, read: readCursor, deletesUndone: true},
	openCodeStore(agent.OpenCode),
	openCodeStore(agent.Kilo),
	{agent: agent.Cline, claims: isClineFile, read: readCline},
	{agent: agent.VSCode, claims: matches(vscodeChat), read: readVSCode, deletesUndone: true},
	{claims: isExport, list: listExport, read: readExport, onRequest: true},
}

func matches(name func() pattern.Pattern) func(path string) bool {
	return func(path string) bool { return name().MatchString(path) }
}

// listed is a session in a store's list.
type listed struct {
	id      string
	updated time.Time
	// revision changes when the session does. It is zero if that cannot be told.
	revision int64
}

// storeOf returns the kind of store that a file is, or the zero store.
func storeOf(file string) store {
	file = strings.ReplaceAll(file, string(os.PathSeparator), "/")
	if i := slices.IndexFunc(stores, func(s store) bool { return s.claims(file) }); i >= 0 {
		return stores[i]
	}
	return store{}
}

// HoldsSessions reports, from the path alone, whether a file holds many sessions.
// Such a file is given to List, and the paths that it lists to Read.
func HoldsSessions(path string) bool { return storeOf(path).list != nil }

// SessionPath returns the path of one session in a file that holds many.
func SessionPath(file, session string) string { return file + "#" + url.PathEscape(session) }

// SplitPath undoes SessionPath. Any other path is returned as it is, with no session.
func SplitPath(path string) (file, session string) {
	if i := strings.LastIndexByte(path, '#'); i >= 0 && HoldsSessions(path[:i]) {
		if session, err := url.PathUnescape(path[i+1:]); err == nil && session != "" {
			return path[:i], session
		}
	}
	return path, ""
}

// LogSuffix ends the name of the file to which a database's changes go first.
const LogSuffix = "-wal"

// Stat describes the file that a transcript or a session is in. A database's time is that of its latest change.
func Stat(path string) (fs.FileInfo, error) {
	file, _ := SplitPath(path)
	if HoldsSessions(file) {
		return statWithLog(file)
	}
	return os.Stat(file)
}

func statWithLog(file string) (fs.FileInfo, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if log, err := os.Stat(file + LogSuffix); err == nil && log.Size() > 0 && log.ModTime().After(info.ModTime()) {
		return changedAt{info, log.ModTime()}, nil
	}
	return info, nil
}

type changedAt struct {
	fs.FileInfo
	time time.Time
}

func (c changedAt) ModTime() time.Time { return c.time }

// Listed is a session in a file that holds many.
type Listed struct {
	// Path is for Read.
	Path    string
	Updated time.Time
	// Revision changes when the session does. It is zero if that cannot be told without reading it.
	Revision int64
}

// Mark is what a List has seen. The zero Mark has seen nothing. It lasts only as long as the process.
type Mark struct {
	file fs.FileInfo
	seen any
}

// IsZero reports whether List gives every session for m.
func (m Mark) IsZero() bool { return m.seen == nil }

// List returns the sessions of a file that may have changed or gone since an earlier call.
func List(file string, since Mark) ([]Listed, Mark, error) {
	info, err := regularFile(file)
	if err != nil || !HoldsSessions(file) {
		return nil, since, err
	}
	if !os.SameFile(info, since.file) {
		since = Mark{}
	}
	found, seen, err := storeOf(file).list(file, since.seen)
	if err != nil {
		return nil, since, err
	}
	var sessions []Listed
	for _, s := range found {
		if s.id != "" {
			sessions = append(sessions, Listed{SessionPath(file, s.id), s.updated, s.revision})
		}
	}
	return sessions, Mark{info, seen}, nil
}
