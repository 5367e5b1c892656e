package recall

import (
	"testing"

	"aforesaid/internal/store"
)

func TestOnlyTheTellingPartsOfAnAddressCount(t *testing.T) {
	for text, want := range map[string]string{
		"see https://example.com/team/app/issues/4711 now": "see 4711 now",
		"https://example.com/guide/caching":                "caching",
		"sed 's#.*#https://&/#'":                           "sed 's#.*#'",
	} {
		if got := withShortAddresses(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestADestructiveRemedyIsNotQuoted(t *testing.T) {
	run := func(command, outcome string) store.Entry {
		return store.Entry{Action: store.ActionRun, Input: command, Outcome: outcome}
	}
	got := remedies(run("make", store.OutcomeFailed), []store.Entry{
		run("cd build && rm -rf *", store.OutcomeOK), run("cd build && cmake ..", store.OutcomeOK), run("make", store.OutcomeOK),
	})
	if len(got) != 1 || got[0] != "cd build && cmake .." {
		t.Errorf("quoted %q", got)
	}
}
