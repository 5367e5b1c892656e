package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/recall"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// tokens is the usual estimate for English and code.
func tokens(bytes int) int { return (bytes + 3) / 4 }

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// readLedger reads the record with the ledger up to date, if it can be written.
func (d *daemon) readLedger(ctx context.Context, read func(store.View) error) error {
	_ = d.ledger.Flush(ctx) // status reports a database that cannot be written
	return d.db.View(ctx, read)
}

func (d *daemon) usage(ctx context.Context, p rpc.UsageParams) (rpc.UsageResult, error) {
	result := rpc.UsageResult{Since: p.Since, Outcomes: map[string]int{}}
	err := d.readLedger(ctx, func(v store.View) error {
		totals, err := v.UseTotals(p.Since)
		if err != nil {
			return err
		}
		for _, total := range totals {
			if total.Outcome == handedOff {
				result.Handoffs, result.HandoffTokens = total.Memories, tokens(total.Bytes)
				continue
			}
			result.Outcomes[total.Outcome] = total.Uses
			result.Prompts += total.Uses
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

func (d *daemon) recallLog(ctx context.Context, p rpc.RecallLogParams) (rpc.RecallLogResult, error) {
	result := rpc.RecallLogResult{Prompts: []rpc.Served{}}
	size, err := pageSize(p.Limit, defaultHits)
	from, badCursor := parseCursor(p.Cursor, "log")
	if err != nil || badCursor != nil {
		return result, errors.Join(err, badCursor)
	}
	err = d.readLedger(ctx, func(v store.View) error {
		uses, err := v.Uses(store.UseFilter{Session: p.SessionID, Before: from.Num, Limit: size + 1})
		uses, result.NextCursor = cutPage(uses, size, "log", store.Use.PageKey)
		for i := 0; err == nil && i < len(uses); i++ {
			var served rpc.Served
			served, err = wireUse(v, uses[i])
			result.Prompts = append(result.Prompts, served)
		}
		return err
	})
	return result, err
}

// wireUse shows each memory as it is now, since the ledger holds no text.
func wireUse(v store.View, use store.Use) (rpc.Served, error) {
	served := rpc.Served{
		Time: use.Time, Agent: use.Agent, SessionID: use.Session, Project: use.ProjectName, Outcome: use.Outcome,
		Tokens: tokens(use.Bytes), Milliseconds: milliseconds(use.Latency), Given: []rpc.Given{},
	}
	served.Mode, served.Fallback = wireMode(vectors.Mode(use.Mode))
	exchange, err := exchangeOf(v, use)
	if exchange.Num != 0 {
		served.Exchange = new(wireHit(recall.Opening(exchange)))
	}
	for i := 0; err == nil && i < len(use.Given); i++ {
		var m store.Memory
		var num int64
		if num, err = v.MemoryNum(use.Given[i].ID); err == nil {
			m, err = v.Memory(num, store.WithoutOutput)
		}
		m.ID = use.Given[i].ID
		served.Given = append(served.Given, rpc.Given{
			Hit: wireHit(recall.Opening(m)), Confidence: use.Given[i].Confidence, Shared: recall.SharedWords(exchange, m),
		})
	}
	return served, err
}

// exchangeOf goes by the time, since a hook is not told the id of its message.
func exchangeOf(v store.View, use store.Use) (store.Memory, error) {
	if use.Outcome == handedOff {
		return store.Memory{}, nil
	}
	num, err := v.ExchangeNear(use.Session, use.Time, 10*time.Second)
	if err != nil {
		return store.Memory{}, err
	}
	return v.Memory(num, store.WithoutOutput)
}

// explain decides as for a new session's prompt, and records nothing.
func (d *daemon) explain(ctx context.Context, p rpc.ExplainParams) (rpc.ExplainResult, error) {
	if strings.TrimSpace(p.Prompt) == "" {
		return rpc.ExplainResult{}, invalid("prompt is empty; give the text to explain")
	}
	if err := checkScope(p.Scope); err != nil {
		return rpc.ExplainResult{}, err
	}
	settings := d.currentSettings()
	prompt := recall.Prompt{
		Text: p.Prompt, Dir: p.Cwd, ProjectOnly: cmp.Or(p.Scope, settings.AutoRecallScope) == "project", Limit: max(settings.AutoRecallK, 1),
	}
	if p.SessionID != "" {
		sessions, err := store.Read(ctx, d.db, func(v store.View) ([]store.Session, error) { return v.SessionsCalled(p.SessionID) })
		if err != nil {
			return rpc.ExplainResult{}, err
		} else if len(sessions) > 0 {
			prompt.Session = sessions[0]
		}
	}
	var mode vectors.Mode
	prompt.Embed = d.embedding(ctx, vectors.Request{Settings: settings, Text: p.Prompt, Dir: p.Cwd, Prompt: true, Unhurried: true}, &mode)
	decision, err := d.reader.Decide(ctx, prompt)
	if err != nil {
		return rpc.ExplainResult{}, err
	}
	result := rpc.ExplainResult{
		Outcome: decision.Outcome, Needed: decision.Needed, Context: decision.Frame(settings.AutoRecallBytes),
		Terms: []rpc.Term{}, Candidates: []rpc.Candidate{},
	}
	result.Mode, result.Fallback = wireMode(mode)
	for _, term := range decision.Terms() {
		result.Terms = append(result.Terms, rpc.Term(term))
	}
	for _, judged := range decision.Considered {
		hit, matched := decision.Explain(judged)
		candidate := rpc.Candidate{
			Given: rpc.Given{Hit: wireHit(hit), Confidence: judged.Confidence}, Matched: matched, Part: plain.Cut(plain.Line(judged.Part), 200),
			Chosen: slices.ContainsFunc(decision.Chosen, func(chosen *recall.Judged) bool { return chosen.Num == judged.Num }), Signals: []rpc.Signal{},
			Cosine: judged.Cosine,
		}
		for _, signal := range judged.Signals {
			candidate.Signals = append(candidate.Signals, rpc.Signal(signal))
		}
		result.Candidates = append(result.Candidates, candidate)
	}
	return result, nil
}
