package remotes

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/memory/archive"
	"aforesaid/rpc"
)

func TestAWrongKeyIsRefusedBeforeAnythingIsSent(t *testing.T) {
	t.Parallel()
	p, other := newFolder(t), newFolder(t)
	p.fleet("laptop")
	m := other.fleet("desktop")[0]
	before := p.files()
	absent, text := filepath.Join(t.TempDir(), "absent.key"), filepath.Join(t.TempDir(), "text.key")
	must(t, os.WriteFile(text, []byte("hunter2"), 0o600))
	for key, want := range map[string]string{other.key: "cannot be opened with this key", absent: "there is no key file", text: "is not a key file"} {
		m.want(m.Run("remote", "add", "second", p.url, "--key-file", key, "--yes"), 1, want)
	}
	m.want(m.Run("remote", "add", "second", p.url+"2", "--key-file", filepath.Join(p.url+"2", "key"), "--yes"), 1, "inside the remote")
	m.want(m.Run("remote", "add", "second", p.url, "--key-file", p.key), 1, "add --yes")
	m.want(m.Run("remote", "add", "second", "https://example.com/x", "--yes"), 1, "neither the absolute path")
	m.want(m.Run("remote", "add", "home", p.url, "--key-file", p.key, "--yes"), 1, "already")
	if _, err := os.Stat(absent); err == nil || !slices.Equal(p.files(), before) || len(call(m, rpc.RemoteList, rpc.Empty{}).Remotes) != 1 {
		t.Error("a refusal changed something")
	}
	// As Windows PowerShell would save it.
	key, err := os.ReadFile(p.key)
	must(t, err)
	saved := []byte{0xff, 0xfe}
	for _, c := range bytes.ReplaceAll(key, []byte("\n"), []byte(" \r\n")) {
		saved = append(saved, c, 0)
	}
	must(t, os.WriteFile(text, saved, 0o600))
	m.run("remote", "add", "second", p.url, "--key-file", text, "--yes")
}

func TestARefusalNamesTheDamagedFileAndNotTheRemote(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	must(t, p.fleet("laptop")[0].Stop())
	name := p.files()[0].Name
	must(t, os.Truncate(filepath.Join(p.url, "machines", name), 100))
	m := newMachine(t, "desktop")
	m.want(m.add("home", p), 1, "the file machines/"+name, "cut short")
}

func TestASegmentThatIsCutAlteredOrMissingHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		damage func(content, another []byte) []byte
		want   string
	}{
		"cut":      {func(content, _ []byte) []byte { return content[:len(content)-20] }, "cut short or altered"},
		"empty":    {func(_, _ []byte) []byte { return []byte{} }, "cut short or altered"},
		"altered":  {func(content, _ []byte) []byte { return append(content[:len(content)-1], ^content[len(content)-1]) }, "cut short or altered"},
		"replaced": {func(_, another []byte) []byte { return another }, "cut short or altered"},
		"missing":  {func(_, _ []byte) []byte { return nil }, "segments are missing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFolder(t)
			machines := p.fleet("laptop", "desktop")
			laptop, desktop := machines[0], machines[1]
			must(t, desktop.Stop())
			var names []string
			var contents [][]byte
			for _, word := range []string{"quince", "medlar"} {
				laptop.say("Rename the "+word+" table.", "Done.")
				sync(laptop)
				names = append(names, p.holding(word)[0])
				content, err := p.Get(t.Context(), names[len(names)-1])
				must(t, err)
				contents = append(contents, content)
			}
			must(t, laptop.Stop())
			must(t, p.Delete(t.Context(), names[0]))
			damaged := c.damage(contents[0], contents[1])
			if damaged != nil {
				must(t, p.Put(t.Context(), names[0], damaged))
			}
			must(t, desktop.Start())
			desktop.want(desktop.Run("remote", "sync"), 1, c.want)
			desktop.want(desktop.Run("status"), 0, c.want)
			desktop.only("medlar")
			desktop.wantNone("quince")

			// Its machine notices only a change of size, and two segments may have the same.
			if len(damaged) == len(contents[0]) {
				must(t, p.Delete(t.Context(), names[0]))
			}
			must(t, laptop.Start())
			sync(laptop, desktop)
			wantEqual(laptop, desktop)
		})
	}
}

