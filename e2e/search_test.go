package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestAPhraseIsFoundBehindMemoriesThatRankHigher(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	many, one := u.claude("many"), u.claude("one")
	var records strings.Builder
	for i := range 300 {
		records.WriteString(many.Exchange(fmt.Sprint("refused connection ", i), "Fixed."))
	}
	u.must(many.Append(records.String()))
	u.must(one.Append(one.Exchange("Look at the deploy", "Its log ends with CONNECTION\n  refused.")))
	u.sync()
	hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: `"connection refused"`}).Hits
	if len(hits) != 1 || hits[0].SessionID != one.ID {
		t.Errorf("want the one memory that has the phrase, got %+v", hits)
	}
}

func TestSearchFiltersAndPhrases(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	march := u.claude("march")
	u.must(march.Append(march.Prompt("alpha: the socket says connection refused"), march.Edit(filepath.Join(u.project(), "store", "db.go"), "new"), march.Reply("Fixed.")))
	june := u.Transcript(world.Codex, "june", filepath.Join(u.UserHome, "shop"))
	june.Clock = june.Clock.AddDate(0, 3, 0)
	u.must(june.Append(june.Exchange("beta: the socket refused my connection", "Fixed."), june.Exchange("gamma: 修复了连接池的retryLimit问题", "好的。")))
	u.sync()
	for _, c := range []struct {
		want string
		args []string
	}{
		{"alpha beta", []string{"socket"}},
		{"beta", []string{"socket", "--agent", "codex"}},
		{"alpha", []string{"socket", "--project", "ledger"}},
		{"beta", []string{"socket", "--project", june.Cwd}},
		{"alpha beta", []string{"socket", "--kind", "exchange"}},
		{"", []string{"socket", "--kind", "note"}},
		{"alpha", []string{"socket", "--file", "store/db.go"}},
		{"alpha", []string{"--file", "db.go"}},
		{"", []string{"--file", "b.go"}},
		{"beta", []string{"socket", "--since", "2025-06-14"}},
		{"alpha", []string{"socket", "--until", "2025-03-14"}},
		{"beta gamma", []string{"--since", "2025-06", "--until", "2025-06"}},
		{"", []string{"socket", "--since", "1h"}},
		{"alpha", []string{`"Connection refused"`}},
		{"beta", []string{`socket "refused my"`}},
		{"", []string{`"refused socket"`}},
		{"gamma", []string{"连接"}},
		{"gamma", []string{"retryLimit"}},
	} {
		result := u.Run(append([]string{"search", "--json"}, c.args...)...)
		var found rpc.SearchResult
		if err := json.Unmarshal([]byte(result.Stdout), &found); err != nil {
			t.Fatalf("%q: %s", c.args, result)
		}
		var names []string
		for _, hit := range found.Hits {
			name, _, _ := strings.Cut(hit.Snippet, ":")
			names = append(names, name)
		}
		if slices.Sort(names); strings.Join(names, " ") != c.want {
			t.Errorf("%q finds %q, want %q", c.args, names, c.want)
		}
	}
	for _, args := range [][]string{{"--since", "soon"}, {"--agent", "nobody"}, {"--project", "nowhere"}, {"--since", "2025-06", "--until", "2025-03"}} {
		if result := u.Run(append([]string{"search", "socket"}, args...)...); result.Code == 0 || result.Stderr == "" {
			t.Errorf("%q: %s", args, result)
		}
	}
}
