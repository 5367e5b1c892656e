package clients

import (
	"syscall"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// A killed daemon can be back within the turn. A hung one is away for all of
// it, although it has a fact to recall and a save to ask for.
func TestPromptsGoThroughWithTheDaemonHung(t *testing.T) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.open(codex).send(problem, say(fact))
			u.must(u.Configure("save_interval = 1\n"))
			status, err := world.Call(u.World, rpc.IngestSync, rpc.Empty{})
			u.must(err)

			func() {
				u.must(syscall.Kill(status.PID, syscall.SIGSTOP))
				defer func() { u.must(syscall.Kill(status.PID, syscall.SIGCONT)) }()
				u.open(a).sendUntouched(question)
			}()
			u.checkRecord(question)
		})
	}
}