func TestAFolderThatIsNotMountedIsNotTakenForAnEmptyOne(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	m := p.fleet("laptop")[0]
	m.say("Rename the quince table.", "Done.")
	sync(m)
	p.setDown(true)
	must(t, os.Mkdir(p.url, 0o700))
	m.want(m.Run("remote", "sync"), 1, "mount its disk")
	if entries, err := os.ReadDir(p.url); len(entries) > 0 || err != nil {
		t.Errorf("it wrote %v into the mount point: %v", entries, err)
	}
	must(t, p.Create(t.Context()))
	sync(m)
	wantEqual(m, p.fleet("desktop")[0])
}

func TestACopiedHomeGoesOnUnderItsOwnID(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	laptop, clone := p.fleet("laptop")[0], newMachine(t, "clone")
	laptop.say("Rename the quince table.", "Done.")
	sync(laptop)
	must(t, laptop.Stop())
	must(t, clone.Stop())
	must(t, os.RemoveAll(clone.Home))
	must(t, os.CopyFS(clone.Home, os.DirFS(laptop.Home)))
	must(t, os.Chmod(filepath.Join(clone.Home, "run"), 0o700))
	must(t, laptop.Start())
	must(t, clone.Start())
	laptop.say("Rename the medlar table.", "Done.")
	clone.say("Rename the sloe table.", "Done.")
	sync(laptop, clone, laptop)
	wantIn(t, strings.Join(strings.Fields(clone.run("status")+laptop.run("status")), " "), "copy of another")
	wantEqual(laptop, clone, p.fleet("desktop")[0])
}

// stranger writes a segment as another machine would.
func (p *place) stranger(sender archive.Sender, change func(string) string) {
	sender.Segment = "00000000000000aa/00000000000000aa-0000000001-0000000001-00000000.age"
	var text strings.Builder
	must(p.t, (&archive.Batch{Sender: sender}).Write(&text))
	p.encrypt(sender.Segment, []byte(change(text.String())))
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	p.stranger(archive.Sender{}, func(text string) string {
		return strings.Replace(text, fmt.Sprintf(`"version":%d`, archive.Version), `"version":99`, 1)
	})
	machines[0].say("Rename the quince table.", "Done.")
	for _, m := range machines {
		m.want(m.Run("remote", "sync"), 1, "newer aforesaid; upgrade")
		m.only("quince")
	}
	if len(p.holding(`"version":99`)) != 1 {
		t.Error("the newer segment is gone")
	}
}

func TestAPurgeFromAClockThatIsAheadSparesLaterWork(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("laptop", "desktop")
	laptop, desktop := machines[0], machines[1]
	must(t, desktop.Stop())
	laptop.say("Rename the quince table.", "Done.")
	laptop.run("project", "purge", "ledger", "--yes")
	sync(laptop)
	must(t, laptop.Stop())
	nextYear := time.Now().AddDate(1, 0, 0).UnixMilli()
	for _, name := range p.holding(`"type":"purge"`) {
		b, err := archive.ReadBatch(strings.NewReader(p.decrypt(name)))
		must(t, err)
		b.Sender.Time = nextYear
		for _, item := range b.Items {
			if purge, ok := item.Record.(*archive.Purge); ok {
				purge.Time = nextYear
			}
		}
		var text bytes.Buffer
		must(t, b.Write(&text))
		p.encrypt(name, text.Bytes())
	}
	must(t, desktop.Start())
	desktop.want(desktop.Run("remote", "sync"), 0, "the clock of laptop is", "ahead")
	tr := desktop.session("later")
	tr.Clock = time.Now().UTC().AddDate(0, 0, 2)
	must(t, tr.Append(tr.Exchange("Rename the medlar table.", "Done.")))
	sync(desktop)
	desktop.only("medlar")
}

func TestTheSegmentsOfAMachineThatIsGone(t *testing.T) {
	t.Parallel()
	p := newFolder(t)
	machines := p.fleet("container", "laptop")
	container, laptop := machines[0], machines[1]
	container.note("The cache holds quince entries.")
	sync(container, laptop)
	must(t, laptop.Stop())
	for _, word := range []string{"medlar", "sloe"} {
		container.say("Rename the "+word+" table.", "Done.")
		sync(container)
	}
	must(t, container.Stop())
	for _, word := range []string{"quince", "medlar"} {
		must(t, p.Delete(t.Context(), p.holding(word)[0]))
	}
	must(t, laptop.Start())
	laptop.want(laptop.Run("remote", "sync"), 1, "--skip-missing")
	laptop.run("remote", "sync", "--skip-missing")
	desktop := p.fleet("desktop")[0]
	desktop.only("quince")
	wantEqual(laptop, desktop)
}
