package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestExchangesBecomeSearchableWithNoHookOrSync(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	u.sync() // the agents' folders appear after the first scan
	for i, shape := range []world.Shape{world.Claude, world.Codex} {
		tr := u.Transcript(shape, fmt.Sprint(shape), u.project())
		for n := 3 * i; n < 3*i+3; n++ {
			u.must(tr.Append(exchanges(tr, n, n)))
			u.eventually(marker(n)+" is found", func() bool { return len(u.search(marker(n))) == 1 })
		}
	}
}

func TestReadingResumesAfterARestartAndNoticesARewrite(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	u.must(tr.Append(exchanges(tr, 1, 5)))
	u.sync()
	u.must(u.Stop())
	u.must(tr.Append(exchanges(tr, 6, 10)))
	u.must(u.Start())
	u.wantHumans(tr, 10)
	for n := 1; n <= 10; n++ {
		u.only(marker(n))
	}

	// First shorter than what was read, then longer.
	for _, span := range [][2]int{{11, 12}, {13, 30}} {
		u.must(world.WriteFile(tr.Path, []byte(exchanges(tr, span[0], span[1]))))
		u.sync()
		for n := span[0]; n <= span[1]; n++ {
			u.only(marker(n))
		}
	}
}

func TestBadLinesAreSkippedAndCounted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	tr := u.claude("a")
	u.must(tr.Append(
		exchanges(tr, 1, 1),
		`{"type":"user","message":{"role":"user","content":"`, strings.Repeat("x", 70<<20), "\"}}\n",
		`{"type":"user","message":`+"\n",
		exchanges(tr, 2, 2),
	))
	u.must(u.Start())
	u.wantHumans(tr, 2)
	u.only(marker(1))
	u.only(marker(2))
	if result := u.Run("status"); !strings.Contains(result.Stdout, "2 malformed or oversized lines") {
		t.Errorf("status: %s", result)
	}
}

func TestHistoryOutlivesItsTranscripts(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	var all []*world.Transcript
	for n := range 8 {
		tr := u.claude(marker(n))
		u.must(tr.Append(exchanges(tr, n, n)))
		all = append(all, tr)
	}
	u.sync()
	ids := make([]string, len(all))
	for n := range all {
		ids[n] = u.only(marker(n)).ID
	}
	for _, tr := range all[:6] {
		u.must(os.Remove(tr.Path))
	}
	u.restart()
	if result := u.Run("reindex"); result.Code != 0 {
		t.Fatalf("reindex: %s", result)
	}
	u.sync()
	for n, tr := range all {
		if got := u.only(marker(n)).ID; got != ids[n] {
			t.Errorf("the ID changed from %s to %s", ids[n], got)
		}
		if session := u.session(tr.ID); session.HumanMessages != 1 || session.SourceMissing != (n < 6) {
			t.Errorf("session %d: %+v", n, session)
		}
	}
}

func TestProjectsComeFromRecordsNotFolderNames(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	var all []*world.Transcript
	for n, dir := range []string{"a-b", "a/b", "项目", "日本"} {
		tr := u.Transcript(world.Claude, dir, filepath.Join(u.UserHome, "x", dir))
		u.must(tr.Append(exchanges(tr, n, n)))
		all = append(all, tr)
	}
	u.sync()
	projects := map[string]bool{}
	for _, tr := range all {
		projects[u.session(tr.ID).Project] = true
		hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "rename helper", Cwd: tr.Cwd, Scope: "project"}).Hits
		if len(hits) != 1 || hits[0].SessionID != tr.ID {
			t.Errorf("in %s: %+v", tr.Cwd, hits)
		}
	}
	if len(projects) != len(all) {
		t.Errorf("projects: %v", projects)
	}
}

func TestCredentialsReachNoFileAndNoReply(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// Made up, and assembled here so that no scanner takes them for real.
	const token, password, key = "Xk3Rv8Tq1Lm6Zp4Wn9Bc2Hd7Fj5Gs0YaUe1", "Vb7nQz2wLr9x", "Jh4Kd8Ps2Mw6Qt0Zx5Cv9Bn3Lf7Rg1Ty"
	basic := base64.StdEncoding.EncodeToString([]byte("deploy:" + password))
	leak := func(tr *world.Transcript, n int) {
		u.must(tr.Append(
			tr.Prompt("Deploy with gh"+"p_"+token+"a please "+marker(n)),
			tr.Command("curl -H 'Authorization: Basic "+basic+"' https://example.com/"+marker(n+1), "ok"),
			tr.Command("env", marker(n+2)+" postgres://app:"+password+"@db.example.com/app"),
		))
		// Wherever the 2 KB bound cuts, it falls inside one of these keys.
		for pad := range 3 {
			u.must(tr.Append(tr.Command("cat keys", strings.Repeat(".", 11*pad)+strings.Repeat(" sk-"+"ant-api03-"+key+key+key[:29]+"AA", 200))))
		}
		u.must(tr.Append(tr.Reply("Used gh" + "p_" + token + "a for " + marker(n+3))))
	}
	shapes := []world.Shape{world.Claude, world.Codex, world.CodexLegacy}
	var all []*world.Transcript
	for i, shape := range shapes {
		all = append(all, u.Transcript(shape, fmt.Sprint(shape), u.project()))
		leak(all[i], 8*i)
	}
	u.must(u.Start())
	u.sync()
	for i, tr := range all {
		leak(tr, 8*i+4)
	}

	replies := fmt.Sprint(u.sync(), u.sessions())
	for n := range 8 * len(shapes) {
		replies += fmt.Sprint(u.search(marker(n)), u.only(marker(n)))
	}
	scan := func() {
		for _, secret := range []string{token[:10], password, basic[:16], key[:10]} {
			files, err := u.FilesContaining(secret)
			if err != nil || len(files) > 0 || strings.Contains(replies, secret) {
				t.Errorf("%s is in a reply or in %v (%v)", secret, files, err)
			}
		}
		if files, _ := u.FilesContaining(marker(1)); len(files) == 0 {
			t.Error("the scan does not see stored text")
		}
	}
	scan()
	u.must(u.Stop())
	scan()
}

func TestQueriesAreNeverParsed(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	planted := map[string]string{
		"don't": "We don't vendor anything.",
		"c++":   "Port it to c++ first.",
		"a:b":   "Use the a:b ratio.",
		"NOT":   "That column is NOT NULL.",
	}
	for _, text := range planted {
		u.must(tr.Append(tr.Exchange(text, "Understood.")))
	}
	u.must(tr.Append(exchanges(tr, 1, 10)))
	u.sync()
	for query, text := range planted {
		if hits := u.search(query); len(hits) == 0 || !strings.Contains(hits[0].Snippet, text) {
			t.Errorf("%q finds %+v", query, hits)
		}
	}
	for _, query := range []string{`"`, "'", "*", "(", `\`, "%", "helper -rename", "'; DROP TABLE sessions; --"} {
		u.search(query)
	}
	paste := marker(3) + strings.Repeat(" lorem ipsum dolor sit amet", 1<<20/27)
	u.only(paste)
	u.ask(paste)
}
