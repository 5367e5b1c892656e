package turn

import (
	"context"
	"sync"

	"aforesaid/internal/agent"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/rules"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// rulesFor returns the person's rules if the session lacks them: at its start,
// or else with the first prompt after a compaction or after a start that we missed.
func (h *Handler) rulesFor(ctx context.Context, c *call) (text string, err error) {
	if !h.rules.due(c) {
		return "", nil
	}
	var count int
	err = h.DB.View(ctx, func(v store.View) error {
		project, err := registry.Of(v, c.Cwd, c.session)
		if err == nil {
			text, count, err = rules.Text(v, project)
		}
		return err
	})
	if err != nil || !h.rules.claim(c, text) || text == "" {
		return "", err
	}
	c.given.rules = count
	// The stub drops an answer that is too long for its agent.
	c.settings.AutoRecallBytes = min(c.settings.AutoRecallBytes, agent.Find(c.Agent).Hooks.MaxBytes-len(text)-1)
	return text, nil
}

// withRules puts the rules before the history, and outside its frame.
func withRules(rules, history string) string {
	if rules == "" || history == "" {
		return rules + history
	}
	return rules + "\n" + history
}

// rulesGiven remembers when each session last had its rules. After a restart they may be
// given once more, and a session that had missed them waits for its next compaction.
type rulesGiven struct {
	mu       sync.Mutex
	sessions map[string]rulesDelivery
}

type rulesDelivery struct {
	generation int64
	// start tells a start from a second hook for the same one.
	start string
	// missed is set if the agent was not listening.
	missed bool
}

func (g *rulesGiven) due(c *call) bool {
	if c.Name != rpc.EventPrompt {
		return c.Name == rpc.EventSessionStart
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.sessions[c.Agent+"/"+c.hook.Session].lackedBy(c)
}

func (d rulesDelivery) lackedBy(c *call) bool {
	return d.missed || agent.Find(c.Agent).Hooks.NoStartAfterCompaction && c.context.Generation != d.generation
}

// claim reports whether this call is the one to give text.
func (g *rulesGiven) claim(c *call, text string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	last := g.sessions[c.Agent+"/"+c.hook.Session]
	now := rulesDelivery{generation: c.context.Generation, missed: Expired(c.Event)}
	if c.Name == rpc.EventPrompt && !last.lackedBy(c) {
		return false
	}
	// Sessions with no id cannot be told apart, so each start is taken for a new one.
	if c.Name == rpc.EventSessionStart && c.SessionID != "" {
		if now.start = store.ID(c.Source, c.session.Updated.String(), text); now == last {
			return false
		}
	}
	g.set(c, now)
	return !now.missed
}

// noteMissed has the rules given with the next prompt, if the event is a start that nobody answered.
func (g *rulesGiven) noteMissed(c *call) {
	if c.spooled && c.Name == rpc.EventSessionStart && !c.SubAgent {
		g.miss(c)
	}
}

// miss has the rules given with the session's next prompt.
func (g *rulesGiven) miss(c *call) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.set(c, rulesDelivery{missed: true})
}

func (g *rulesGiven) set(c *call, d rulesDelivery) {
	const mostSessions = 1024
	if g.sessions == nil || len(g.sessions) > mostSessions {
		g.sessions = map[string]rulesDelivery{}
	}
	g.sessions[c.Agent+"/"+c.hook.Session] = d
}
