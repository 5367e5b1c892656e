package clients

import (
	"slices"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

const (
	problem  = "Why does the nightly Stripe payout reconciliation deadlock on the ledger_entries table?"
	fact     = "The payout reconciliation deadlocks because pgbouncer in transaction mode drops the advisory lock on ledger_entries. Connect it directly on port 6543."
	question = "The Stripe payout reconciliation hit a deadlock on ledger_entries again. What was the fix?"
	// remedy is the part of the fact that no prompt has.
	remedy = "port 6543"
)

func TestAFactFromCodexIsRecalledInOtherAgents(t *testing.T) {
	for _, a := range []agent{claude, gemini} {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.open(codex).send(problem, say(fact))
			u.doOtherWork()

			u.retry("the fact", func() bool {
				requests := u.open(a).send(question)
				if len(requests) != 1 || requests[0].count(ownoutput.SavePrefix) > 0 {
					t.Fatalf("%d requests, or a save request that was not due", len(requests))
				}
				recalled := requests[0].with(remedy)
				if len(recalled) > 0 && (recalled.count(remedy) != 1 || recalled.count(historyNotice) == 0) {
					t.Fatalf("want the fact once, marked as history; got %q", recalled)
				}
				return len(recalled) > 0
			})
			if got := u.open(a).send("Suggest a name for a goldfish.")[0].with(remedy); len(got) > 0 {
				t.Errorf("an unrelated prompt brought %q", got)
			}
			u.checkRecord(remedy)
			// That session's checkpoint has it too.
			hits := u.search(rpc.SearchParams{Query: "pgbouncer 6543"})
			if len(hits) == 0 || slices.ContainsFunc(hits, func(hit rpc.Hit) bool { return hit.Agent != codex.name }) {
				t.Errorf("want the fact only where it was said; got %+v", hits)
			}
		})
	}
}

// doOtherWork adds a later session, so that the fact has rivals and is not
// simply the latest memory.
func (u *user) doOtherWork() {
	u.t.Helper()
	work := [][2]string{
		{"Add a currency column to the invoice export.", "The export now ends with an ISO 4217 code."},
		{"Why is the login page slow?", "It loaded every avatar; they are lazy now."},
		{"Bump the linter and fix what it finds.", "Two unused parameters are gone."},
		{"Write a test for proration at month end.", "It covers February and leap years."},
		{"Rename the mailer package.", "It is now called notify."},
		{"Document the refund endpoint.", "The reference has its parameters and errors."},
	}
	later := u.Transcript(world.Codex, "other-work", u.Dir)
	later.Clock = time.Now()
	for _, exchange := range work {
		u.must(later.Append(later.Exchange(exchange[0], exchange[1])))
	}
	u.sessions = append(u.sessions, &session{agent: later.Agent(), prompts: len(work)})
}
