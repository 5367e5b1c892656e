package recall

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAPasteIsToldFromTheQuestion(t *testing.T) {
	q := parseQuery("The importer died. Have we seen this?\n\nTraceback (most recent call last):\n  File \"load.py\", line 31, in fetch\nTimeoutError: quokka 10.0.0.7 gave up after 30s")
	if want := "The importer died. Have we seen this?"; q.prose != want {
		t.Errorf("prose is %q", q.prose)
	}
	if at, ok := q.position["quokka"]; !ok || q.terms[at].Weight != pasteWeight {
		t.Errorf("a pasted term is missing or at full weight: %v", q.terms)
	}
	if _, ok := q.position["30s"]; ok {
		t.Error("a duration, which differs each time, is part of the error")
	}
	if !slices.ContainsFunc(q.parts, func(p part) bool { return p.isError && strings.HasPrefix(p.text, "TimeoutError") }) {
		t.Errorf("the error is not a part: %+v", q.parts)
	}
}

func TestAHugePromptKeepsItsEnds(t *testing.T) {
	q := parseQuery("wombat\n" + strings.Repeat("INFO 連接 served\n", 100_000) + "And what about the quokka?")
	for _, term := range []string{"wombat", "quokka"} {
		if _, ok := q.position[term]; !ok {
			t.Errorf("no %q in %v", term, q.terms)
		}
	}
}

func TestChores(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "run the tests": true, "run pytest": true, "could you start the dev server?": true, "继续": true,
		"why pytest?": false, "run the reconciler": false, "连接池怎么修的": false,
	} {
		if got := parseQuery(text).isChore(); got != want {
			t.Errorf("%q is a chore: %v", text, got)
		}
	}
}

func TestTypedText(t *testing.T) {
	for prompt, want := range map[string]string{
		"/review the reconciler":                   "the reconciler",
		"/etc/hosts is wrong":                      "/etc/hosts is wrong",
		"<ide_selection>x</ide_selection> why so?": "why so?",
		"<task-notification>x</task-notification>": "",
	} {
		if got, _ := typedText(prompt); got != want {
			t.Errorf("%q gives %q", prompt, got)
		}
	}
}

func TestQuotedPhrases(t *testing.T) {
	for text, want := range map[string][]string{
		`"a b" socket “c d”`:                 {"a b", "c d"},
		`a lone " quote`:                     nil,
		`" "`:                                nil,
		`why does the server say "no" to us`: nil,
	} {
		if got := quotedPhrases(text); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestNamedPeriods(t *testing.T) {
	now := time.Date(2026, 6, 20, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ text, inside, outside string }{
		{"on 2026-03-14", "2026-03-14", "2026-03-01"},
		{"in March", "2025-03-30", "2026-05-01"},
		{"March 3rd, 2024", "2024-03-03", "2026-03-03"},
		{"the 3rd of May", "2026-05-03", "2026-05-20"},
		{"yesterday", "2026-06-19", "2026-06-10"},
		{"two weeks ago", "2026-06-06", "2026-06-19"},
		{"we may march on", "", "2026-05-10"},
		{"version 2026-99", "", "2034-03-10"},
		{"in 2024", "2024-08-01", "2025-08-01"},
	} {
		covers := func(date string) bool {
			at, _ := time.Parse(time.DateOnly, date)
			return slices.ContainsFunc(namedPeriods(c.text, now), func(p period) bool { return p.from <= at.Unix() && at.Unix() <= p.to })
		}
		if c.inside != "" && !covers(c.inside) || covers(c.outside) {
			t.Errorf("%q should cover %q and not %q", c.text, c.inside, c.outside)
		}
	}
}

func TestAFailureIsQuotedByItsMessage(t *testing.T) {
	const output = "panic: send on closed channel\n\ngoroutine 212 [running]:\nmain.(*Hub).broadcast(0xc0001)\n"
	if got := repeatedError(output, map[string]float64{"panic": 1, "send": 3, "close": 2, "channel": 5, "hub": 5}); got != "panic: send on closed channel" {
		t.Errorf("quoted %q", got)
	}
	if got := repeatedError(output, map[string]float64{"goroutin": 3, "hub": 5, "broadcast": 5}); got != "" {
		t.Errorf("a failure that shares only its frames is quoted: %q", got)
	}
}
