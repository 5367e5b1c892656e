package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const ratesRequest = "https://git.example.com/acme/ledger/pull/96"

// threeSessions stores work in March, April and June, whose prompts each start with a label.
func threeSessions(u *user) (rates, review, shop *world.Transcript) {
	rates, review = u.claude("rates"), u.claude("review")
	shop = u.Transcript(world.Codex, "shop", filepath.Join(u.UserHome, "shop"))
	rates.Branch = "fix/rates"
	review.Clock, shop.Clock = review.Clock.AddDate(0, 1, 0), shop.Clock.AddDate(0, 3, 0)
	u.must(rates.Append(
		rates.Prompt("a: round the interest rates half to even"), rates.Edit(filepath.Join(u.project(), "Accrual", "Zinsänderung.go"), "even"), rates.Reply("Rates round half to even."),
		rates.Prompt("b: commit this"), rates.Command("git commit -am x", "[fix/rates 6706f449] Round half to even"), rates.Reply("Committed."),
		rates.Prompt("c: cover leap years too, and open a request"), rates.Command("git commit -am x", "[fix/rates a11ce5d] Count leap days"),
		rates.Command("gh pr create --fill", ratesRequest), rates.Reply("Leap days now accrue interest, and the request is waiting for a review.")))
	u.must(review.Append(review.Prompt("d: which session opened PR 31, the PR that we chose to review?"),
		review.Command("cat accrual/README.md", "Interest accrues daily."), review.Reply("That PR was opened by an earlier session.")))
	u.must(shop.Append(shop.Exchange("e: cache the basket totals", "Cached."), shop.Exchange("f: expire the basket cache hourly", "It expires.")))
	u.sync()
	return rates, review, shop
}

func labelsOf[T any](items []T, title func(T) string) string {
	var labels []string
	for _, item := range items {
		labels = append(labels, title(item)[:1])
	}
	return strings.Join(labels, "")
}

func hitTitle(hit rpc.Hit) string       { return hit.Title }
func sessionTitle(s rpc.Session) string { return s.Title }

func TestSearchesAndSessionListsTakeTheSameFilters(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	threeSessions(u)
	april := time.Date(2025, 4, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		filter         rpc.Filter
		hits, sessions string
	}{
		{rpc.Filter{Project: "shop"}, "fe", "e"},
		{rpc.Filter{Agent: "claude"}, "dcba", "da"},
		{rpc.Filter{Branch: "fix/rates"}, "cba", "a"},
		{rpc.Filter{Branch: "fix"}, "", ""},
		{rpc.Filter{Branch: "*rate*"}, "cba", "a"},
		{rpc.Filter{File: "accrual/ZINSÄNDERUNG.GO"}, "a", "a"},
		{rpc.Filter{File: "ledger/accrual/readme.md"}, "d", "d"},
		{rpc.Filter{Commit: "670"}, "ba", "a"},
		{rpc.Filter{Commit: "A11CE5D" + strings.Repeat("0", 33)}, "c", "a"},
		{rpc.Filter{Commit: "706f449"}, "", ""},
		{rpc.Filter{PullRequest: "#96"}, "cba", "a"},
		{rpc.Filter{PullRequest: ratesRequest + "/files"}, "cba", "a"},
		{rpc.Filter{PullRequest: "9"}, "", ""},
		{rpc.Filter{Commit: "6706", File: "zinsänderung.go"}, "a", "a"},
		{rpc.Filter{Since: april}, "fed", "ed"},
		{rpc.Filter{Since: april, Until: april.AddDate(0, 1, 0)}, "d", "d"},
	} {
		hits := labelsOf(call(u, rpc.MemorySearch, rpc.SearchParams{}.With(c.filter)).Hits, hitTitle)
		sessions := labelsOf(call(u, rpc.SessionList, rpc.SessionListParams{}.With(c.filter)).Sessions, sessionTitle)
		if hits != c.hits || sessions != c.sessions {
			t.Errorf("%+v keeps the hits %q and sessions %q, want %q and %q", c.filter, hits, sessions, c.hits, c.sessions)
		}
	}
	id := u.sessions()[0].SessionID
	if got := call(u, rpc.SessionList, rpc.SessionListParams{IDStart: strings.ToUpper(id[:len(id)-1])}).Sessions; len(got) != 1 || got[0].SessionID != id {
		t.Errorf("the start of %s lists %+v", id, got)
	}
	whole := u.sessions()[0]
	brief := call(u, rpc.SessionList, rpc.SessionListParams{Brief: true, Query: whole.Title, IDStart: id}).Sessions
	if len(brief) != 1 || brief[0].Exchanges != whole.Exchanges || brief[0].Title+brief[0].ShortID+brief[0].Ending != "" {
		t.Errorf("in brief, %+v is listed as %+v", whole, brief)
	}
	for _, params := range []rpc.SessionListParams{{Commit: "HEAD~1"}, {PullRequest: "mine"}, {Sort: "best"}, {Since: april, Until: april.AddDate(0, 0, -1)}} {
		if _, err := world.Call(u.World, rpc.SessionList, params); err == nil {
			t.Errorf("%+v was accepted", params)
		}
	}
}

