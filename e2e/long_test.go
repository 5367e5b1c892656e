package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/store"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// pagesWith waits until the pages that can be reached from a session's first hold the text, and returns them by name.
func (u *user) pagesWith(tr *world.Transcript, text string) (pages map[string]string) {
	u.t.Helper()
	link := regexp.MustCompile(`\[\[(\w+)\|`)
	u.eventually("the pages have "+text, func() bool {
		pages = map[string]string{}
		found := false
		for names := []string{store.ID("session", tr.Agent(), tr.ID)}; len(names) > 0; names = names[1:] {
			paths, _ := filepath.Glob(u.vaultPath("*", "*", "sessions", names[0]+".md"))
			if len(paths) != 1 {
				return false
			}
			if pages[names[0]] == "" {
				page, _ := os.ReadFile(paths[0])
				pages[names[0]], found = string(page), found || strings.Contains(string(page), text)
				for _, m := range link.FindAllStringSubmatch(string(page), -1) {
					names = append(names, m[1])
				}
			}
		}
		return found
	})
	return pages
}

func (u *user) wantEachOnce(pages map[string]string, format string, count int) {
	u.t.Helper()
	all := fmt.Sprint(pages)
	for n := range count {
		if times := strings.Count(all, fmt.Sprintf(format, n)); times != 1 {
			u.t.Fatalf("the pages have %q %d times", fmt.Sprintf(format, n), times)
		}
	}
}

func rewritten(before, after map[string]string) int {
	after = maps.Clone(after)
	maps.DeleteFunc(after, func(name, text string) bool { return before[name] == text })
	return len(after)
}

func TestALongSessionGoesOnInFurtherPages(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	add := func(from, to int) map[string]string {
		var lines []string
		for n := from; n < to; n++ {
			lines = append(lines, tr.Exchange(fmt.Sprintf("Request zq%dx", n), "Done."))
		}
		u.must(tr.Append(lines...))
		return u.pagesWith(tr, fmt.Sprintf("zq%dx", to-1))
	}
	if pages := add(0, 200); len(pages) != 2 {
		t.Fatalf("200 exchanges take %d pages", len(pages))
	}
	before, after := add(200, 201), add(201, 202)
	if u.wantEachOnce(after, "zq%dx", 202); len(after) != 3 || rewritten(before, after) != 1 {
		t.Errorf("one exchange changed %d of %d pages", rewritten(before, after), len(after))
	}
	for _, word := range []string{"zq50x", "zq150x"} {
		u.run(0, "forget", "--yes", u.only(word).ID)
		if files, err := u.FilesContaining(word); len(files) > 0 || err != nil {
			t.Errorf("%s is still in %v, %v", word, files, err)
		}
	}
	pages := u.pagesWith(tr, "zq201x")
	if files, _ := filepath.Glob(u.vaultPath("*", "*", "sessions", "*.md")); len(pages) != 2 || len(files) != 2 || strings.Count(fmt.Sprint(pages), "Request") != 200 {
		t.Errorf("200 exchanges are left, on %d pages in %d files", len(pages), len(files))
	}
}

func TestEveryCallOfALongExchangeIsFoundAndShown(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	tr.Clock = time.Now().Add(-time.Hour)
	add := func(from, to int) map[string]string {
		var lines []string
		for n := from; n < to; n++ {
			lines = append(lines, tr.Command(fmt.Sprintf("make zq%dx", n), fmt.Sprintf("built the zr%dx target", n)))
		}
		u.must(tr.Append(lines...))
		return u.pagesWith(tr, fmt.Sprintf("zr%dx", to-1))
	}
	// A call in the background is answered long after it was made.
	u.must(tr.Append(tr.Prompt("Port the walrus ledger to the new schema.")))
	slow, result, _ := strings.Cut(tr.Command("make slow", "the narwhal arrived"), "\n")
	u.must(tr.Append(slow+"\n", tr.Edit(filepath.Join(u.project(), "schema.sql"), "x"),
		tr.Command("git commit -m 'Add the schema'", "[main 1a2b3c4] Add the schema\n 1 file changed")))
	add(0, 290)
	add(290, 700)
	before, after := add(700, 701), add(701, 702)
	if u.wantEachOnce(after, "make zq%dx", 702); rewritten(before, after) > 2 {
		t.Errorf("one call changed %d of %d pages", rewritten(before, after), len(after))
	}
	u.must(tr.Append(result, tr.Reply("The ledger now uses the new schema, and its tests pass.")))
	u.pagesWith(tr, "narwhal")

	check := func() {
		t.Helper()
		u.sync()
		for _, query := range []string{"walrus", "narwhal", "zq0x", "zr31x", "zq289x", "zr400x", "zq701x", `"the zr500x target"`} {
			if hits := u.search(query); len(hits) != 1 || hits[0].Weak || !strings.Contains(hits[0].Snippet, strings.Trim(query, `"`)) {
				t.Errorf("%s finds %+v", query, hits)
			}
		}
	}
	check()
	u.restart()
	check()
	u.run(0, "reindex")
	check()
	whole := u.only("zq100x zr600x")
	if calls := strings.Count(whole.Text, "$ make zq"); calls != 702 {
		t.Errorf("%d calls are shown", calls)
	}
	u.wantIn(call(u, rpc.HandoffGet, rpc.HandoffParams{Cwd: u.project()}).Text, "Port the walrus ledger", "schema.sql", "1a2b3c4", "its tests pass")

	u.run(0, "forget", "--yes", "--query", "zr400x")
	for _, word := range []string{"zq0x", "zr400x", "zq701x"} {
		if files, err := u.FilesContaining(word); len(files) > 0 || err != nil {
			t.Errorf("%s is still in %v, %v", word, files, err)
		}
	}
}
