package faults

import (
	"os"
	"slices"
	"testing"

	"aforesaid/internal/testenv/world"
)

func TestTwentyDaemonsAfterACrashAndThenADeletedSocket(t *testing.T) {
	t.Parallel()
	v := newVictim(t)
	tr := v.history("ledger", 1, 40)[0]
	v.must(v.Start())
	v.must(v.Kill())
	var rivals []*world.Process
	for range 20 {
		rival := v.Spawn("serve", "--managed")
		t.Cleanup(func() { _ = rival.Signal(os.Kill) })
		rivals = append(rivals, rival)
	}
	v.eventually("all but one have given way", func() bool {
		rivals = slices.DeleteFunc(rivals, func(rival *world.Process) bool {
			return rival.Exited() && rival.Wait().Code == 0 // or a manager would restart it
		})
		return len(rivals) == 1 && v.status().PID != 0
	})
	pid := v.sync().PID
	for _, path := range []string{v.path("run", "rpc.sock"), v.path("run")} {
		v.must(os.RemoveAll(path))
		v.talk(tr, 5)
		v.eventually("the same daemon answers again", func() bool { return v.status().PID == pid })
	}
	v.wantAsClean()
}
