package download

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func refusal(status int, name, value string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(name, value)
		w.WriteHeader(status)
	}
}

func TestALongWaitHoldsForEveryDownload(t *testing.T) {
	for name, refuse := range map[string]http.HandlerFunc{
		"the hub's":  refusal(429, "RateLimit", `"resolvers";r=0;t=240`),
		"in seconds": refusal(429, "Retry-After", "240"),
		"as a date":  refusal(503, "Retry-After", time.Now().Add(30*time.Minute).UTC().Format(http.TimeFormat)),
	} {
		m := newFakeServer(t, refuse, whole)
		for range 3 {
			if err := repo.fetch(t.Context(), t.TempDir(), nil, m.server); err == nil || !strings.Contains(err.Error(), "no request until") {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if len(m.asked()) != 1 {
			t.Errorf("%s: %d requests", name, len(m.asked()))
		}
		notBefore.Store(m.endpoint, time.Now())
		if err := repo.fetch(t.Context(), t.TempDir(), nil, m.server); err != nil {
			t.Errorf("%s, once the wait is over: %v", name, err)
		}
	}
}

func TestAShortWaitIsWaitedOut(t *testing.T) {
	start := time.Now()
	m := newFakeServer(t, refusal(429, "Retry-After", "0.2"), whole)
	if err := repo.fetch(t.Context(), t.TempDir(), nil, m.server); err != nil || len(m.asked()) != 2 || time.Since(start) < 200*time.Millisecond {
		t.Errorf("%d requests in %v: %v", len(m.asked()), time.Since(start), err)
	}
}

func TestOnlyASpentLimitAsksForAWait(t *testing.T) {
	for limit, want := range map[string]string{
		`"api";r=12;t=90, "resolvers";r=0;t=30`: "30s true",
		`"a"; r=0; t=5, "b";r=0;t=50`:           "50s true",
		`"resolvers";r=0;t=99999999999999`:      "1h0m0s true",
		`"resolvers";r=10;t=30`:                 "0s false",
		`"resolvers";r=0;t=soon`:                "0s false",
	} {
		if got := fmt.Sprint(RetryAfter(http.Header{"Ratelimit": {limit}})); got != want {
			t.Errorf("%s: got %s", limit, got)
		}
	}
}
