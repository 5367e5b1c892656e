package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

// The daemon reaches a project's folder through package look. These lists name the
// code that may do otherwise, so that a new way in has to be argued for here.
var mayTouchFiles = []struct {
	call    *regexp.Regexp
	advice  string
	allowed []string
}{
	{
		regexp.MustCompile(`\b(os\.(Stat|Lstat|Open|OpenFile|ReadFile|ReadDir|Readlink|DirFS)|filepath\.(EvalSymlinks|Walk|WalkDir|Glob)|` +
			`disk\.(Exists|IsDir|Same|Resolve|Read\w+|MissingDirs)|watcher\.Resolve|exec\.Command\w*)\(`),
		"reads the disk; for a project's folder, use a function of internal/project/looks.go",
		[]string{
			// Our own home.
			"store/", "vault/", "daemon/daemon.go", "daemon/log.go", "daemon/standby.go", "daemon/api/remains.go", "daemon/ingest/notes.go",
			"memory/note_read.go", "recall/vectors/model.go",
			// Transcripts, documents and archives, with no connection held.
			"daemon/ingest/files.go", "daemon/ingest/limit.go", "daemon/ingest/path.go", "daemon/api/ingest.go", "daemon/api/archive.go", "daemon/turn/turn.go",
			"daemon/turn/drift.go", "memory/sync.go", "memory/ahead.go", "memory/document.go", "memory/claude_memory.go", "memory/archive/write.go",
			// Remotes and their keys, with no connection held.
			"remotes/key.go", "remotes/storage/",
		},
	},
	{
		regexp.MustCompile(`\b(project\.[A-Z]\w*|look\.At|\.Ignores\w*)\(nil\b`),
		"looks at a folder at once; within a transaction, pass its Looks",
		[]string{
			"daemon/api/projects.go", "daemon/ingest/files.go", "daemon/ingest/limit.go", "daemon/ingest/path.go", "daemon/ingest/status.go", "memory/document.go",
			"memory/archive/import_projects.go", "memory/policy/rules.go", "recall/prompt.go", "recall/handoff/handoff.go", "rules/suggest.go",
		},
	},
}

func TestProjectFoldersAreReachedOnlyThroughLooks(t *testing.T) {
	t.Parallel()
	internal, files := os.DirFS(filepath.Join(testenv.Checkout(), "internal")), 0
	err := fs.WalkDir(internal, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !inDaemon("internal/"+name) || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		files++
		source, err := fs.ReadFile(internal, name)
		for _, rule := range mayTouchFiles {
			allowed := slices.ContainsFunc(rule.allowed, func(start string) bool { return strings.HasPrefix(name, start) })
			if found := rule.call.Find(source); found != nil && !allowed {
				t.Errorf("internal/%s: %s %s", name, found, rule.advice)
			}
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
