package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drain(t *testing.T, d Dir) (read []string) {
	t.Helper()
	must(t, d.Drain(func(data []byte) error { read = append(read, string(data)); return nil }))
	return read
}

func TestFailuresStayAndHoldUpNothing(t *testing.T) {
	d, now, busy := Dir(filepath.Join(t.TempDir(), "spool")), time.Now(), errors.New("busy")
	for i, text := range []string{"last", "good", "torn", "first"} {
		must(t, d.Put(text, now.Add(-time.Duration(i)*time.Second), []byte(text)))
	}
	err := d.Drain(func(data []byte) error {
		return map[string]error{"first": busy, "torn": ErrUnusable, "last": busy}[string(data)]
	})
	if got := drain(t, d); !errors.Is(err, busy) || !slices.Equal(got, []string{"first", "last"}) || d.Tally(Dropped).Count != 1 || d.Depth() != 0 {
		t.Errorf("%v; then %v, %+v", err, got, d.Tally(Dropped))
	}
}

func TestBoundsDropTheOldestAndSpareNewerVersions(t *testing.T) {
	now := time.Now()
	for name, old := range map[string]struct {
		count, size int
		age         time.Duration
	}{"count": {maxMessages, 1, time.Hour}, "size": {2, maxBytes / 2, time.Hour}, "one too large": {1, maxBytes + 1, -time.Hour}} {
		d := Dir(t.TempDir())
		newer := d.path("0000000000000000001-1-a.v2")
		must(t, os.WriteFile(newer, nil, 0o600))
		file := func(i int) string {
			return d.path(fmt.Sprintf("%019d-%d-x%s", now.Add(-old.age).UnixNano()+int64(i), old.size, suffix))
		}
		for i := range old.count {
			must(t, os.WriteFile(file(i), nil, 0o600))
		}
		must(t, errors.Join(d.Put("new", now, []byte("new")), d.Trim()))
		_, oldestErr := os.Stat(file(0))
		got := drain(t, d)
		if _, err := os.Stat(newer); err != nil || oldestErr == nil || len(got) != old.count || got[len(got)-1] != "new" || d.Tally(Dropped).Count != 1 {
			t.Errorf("%s: read %d, %+v, newer file: %v", name, len(got), d.Tally(Dropped), err)
		}
	}
}

func TestAgeDropsOnlyWhatFails(t *testing.T) {
	d := Dir(t.TempDir())
	for _, at := range []time.Time{time.Unix(1, 0), time.Now().AddDate(50, 0, 0)} {
		must(t, errors.Join(d.Put("a", at, []byte("good")), d.Put("b", at, []byte("bad"))))
	}
	good := 0
	must(t, d.Drain(func(data []byte) error {
		if string(data) == "bad" {
			return errors.New("busy")
		}
		good++
		return nil
	}))
	if good != 2 || d.Depth() != 0 || d.Tally(Dropped).Count != 2 {
		t.Errorf("read %d, left %d, %+v", good, d.Depth(), d.Tally(Dropped))
	}
}

func TestRivalWritersLoseNothing(t *testing.T) {
	d, now := Dir(filepath.Join(t.TempDir(), "spool")), time.Now()
	var writers sync.WaitGroup
	for i := range 50 {
		writers.Go(func() {
			if err := d.Put(fmt.Sprint(i), now, []byte("x")); err != nil {
				t.Error(err)
			}
			d.Count("busy", "why")
		})
	}
	writers.Wait()
	if tally := d.Tally("busy"); len(drain(t, d)) != 50 || tally.Count != 50 || tally.Reason != "why" {
		t.Errorf("%+v", tally)
	}
}
