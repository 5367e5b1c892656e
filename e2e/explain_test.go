package e2e

import (
	"testing"

	"aforesaid/internal/recall/odds"
	"aforesaid/rpc"
)

func TestAStoredPromptIsExplainedAsForANewSession(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const prompt = "Why did we choose the quokka broker for the invoice queue?"
	u.workedOn("main", 1, "Which broker should the invoice queue use?", "We chose the quokka broker for the invoice queue because of its retries.")
	u.workedOn("main", 2, prompt, "The quokka broker retries.")
	asking := call(u, rpc.SessionList, rpc.SessionListParams{}).Sessions[0].SessionID
	own := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "quokka", SessionID: asking}).Hits
	if len(own) != 1 || own[0].Title != prompt {
		t.Fatalf("a search of the asking session found %+v", own)
	}

	got := call(u, rpc.RecallExplain, rpc.ExplainParams{Prompt: prompt, Cwd: u.project(), SessionID: asking})
	if len(got.Candidates) != 1 || got.Candidates[0].ID == own[0].ID {
		t.Fatalf("want only the earlier exchange, got %+v", got.Candidates)
	}
	for _, signal := range got.Candidates[0].Signals {
		if signal.Name == string(odds.Seen) && signal.Value < 0 {
			t.Errorf("the prompt's own words count against its answer: %s", signals(got))
		}
	}
}
