package e2e

import (
	"strings"
	"testing"

	"aforesaid/rpc"
)

func TestAForgetPreviewShowsTheWordsAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	filler := strings.Repeat("Nothing of note. ", 60)
	u.must(tr.Append(tr.Prompt(filler), tr.Command("cat log", filler+"the Falcon flew"), tr.Reply(filler), tr.Exchange(filler+"and two falcons", filler)))
	u.event(tr, rpc.EventSessionEnd, nil)
	u.sync()
	preview := call(u, rpc.MemoryForget, rpc.ForgetParams{Query: "falcon"})
	for _, hit := range preview.Sample[:2] {
		if len(hit.Highlights) == 0 || !strings.Contains(strings.ToLower(hit.Snippet), "falcon") {
			t.Errorf("the sample has %+v", hit)
		}
	}
	first := preview.IDs[:1]
	u.wantIn(u.run(0, "forget", "--yes", first[0]), "what repeats or quotes the rest: 1 checkpoint")
	u.wantIn(u.run(1, "forget", "--yes", first[0]), "forgotten already")
	if erased := call(u, rpc.MemoryForget, rpc.ForgetParams{IDs: preview.IDs, Confirm: true}); len(erased.IDs) != 1 {
		t.Errorf("the rest were %+v", erased)
	}
	u.wantNowhere("falcon")
}
