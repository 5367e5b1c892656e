package clients

import (
	"os"
	"path/filepath"
	"testing"
)

const tallyScript = "#!/bin/sh\n[ \"$1\" != --json ] || { echo \"error: unknown option '--json'\" >&2; exit 2; }\necho 42\n"

func TestAFixFromAnotherAgentArrivesAfterAFailedCommand(t *testing.T) {
	const wrong, right, fix = "./tally --json sum", "./tally --format=json sum", "This worked instead"
	for i, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.must(os.WriteFile(filepath.Join(u.Dir, "tally"), []byte(tallyScript), 0o700))
			other := agents[(i+1)%len(agents)]
			u.open(other).send("Add up the invoices.", other.shell(wrong), other.shell(right))
			u.retry("the fix", func() bool {
				requests := u.open(a).send("Print a total.", a.shell("./tally sum"), a.shell(wrong), a.shell(wrong))
				if len(requests) != 4 || requests[1].count(fix) > 0 || requests[3].count(fix) > 1 {
					t.Fatalf("%d requests, or a fix before a failure, or twice: %q", len(requests), requests[len(requests)-1].with(fix))
				}
				told := requests[2].with(fix)
				return told.count(right) > 0 && told.count(historyNotice) > 0
			})
			u.checkRecord(right)
			if paths := u.dataContaining(fix); len(paths) > 0 {
				t.Errorf("the fix was stored in %q", paths)
			}
		})
	}
}

func TestCodexIsToldNoFixAfterASuccessThatPrintsAnError(t *testing.T) {
	const wrong, right, fix = "./tally --json sum", "./tally --format=json sum", "This worked instead"
	u := newUser(t)
	u.must(os.WriteFile(filepath.Join(u.Dir, "tally"), []byte(tallyScript), 0o700))
	u.open(claude).send("Add up the invoices.", claude.shell(wrong), claude.shell(right))
	// Codex writes the exit status while it starts the hook, so on a busy machine that may come late.
	u.retry("the fix, after the failure alone,", func() bool {
		requests := u.open(codex).send("Print a total.", codex.shell(wrong+" || true"), codex.shell(wrong))
		return len(requests) == 3 && requests[1].count(fix) == 0 && requests[2].count(fix) == 1
	})
}
