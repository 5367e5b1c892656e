package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/config"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/odds"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/store/ledger"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Usage serves the methods that say what prompts were given, and why.
type Usage struct {
	DB       *store.DB
	Policy   *policy.Policy
	Ledger   *ledger.Ledger
	Reader   *recall.Reader
	Settings func() config.Settings
}

// Register adds the methods to server.
func (a Usage) Register(server *rpc.Server) {
	rpc.RecallUsage.Handle(server, a.usage)
	rpc.RecallLog.Handle(server, a.recallLog)
	rpc.RecallExplain.Handle(server, a.explain)
}

// tokens is the usual estimate for English and code.
func tokens(bytes int) int { return (bytes + 3) / 4 }

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (a Usage) usage(ctx context.Context, p rpc.UsageParams) (rpc.UsageResult, error) {
	result := rpc.UsageResult{Since: p.Since, Outcomes: map[string]int{}}
	err := a.Ledger.View(ctx, func(v store.View) error {
		totals, err := v.UseTotals(p.Since)
		if err != nil {
			return err
		}
		for _, total := range totals {
			if total.Outcome == store.UseHandoff {
				result.Handoffs, result.HandoffTokens = total.Memories, tokens(total.Bytes)
				continue
			}
			result.Outcomes[total.Outcome] = total.Uses
			if total.Outcome != store.UseFix {
				result.Prompts += total.Uses
			}
			result.Memories += total.Memories
			result.TokensInjected += tokens(total.Bytes)
			result.TokensDrawnFrom += tokens(total.SourceBytes)
		}
		result.Recalls = result.Outcomes[recall.Recalled]
		result.Silences = result.Prompts - result.Recalls
		latencies, err := v.Latencies(p.Since)
		if last := len(latencies) - 1; last >= 0 {
			at := func(percent int) float64 { return milliseconds(latencies[(last*percent+99)/100]) }
			result.Latency = rpc.Latency{P50: at(50), P99: at(99), Max: at(100)}
		}
		return err
	})
	return result, err
}

func (a Usage) recallLog(ctx context.Context, p rpc.RecallLogParams) (rpc.RecallLogResult, error) {
	result := rpc.RecallLogResult{Prompts: []rpc.Served{}}
	size, err := pageSize(p.Limit, defaultHits)
	from, badCursor := parseCursor(p.Cursor, "log")
	if err != nil || badCursor != nil {
		return result, errors.Join(err, badCursor)
	}
	err = a.Ledger.View(ctx, func(v store.View) error {
		uses, err := v.Uses(store.UseFilter{Session: p.SessionID, GivenOnly: p.GivenOnly, Before: from.Num, Limit: size + 1})
		uses, result.NextCursor = cutPage(uses, size, "log", store.Use.PageKey)
		for _, use := range uses {
			served, err := wireUse(v, use)
			if err != nil {
				return err
			}
			result.Prompts = append(result.Prompts, served)
		}
		return err
	})
	return result, err
}

// wireUse shows each memory as it is now, since the ledger holds no text.
func wireUse(v store.View, use store.Use) (rpc.Served, error) {
	served := rpc.Served{
		Time: use.Time, Agent: use.Agent, SessionID: use.Session, Project: use.ProjectName, ProjectID: use.ProjectID, Outcome: use.Outcome,
		Tokens: tokens(use.Bytes), Milliseconds: milliseconds(use.Latency), Given: []rpc.Given{},
	}
	served.Mode, served.Fallback = wireMode(vectors.Mode(use.Mode))
	exchange, err := exchangeOf(v, use)
	if err != nil {
		return served, err
	}
	if exchange.Num != 0 {
		served.Exchange = new(wireOpening(exchange))
	}
	for _, given := range use.Given {
		m, err := v.MemoryByID(given.ID)
		if err != nil {
			return served, err
		}
		m.ID = given.ID // it may have been forgotten
		served.Given = append(served.Given, rpc.Given{Hit: wireOpening(m), Confidence: given.Confidence, Reason: given.Reason, Shared: recall.SharedWords(exchange, m)})
	}
	return served, nil
}

// exchangeOf goes by the time, since a hook is not told the id of its message.
func exchangeOf(v store.View, use store.Use) (store.Memory, error) {
	if use.Outcome == store.UseHandoff || use.Outcome == store.UseFix {
		return store.Memory{}, nil
	}
	num, err := v.ExchangeNear(use.Session, use.Time, 10*time.Second)
	if err != nil {
		return store.Memory{}, err
	}
	return v.Memory(num, store.WithoutOutput)
}

// explain decides as for a new session's prompt, and records nothing.
func (a Usage) explain(ctx context.Context, p rpc.ExplainParams) (rpc.ExplainResult, error) {
	if strings.TrimSpace(p.Prompt) == "" {
		return rpc.ExplainResult{}, invalid("prompt is empty; give the text to explain")
	}
	if err := checkScope(p.Scope); err != nil {
		return rpc.ExplainResult{}, err
	}
	settings := a.Settings()
	settings.AutoRecallScope = cmp.Or(p.Scope, settings.AutoRecallScope)
	settings.AutoRecallK = max(settings.AutoRecallK, 1)
	session, err := sessionByID(ctx, a.DB, p.SessionID)
	if err != nil {
		return rpc.ExplainResult{}, err
	}
	// A new session in the same place. The stored one has the prompt's words in view, which would count against every candidate.
	fresh := store.Session{Dir: session.Dir, Project: session.Project}
	prompt := recall.Prompt{Text: p.Prompt, Agent: session.Agent, Dir: p.Cwd, Session: fresh, Without: session.Num, Settings: settings, Unhurried: true}
	decision, err := a.Reader.Decide(ctx, prompt)
	if err != nil {
		return rpc.ExplainResult{}, err
	}
	result := rpc.ExplainResult{
		Outcome: decision.Outcome, Needed: decision.Needed, Context: decision.Frame(settings.AutoRecallBytes, nil),
		Terms: wireAll(decision.Terms(), func(t recall.Term) rpc.Term { return rpc.Term(t) }), Candidates: []rpc.Candidate{},
	}
	result.Mode, result.Fallback = wireMode(decision.Mode)
	for _, judged := range decision.Considered {
		hit, matched := decision.Explain(judged)
		candidate := rpc.Candidate{
			Given: rpc.Given{Hit: wireHit(hit), Confidence: judged.Chance, Reason: judged.Why()}, Matched: matched, Part: plain.CutLine(judged.Matched, 200),
			Chosen:  slices.ContainsFunc(decision.Chosen, func(chosen *recall.Judged) bool { return chosen.Num == judged.Num }),
			Signals: wireAll(judged.Signals(), func(s odds.Signal) rpc.Signal { return rpc.Signal(s) }),
			Cosine:  judged.Cosine,
		}
		result.Candidates = append(result.Candidates, candidate)
	}
	result.Withheld, err = a.withheld(ctx, p)
	return result, err
}

// withheld says why a hook would not give what recall chose.
func (a Usage) withheld(ctx context.Context, p rpc.ExplainParams) (string, error) {
	status, err := a.Policy.StatusOf(ctx, p.Cwd)
	switch settings := a.Settings(); {
	case err != nil:
		return "", err
	case status.State != policy.On:
		return "capture is " + status.State + " (" + status.Reason + ")", nil
	case !settings.AutoRecall:
		return "auto_recall is off", nil
	case settings.AutoRecallK == 0:
		return "auto_recall_k is 0", nil
	case p.Scope == "all" && settings.AutoRecallScope != p.Scope:
		return `auto_recall_scope is "project", so an agent is given only its own project's memories`, nil
	}
	return "", nil
}
