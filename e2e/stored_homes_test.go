package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"aforesaid/internal/store"
	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

var storeHome = flag.Bool("store-home", false, "write the stored home of the current format")

const (
	// storedUser is where the stored homes are made, so that they name no real folder.
	storedUser = "/tmp/aforesaid-example"
	regenerate = "go test ./e2e -run TestStoredHomes -store-home"
)

// storedFile is a format's user.zip, which has a user's whole folder, or the
// archive.jsonl that was exported from it.
func storedFile(format int, name string) string {
	return filepath.Join("testdata", "homes", strconv.Itoa(format), name)
}

func writeStoredHome(t *testing.T) {
	u := newUser(t)
	u.must(os.Mkdir(storedUser, 0o700))
	defer func() { u.must(os.RemoveAll(storedUser)) }()
	var err error
	u.World, err = world.New(u.Binaries, storedUser)
	u.must(err)
	u.must(u.Configure("save_interval = 25\nredact_patterns = ['ACME-\\d+']\n"))
	u.must(u.Start())
	defer func() { u.must(u.Close()) }()
	u.furnish()
	exported, err := os.ReadFile(u.export())
	u.must(err)
	// The test unpacks it elsewhere, which must not count as a move.
	u.queryDatabase("DELETE FROM meta WHERE key = 'rule_history' RETURNING 1")
	for _, passing := range []string{"logs", "run"} {
		u.must(os.RemoveAll(filepath.Join(u.Home, passing)))
	}
	for _, local := range []string{testenv.Checkout(), filepath.Dir(u.CLI)} {
		if paths, err := u.FilesContaining(local); len(paths) > 0 || err != nil {
			t.Fatalf("%s is in %v (%v)", local, paths, err)
		}
	}
	var packed bytes.Buffer
	packer := zip.NewWriter(&packed)
	u.must(packer.AddFS(os.DirFS(u.UserHome)))
	u.must(packer.Close())
	u.must(world.WriteFile(storedFile(store.Format(), "user.zip"), packed.Bytes()))
	u.must(world.WriteFile(storedFile(store.Format(), "archive.jsonl"), exported))
}

func (u *user) unpack(path string) {
	u.t.Helper()
	packed, err := zip.OpenReader(path)
	if err != nil {
		u.t.Fatalf("%v; make it with: %s", err, regenerate)
	}
	defer packed.Close()
	for _, file := range packed.File {
		if !file.FileInfo().IsDir() {
			data, err := fs.ReadFile(packed, file.Name)
			u.must(err)
			u.must(world.WriteFile(filepath.Join(u.UserHome, filepath.FromSlash(file.Name)), data))
		}
	}
}

// within reports whether JSON has all that an older version wrote. It may have more fields.
func within(old, now any) bool {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range old {
			if !within(value, fields[key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := now.([]any)
		return slices.EqualFunc(old, items, within)
	}
	return reflect.DeepEqual(old, now)
}

// wantAllOf checks that all of an archive's records are stored.
func (u *user) wantAllOf(path string) {
	u.t.Helper()
	parse := func(path string) (records []object) {
		for _, line := range u.records(path) {
			var record object
			u.must(json.Unmarshal([]byte(line), &record))
			records = append(records, record)
		}
		return records
	}
	stored := parse(u.export())
	for _, want := range parse(path) {
		if !slices.ContainsFunc(stored, func(got object) bool { return within(want, got) }) {
			u.t.Errorf("this record is gone or changed: %v", want)
		}
		if want["type"] == "memory" {
			call(u, rpc.MemoryGet, rpc.GetParams{ID: want["id"].(string)})
		}
	}
	u.wantKept("quokka", "zqdocument", "zqhandoff")
	u.wantNoTrace(furnishedGone...)
}

func TestStoredHomesOfEveryFormatOpenWhole(t *testing.T) {
	t.Parallel()
	if *storeHome {
		writeStoredHome(t)
	}
	for format := 1; format <= store.Format(); format++ {
		t.Run(strconv.Itoa(format), func(t *testing.T) {
			exported, err := filepath.Abs(storedFile(format, "archive.jsonl"))
			u, fresh := newUser(t), withDaemon(t)
			u.must(err)
			u.unpack(storedFile(format, "user.zip"))
			fresh.imports(exported)
			fresh.wantAllOf(exported)
			fresh.wantNoTrace("zqforgotten")

			u.must(u.Start())
			const schema = "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema"
			if u.queryDatabase(schema) != fresh.queryDatabase(schema) {
				t.Fatalf("its schema is not a new home's. Add a migration, or if format %d is unreleased run: %s", format, regenerate)
			}
			if _, err := os.Stat(filepath.Join(u.Home, "memory.db.format-"+strconv.Itoa(format)+".bak")); (err == nil) != (format < store.Format()) {
				t.Errorf("only an older format should have a backup: %v", err)
			}
			u.must(u.Start())
			if warnings := u.sync().Warnings; len(warnings) > 0 { // which reads the transcripts again, at their new paths
				t.Errorf("%q", warnings)
			}
			u.wantAllOf(exported)
			u.wantNoTrace("zqforgotten") // what was erased in the homes that are stored so far
			u.say(u.claude("new work"), "Discuss zqnewwork")
			u.sync()
			u.wantKept("zqnewwork")
		})
	}
}
