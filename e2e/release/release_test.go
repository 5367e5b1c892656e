// Package release builds each release from git history, and checks that today's
// programs keep its interface and open what it stored. What a release offered is
// learned from its own programs and manual. .ci/release runs it.
package release

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
)

// released has the commit of each release.
var released = []string{
	"b8e374cfd9306148d96144835ce0a239d8260254",
}

func TestMain(m *testing.M) { world.Main(m) }

func TestReleases(t *testing.T) {
	if os.Getenv("AFORESAID_TEST_RELEASES") == "" || testing.Short() {
		t.Skip("builds every release: run .ci/release")
	}
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix signals")
	}
	for _, commit := range released {
		t.Run(commit[:7], func(t *testing.T) {
			old := build(t, commit)
			for name, check := range map[string]func(*testing.T, release){
				"commands":                 checkCommands,
				"stub flags":               checkStubFlags,
				"settings":                 checkSettings,
				"defaults":                 checkDefaults,
				"methods":                  checkMethods,
				"tools":                    checkTools,
				"output":                   checkOutput,
				"home without transcripts": checkHomeWithoutTranscripts,
				"home with transcripts":    checkHomeWithTranscripts,
				"rereading":                checkRereading,
				"archive":                  checkArchive,
				"install":                  checkInstall,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					check(t, old)
				})
			}
		})
	}
}

// A release is the source of a released commit, and its programs.
type release struct {
	world.Binaries
	source string
}

func build(t *testing.T, commit string) release {
	checkout := testenv.Checkout()
	if out, err := exec.Command("git", "-C", checkout, "cat-file", "-e", commit).CombinedOutput(); err != nil {
		t.Skipf("not checked, since git cannot give commit %s; use a full clone: %v %s", commit, err, out)
	}
	packed, err := exec.Command("git", "-C", checkout, "archive", "--format=zip", commit).Output()
	must(t, err)
	files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(t, err)
	source, bin := t.TempDir(), t.TempDir()
	must(t, os.CopyFS(source, files))

	compile := exec.Command("go", "build", "-C", source, "-buildvcs=false", "-o", bin, "./cmd/...")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return release{world.Binaries{CLI: filepath.Join(bin, "aforesaid"), Hook: filepath.Join(bin, "aforesaid-hook")}, source}
}

// find returns the groups of each match in the release's files with this extension.
func (r release) find(t *testing.T, extension, pattern string) (matches [][]string) {
	expression := regexp.MustCompile(pattern)
	must(t, filepath.WalkDir(r.source, func(path string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != extension {
			return err
		}
		data, err := os.ReadFile(path)
		matches = append(matches, expression.FindAllStringSubmatch(string(data), -1)...)
		return err
	}))
	return matches
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