func TestSessionsAreSortedFilteredByTextAndDescribed(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	rates, _, _ := threeSessions(u)
	for params, want := range map[rpc.SessionListParams]string{
		{}: "eda", {Sort: "oldest"}: "ade", {Sort: "longest"}: "aed", {Query: "LEDG"}: "da", {Query: "leap fix/"}: "a", {Query: "leap basket"}: "",
	} {
		got := ""
		for params.Limit = 1; ; {
			page := call(u, rpc.SessionList, params)
			got += labelsOf(page.Sessions, sessionTitle)
			if params.Cursor = page.NextCursor; params.Cursor == "" {
				break
			}
		}
		if got != want {
			t.Errorf("%+v lists %q, want %q", params, got, want)
		}
	}
	if s := u.session(rates.ID); s.Branch != "fix/rates" || s.ShortID != rates.ID[:8] || !strings.HasPrefix(s.Ending, "Leap days now accrue") {
		t.Errorf("%+v", s)
	}
}

func TestAQueryFindsWhatMadeACommitOrAPullRequest(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	threeSessions(u)
	for query, want := range map[string]string{
		"6706f44": "b", "why 6706F449" + strings.Repeat("e", 32): "b", "which session opened PR 96": "c", "#96": "c", ratesRequest: "c", "which session opened PR 31": "d",
	} {
		hits := u.search(query)
		if labels := labelsOf(hits, hitTitle); !strings.HasPrefix(labels, want) || strings.Count(labels, want) != 1 || hits[0].Weak {
			t.Errorf("%q finds %+v, want %q first", query, hits, want)
		}
	}
	if hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "6706f44", Project: "shop"}).Hits; len(hits) > 0 {
		t.Errorf("another project's commit was found: %+v", hits)
	}
}

func TestHitsWithLittleOfTheQueryAreWeak(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	threeSessions(u)
	for params, want := range map[rpc.SearchParams]bool{
		{Query: "why we chose postgres"}: true, {Query: "basket sharding"}: true, {Query: "why did we decide to cache the basket"}: false,
		{Query: "basket tot", Typing: true}: false, {Query: "basket shard", Typing: true}: true,
		{Query: "which earlier session opened PR 3, the PR that we chose to review"}: true,
	} {
		if hits := call(u, rpc.MemorySearch, params).Hits; len(hits) == 0 || hits[0].Weak != want {
			t.Errorf("%q finds %+v, want weak to be %v", params.Query, hits, want)
		}
	}
}

func TestASnippetSpendsNoRoomOnDrawnLines(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr, line := u.claude("banner"), strings.Repeat("━", 60)
	u.must(tr.Append(tr.Exchange("Plan it", line+"\n PHASE PLANNED\n"+line+"\n|----------|\n<<<<<<< 100000000 rows")))
	u.sync()
	for query, want := range map[string]string{
		"phase planned":   "━━━ PHASE PLANNED ━━━ |---| <<<<<<< 100000000 rows",
		`"phase planned"`: "━━━ PHASE PLANNED ━━━ |---|",
		"----------":      "|----------|",
	} {
		if hits := u.search(query); len(hits) != 1 || !strings.Contains(hits[0].Snippet, want) {
			t.Errorf("%s finds %+v", query, hits)
		}
	}
}

func TestAMemoryNamesItsSessionAndNeighbours(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	rates, _, _ := threeSessions(u)
	hit := u.search("6706f449")[0]
	if hit.SessionShortID != rates.ID[:8] || !strings.HasPrefix(hit.SessionTitle, "a: round") {
		t.Errorf("%+v", hit)
	}
	all := call(u, rpc.SessionTimeline, rpc.TimelineParams{SessionID: hit.SessionShortID + "*", Brief: true}).Memories
	ids := []string{"", all[0].ID, all[1].ID, all[2].ID, ""}
	for i, m := range all {
		if got := call(u, rpc.MemoryGet, rpc.GetParams{ID: m.ID}); got.Previous != ids[i] || got.Next != ids[i+2] {
			t.Errorf("exchange %d is between %q and %q, want those of %q", i, got.Previous, got.Next, ids)
		}
		if slices.ContainsFunc(m.Parts, func(p rpc.Part) bool { return p.Role == "tool" && p.Text != "" }) {
			t.Errorf("a brief page has output: %+v", m.Parts)
		}
	}
}

func TestAShortIDTellsSessionsThatStartAlikeApart(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for i := range 2 {
		tr := u.claude(fmt.Sprint("twin", i))
		tr.ID = fmt.Sprintf("0199aaaa-bb%d0-7000-8000-000000000000", i)
		tr.Path = filepath.Join(filepath.Dir(tr.Path), tr.ID+".jsonl")
		u.must(tr.Append(tr.Exchange(marker(i), "Done.")))
	}
	u.sync()
	for _, s := range u.sessions() {
		if got := call(u, rpc.SessionTimeline, rpc.TimelineParams{SessionID: s.ShortID}).Session; s.ShortID != s.SessionID[:12] || got.SessionID != s.SessionID {
			t.Errorf("%s, short for %s, opens %s", s.ShortID, s.SessionID, got.SessionID)
		}
	}
	if _, err := world.Call(u.World, rpc.SessionTimeline, rpc.TimelineParams{SessionID: "0199aaaa"}); err == nil || !strings.Contains(err.Error(), "0199aaaa-bb10") {
		t.Errorf("a shared start: %v", err)
	}
}
