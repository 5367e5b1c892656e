package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestShowReadsASession(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	rates, _, _ := threeSessions(u)
	const more = 60 // than a page holds
	u.must(rates.Append(exchanges(rates, 1, more), rates.Exchange("<img src=x> \x1b[2Jthe last request", "Done.")))
	u.sync()
	id := rates.ID[:8]

	folded := u.run(0, "show", id)
	u.wantIn(folded, "Session  "+rates.ID, "Commit   6706f449 Round half to even", "You\n  b: commit this",
		"▸ 1 tool call (Edit); changed Zinsänderung.go\n", "▸ 2 tool calls (Bash)\n", marker(more), "the last request")
	u.wantNotIn(folded, "gh pr create", "\x1b")
	u.wantIn(u.run(0, "show", id, "--unfold"), "gh pr create --fill\n  │ "+ratesRequest)
	markdown := u.run(0, "show", id, "--markdown")
	u.wantIn(markdown, "# a\\: round the interest", "\n## b\\: commit this", "<summary>2 tool calls</summary>")
	u.wantNotIn(markdown, " <img", "\n<img", "\x1b")
	var whole rpc.TimelineResult
	u.must(json.Unmarshal([]byte(u.Run("show", id, "--json").Stdout), &whole))
	if len(whole.Memories) != more+4 || whole.NextCursor != "" {
		t.Fatalf("--json has %d memories and the cursor %q", len(whole.Memories), whole.NextCursor)
	}

	first, second, third := whole.Memories[0].ID, whole.Memories[1].ID, whole.Memories[2].ID
	u.wantIn(u.run(0, "show", second), "Previous "+first, "Next     "+third, "git commit -am x")
	u.wantNotIn(u.run(0, "show", second, "--fold"), "git commit -am x")
	u.wantIn(u.run(1, "show", "ffffffff"), "nor has a session")
}

func TestShowTellsApartTwoAgentsSessionsWithOneID(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	first, second := u.claude("first"), u.Transcript(world.Codex, "first", filepath.Join(u.UserHome, "two  spaces"))
	second.ID = first.ID
	u.must(first.Append(first.Exchange(marker(1), "Done.")))
	u.must(second.Append(second.Exchange(marker(2), "Done.")))
	u.sync()
	u.wantIn(u.run(1, "show", first.ID), "or the agent too")
	u.wantIn(u.run(0, "show", first.ID, "--agent", "claude"), marker(1))
	u.wantIn(u.run(0, "show", first.ID, "--agent", "codex"), marker(2), "two  spaces'")
}

func TestTheCommandLineTakesTheFilters(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	rates, review, shop := threeSessions(u)
	for _, flags := range [][]string{{"--branch", "fix/rates"}, {"--commit", "670"}, {"--pr", "96"}, {"--file", "zinsänderung.go"}, {"--until", "2025-03"}} {
		for _, command := range []string{"search", "sessions"} {
			out := u.run(0, append([]string{command}, flags...)...)
			u.wantIn(out, rates.ID[:8])
			u.wantNotIn(out, review.ID[:8], shop.ID[:8])
		}
	}
	u.wantIn(u.run(0, "sessions", "--match", "nowhere"), "No sessions match")
	u.wantIn(u.run(0, "sessions", "--sort", "longest", "-k", "1"), rates.ID)
	u.wantIn(u.run(0, "sessions", "--since", "2025-03", "--project", "ledger"), rates.Clock.Local().Format("Monday 2 January 2006\n  ")+rates.ID[:8]+"  a: round",
		"committed 6706f449, a11ce5d; opened PR #96", "Ended: Leap days now accrue", "2 sessions in 1 project, with 2 commits and 1 pull request.")
	u.wantIn(u.run(0, "search", "why we chose postgres"), "Nothing matches well", "weak · claude", "session "+review.ID[:8]+": d: which")
	u.wantNotIn(u.run(0, "search", "basket"), "weak", "Nothing matches")

	u.wantIn(u.run(0, "handoff", "--project", "shop"), "basket")
	u.run(0, "handoff", "--project", "shop", "Next: the checkout")
	u.wantIn(u.run(0, "handoff", "--project", shop.Cwd), "Next: the checkout")
	u.wantIn(u.run(1, "handoff", "--project", "nowhere"), "project list")
	u.wantIn(u.run(1, "sessions", "--project", "ledg"), `one is called "ledger"`)
}

func TestMCPFiltersAndReadsSessions(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	rates, review, shop := threeSessions(u)
	c := u.mcp(u.mcpProject("ledger"), "")
	for _, filter := range []object{{"branch": "fix/rates"}, {"commit": "670"}, {"commit": 670}, {"pr": 96}, {"until": "2025-03"}, {"project": "ledger", "agent": "claude", "until": "2025-03"}} {
		u.wantNotIn(c.gives("recall", filter, "session "+rates.ID[:8]), review.ID[:8], shop.ID[:8])
	}
	u.wantNotIn(c.gives("recall", object{"kind": "session", "since": "2025-04"}, "["+shop.ID[:8]+"] session of", "Ended: That PR"), rates.ID[:8])
	c.gives("recall", object{"query": "why we chose postgres"}, "weak match", "may not be in memory")
	c.gives("recall", object{"kind": "session", "query": "hourly"}, "session "+shop.ID[:8])
	c.gives("recall", object{"project": "~/shop"}, "session "+shop.ID[:8])
	c.refuses("recall", object{"since": "soon"}, "7d")
	u.wantNotIn(c.gives("get", object{"id": rates.ID[:8]}, "Commit: a11ce5d Count leap days", "User: b: commit this", "Agent: Leap days", "2 tool calls"), "gh pr create")

	long := u.claude("long")
	lines := []string{long.Prompt("Find the numbat regression.")}
	for i := range 150 {
		lines = append(lines, long.Reply(strings.Repeat("Trying the next. ", 1+i%2*50)), long.Command(fmt.Sprint("make step", i), strings.Repeat("compiling a unit\n", 100)))
	}
	u.must(long.Append(append(lines, long.Reply("It came with the new allocator."), long.Reply("The background job has ended."))...))
	for i := range 20 {
		u.must(long.Append(long.Exchange(marker(i), strings.Repeat("A long answer. ", 400))))
	}
	u.sync()
	id := firstCited(c.gives("recall", object{"query": "numbat regression"}))
	page := c.gives("get", object{"id": id}, "regression.\n  Agent: It came with the new allocator.", "150 tool calls", "make step149", "Next: ", "full true")
	u.wantNotIn(page, "Page 1 of")
	c.gives("get", object{"id": id, "full": true}, "make step0", "Output: compiling", "Page 1 of")
	c.gives("get", object{"id": long.ID}, "Page 1 of 3", "[…]")
}

func TestAnExportAndItsImportCountAlike(t *testing.T) {
	t.Parallel()
	u, other := withDaemon(t), withDaemon(t)
	threeSessions(u)
	u.run(0, "remember", "The ledger runs on Postgres.")
	u.run(0, "ingest", u.write("guide.md", strings.Repeat("A paragraph of the guide.\n\n", 200)))
	file := filepath.Join(u.UserHome, "all.jsonl")
	u.wantIn(u.run(0, "export", file), "Exported 9 memories")
	other.wantIn(other.run(0, "import", file), "Imported 9 memories")
}
