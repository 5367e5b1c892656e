package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

// layers lists the packages from the bottom up. Each may import only from the
// layers below its own.
var layers = []string{
	"internal/base/paths internal/base/worker internal/base/kinds internal/base/ablate internal/base/version internal/base/process",
	"internal/base/look",
	"internal/base/disk internal/agent internal/text/plain internal/text/ownoutput internal/text/words internal/text/pattern internal/text/remote internal/text/when",
	"index/internal/icefile internal/text/prose internal/text/mention internal/text/clienttext internal/text/shell internal/models/bert/kernel",
	"internal/text/excerpt internal/recall/odds internal/launch internal/models/bert internal/models/download internal/remotes/storage",
	"transcript watcher index service",
	"internal/text/redact internal/config/tomlfile internal/delivery/spool internal/install/jsonedit internal/vault internal/models",
	"rpc internal/store internal/config internal/project",
	"internal/cli/term internal/project/registry internal/daemon/api/openrpc",
	"internal/recall/indexer internal/recall/handoff internal/recall/fixes internal/rules internal/memory/policy internal/memory/tombstone internal/store/ledger internal/install/agentconfig internal/delivery",
	"internal/recall/vectors",
	"internal/memory internal/recall internal/vault/pages",
	"internal/memory/archive internal/daemon/turn internal/daemon/ingest internal/daemon/upkeep",
	"internal/remotes",
	"internal/daemon/api",
	"internal/daemon internal/daemon/api/openrpc/typescript",
	"hooks internal/launch/control internal/web internal/web/demo",
	"internal/install internal/mcp internal/cli/picker",
	"internal/install/doctor",
	"internal/cli",
	"cmd/aforesaid cmd/aforesaid-hook",
}

// owners names the only packages that may import a path or anything under it.
var owners = map[string]string{
	"modernc.org/sqlite":              "internal/store transcript",
	"github.com/blugelabs":            "index index/internal/icefile",
	"github.com/fsnotify":             "watcher",
	"github.com/sourcegraph/jsonrpc2": "rpc",
	"github.com/kardianos/service":    "service",
	"github.com/aws":                  "internal/remotes/storage",
	"filippo.io/age":                  "internal/remotes",
	"charm.land":                      "internal/cli/picker",
	"github.com/charmbracelet":        "internal/cli/picker",
	"github.com/spf13/cobra":          "internal/cli",
}

// inDaemon reports whether a package runs in the daemon alone. Every other
// reaches what is stored through the socket.
func inDaemon(name string) bool {
	for _, dir := range strings.Fields("index internal/store internal/memory internal/recall internal/remotes internal/rules internal/vault/pages internal/project/registry internal/daemon") {
		if strings.HasPrefix(name+"/", dir+"/") {
			return true
		}
	}
	return false
}

// The sources are parsed, not built, so that every system's files are seen.
func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	level := map[string]int{}
	for i, layer := range layers {
		for name := range strings.FieldsSeq(layer) {
			level[name] = i + 1
		}
	}
	root, files := testenv.Checkout(), 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := filepath.ToSlash(path[len(root)+1:])
		if entry.IsDir() && (name[0] == '.' || name == "bench" || name == "internal/testenv" || entry.Name() == "testdata" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		files++
		importer := filepath.ToSlash(filepath.Dir(name))
		if level[importer] == 0 {
			t.Errorf("%s: give the package a layer in this test", name)
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if ours, ok := strings.CutPrefix(imported, "aforesaid/"); ok && (level[ours] == 0 || level[ours] >= level[importer]) {
				t.Errorf("%s imports %s, which is not in a lower layer", name, ours)
			}
			if ours := strings.TrimPrefix(imported, "aforesaid/"); inDaemon(ours) && !inDaemon(importer) && ours != "internal/daemon" {
				t.Errorf("%s imports %s, which is only for the daemon", name, ours)
			}
			for prefix, allowed := range owners {
				if strings.HasPrefix(imported+"/", prefix+"/") && !strings.Contains(" "+allowed+" ", " "+importer+" ") {
					t.Errorf("%s imports %s, which is only for %s", name, imported, allowed)
				}
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

// On Windows, what package os has opened cannot be deleted or renamed by the agent that owns it.
func TestOthersFilesAreOpenedThroughDisk(t *testing.T) {
	t.Parallel()
	call := regexp.MustCompile(`\bos\.(Open|ReadFile|ReadDir|DirFS)\([^"].*`)
	for _, dir := range strings.Fields("hooks transcript watcher internal/project internal/memory internal/rules internal/recall/handoff internal/daemon/ingest") {
		files, err := filepath.Glob(filepath.Join(testenv.Checkout(), dir, "*.go"))
		if len(files) == 0 {
			t.Errorf("no files in %s: %v", dir, err)
		}
		for _, file := range files {
			if source, err := os.ReadFile(file); err != nil || !strings.HasSuffix(file, "_test.go") && call.Match(source) {
				t.Errorf("%s has %s; use disk.Open and its like: %v", file, call.Find(source), err)
			}
		}
	}
}
