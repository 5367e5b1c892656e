package worker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestBulkWorkGivesWayForAMomentAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantWait := func(want time.Duration) {
			t.Helper()
			start := time.Now()
			GiveWay()
			if got := time.Since(start); got != want {
				t.Errorf("it waited %v, want %v", got, want)
			}
		}
		wantWait(0)
		time.AfterFunc(7*time.Millisecond, Urgently())
		wantWait(7*time.Millisecond + forReply)
		wantWait(0)

		late := Urgently()
		wantWait(longestUrgency)
		late()
		wantWait(0)
	})
}
