package turn

import (
	"context"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/ownoutput"
)

// answerPrompt returns all that a prompt is given, within one budget. It calls beforeWriting if it needs the writer.
func (h *Handler) answerPrompt(ctx context.Context, c *call, beforeWriting func()) (Answer, error) {
	const leastForRecall = 500
	budget := c.settings.AutoRecallBytes
	state, err := h.restoreWithPrompt(ctx, c, max(budget*2/3, budget-2*leastForRecall), beforeWriting)
	budget -= len(state)
	if err != nil || budget < leastForRecall || !c.settings.AutoRecall || c.settings.AutoRecallK == 0 {
		return Answer{Context: state}, err
	}
	answer, err := h.recall(ctx, c, budget)
	answer.Context = state + answer.Context
	return answer, err
}

// restoreWithPrompt is restore for the agents that have no better moment.
func (h *Handler) restoreWithPrompt(ctx context.Context, c *call, maxBytes int, beforeWriting func()) (frame string, err error) {
	if !agent.Find(c.Agent).Hooks.NoStartAfterCompaction || c.context.Generation == 0 || ownoutput.IsSaveRequest(c.Prompt) {
		return "", nil
	}
	last, err := store.Read(ctx, h.DB, func(v store.View) (int64, error) { return v.LastExchange(c.session.Num) })
	if err != nil || last > c.context.From {
		return "", err
	}
	beforeWriting()
	return h.restore(ctx, c, maxBytes)
}

func (h *Handler) recall(ctx context.Context, c *call, maxBytes int) (answer Answer, err error) {
	use := c.use()
	decision, err := h.Reader.Decide(ctx, recall.Prompt{
		Text: c.Prompt, Agent: c.Agent, Dir: c.Cwd, Session: c.session, Context: c.context, Settings: c.settings, Deadline: c.Deadline,
	})
	answer.Mode = decision.Mode
	if err != nil || decision.Outcome == recall.NotAPrompt {
		return answer, err
	}
	use.Project = decision.Project
	use.Mode = string(decision.Mode)
	err = h.Ledger.Record(ctx, use, func(use *store.Use, had store.Had) {
		decision.Without(had.IDs)
		frame := decision.Frame(maxBytes, had.Told)
		use.Latency = time.Since(use.Time)
		if Expired(c.Event) || ctx.Err() != nil {
			use.Outcome = store.UseLate
			return
		}
		answer.Context = frame
		use.Outcome = decision.Outcome
		use.Bytes = len(frame)
		use.Told = excerpt.Tell(frame)
		for _, chosen := range decision.Chosen {
			use.Given = append(use.Given, store.Given{ID: chosen.ID, Confidence: chosen.Chance, Reason: chosen.Why()})
		}
	})
	for _, chosen := range decision.Chosen {
		c.given.recalled = append(c.given.recalled, chosen.Memory)
	}
	return answer, err
}
