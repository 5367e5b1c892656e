package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/look"
	"aforesaid/internal/config"
	"aforesaid/internal/project"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/recall/odds"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/clienttext"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
)

// What became of a prompt.
const (
	Recalled = "recalled"
	// NotAPrompt is text that the agent's client, or aforesaid, wrote.
	NotAPrompt = "not_a_prompt"
	Routine    = "routine"
	// Planned is an approved plan. Its author has just read the code, and has put in what it needs.
	Planned   = "plan"
	NoHistory = "no_history"
	NoMatch   = "no_match"
	// Repeated means that all that is relevant is in the session's context already.
	Repeated = "repeated"
)

const (
	// afterEmbedding is kept back from a hook's time, for the rest of its answer.
	afterEmbedding = 70 * time.Millisecond
	// promptBudget is the postings that a prompt may read to find memories.
	promptBudget = 30_000
	// ranked is how many hits show whether the best stands out.
	ranked = 10
)

// Prompt is a prompt that is about to reach an agent.
type Prompt struct {
	Text string
	// Agent is taken for Claude Code if it is empty.
	Agent string
	// Session is zero until the session's first exchange is stored.
	Session  store.Session
	Context  store.Context
	Dir      string
	Settings config.Settings
	// Deadline is when the asker stops listening, if it will. Unhurried waits for a slow embedder.
	Deadline  time.Time
	Unhurried bool
	// Without is the number of a session whose memories are not offered, although they are not in view either.
	Without int64

	// branch is the folder's, if it is for one piece of work.
	branch string
	// warming marks a prompt that nobody sent.
	warming bool
}

func (p Prompt) projectOnly() bool { return p.Settings.AutoRecallScope == "project" }

// Decision is what became of a prompt.
type Decision struct {
	Outcome string
	Project int64
	// Mode is how the embedder was used, if one was asked.
	Mode vectors.Mode
	// Chosen are the memories to quote, in order.
	Chosen []*Judged
	// Considered are all that were judged, most likely first.
	Considered []*Judged
	// Needed is the confidence that the first memory must have.
	Needed float64

	ranking *ranking
	// branch is the session's, if it is for one piece of work.
	branch string
}

// Judged is a memory with the odds that it is relevant.
type Judged struct {
	store.Memory
	odds.Verdict
	Score float64
	// Matched is the piece of the prompt that it matches best.
	Matched string
	// Cosine is with that part, or nil if either has no vector.
	Cosine *float64
	// Revises is the id of a chosen memory that this later one seems to overrule.
	Revises string

	match         *match
	sharesSubject bool
	// lead says what its prompt was about, where that does not.
	lead string
}

// Decide chooses the memories for a prompt. Choosing none is normal.
func (r *Reader) Decide(ctx context.Context, p Prompt) (Decision, error) {
	text, typed := typedText(p.Text)
	if !typed {
		return Decision{Outcome: NotAPrompt}, nil
	}
	text, isPlan := clienttext.Unwrap(text)
	q := parseQuery(withShortAddresses(text))
	err := look.Run(ctx, func(ctx context.Context) error { // which knows what the hook has looked at already
		if branch := project.Branch(look.In(ctx), p.Dir); project.IsWorkBranch(branch) {
			p.branch = branch
		}
		return nil
	})
	if err != nil {
		return Decision{}, err
	}
	// "Address the review comments" names no subject, but the branch does.
	isRoutine := q.isChore() && (p.branch == "" || !workReference().MatchString(plain.Head(q.prose, cueBytes)))
	var question *vectors.Question
	var mode vectors.Mode
	if !isPlan && !isRoutine {
		request := vectors.Request{Settings: p.Settings, Text: p.Text, Dir: p.Dir, Prompt: true, Unhurried: p.Unhurried}
		if !p.Deadline.IsZero() {
			request.Deadline = p.Deadline.Add(-afterEmbedding)
		}
		question, mode = r.embed(ctx, request, PromptGist)
	}
	decision, err := store.Read(ctx, r.db, func(v store.View) (Decision, error) {
		project, err := registry.Of(v, p.Dir, p.Session)
		switch {
		case err != nil:
			return Decision{}, err
		case isPlan:
			return Decision{Outcome: Planned, Project: project}, nil
		case isRoutine:
			return Decision{Outcome: Routine, Project: project}, nil
		}
		return r.decide(ctx, v, q, question, p, project)
	})
	decision.Mode = mode
	r.indexer.RebuildIfDamaged(err)
	return decision, err
}

func (r *Reader) decide(ctx context.Context, v store.View, q *query, question *vectors.Question, p Prompt, project int64) (Decision, error) {
	d := Decision{Outcome: NoHistory, Project: project}
	var scope int64
	if p.projectOnly() {
		scope = project
	}
	docs := r.index.Count(uint32(scope))
	if p.projectOnly() {
		common, err := v.CountCommonNotes()
		if err != nil {
			return d, err
		}
		if project == 0 {
			docs = 0
		}
		docs += common
	}
	if docs == 0 {
		return d, nil
	}
	weigh, err := injectable(v, p.Agent, projectWeight(project, p.projectOnly()))
	if err != nil {
		return d, err
	}
	s, err := situationOf(v, p, project)
	if err != nil {
		return d, err
	}
	q.addSubject(s.subject)
	// A word's list grows with the history, so a fixed budget would leave ever more of the prompt unread.
	request := index.Query{Limit: ranked, Budget: promptBudget, Refine: r.index.Count(0)*3/10 - promptBudget, Holders: true}
	request.Weigh = func(doc index.Facts) float64 {
		if s.sees(doc.Session, doc.ID) || p.Without != 0 && int64(doc.Session) == p.Without {
			return 0
		}
		return weigh(doc)
	}
	inScope := projectWeight(project, p.projectOnly())
	request.Projects = func(other uint32) bool { return inScope(index.Facts{Project: other}) > 0 }
	hasSubject := len(q.terms) > q.ownTerms
	for at, part := range q.parts {
		if at > 0 || hasSubject {
			request.Subsets = append(request.Subsets, part.terms)
		}
	}
	if d.ranking, err = r.propose(v, q, question, request, store.WithoutOutput); err != nil {
		return d, err
	}
	if result := &d.ranking.result; !hasSubject { // then the ranking by all terms is the whole prompt's
		result.Subsets = slices.Insert(result.Subsets, 0, result.Hits)
	}
	d.ranking.scope = docs
	d.branch, d.Outcome = s.branch, NoMatch
	if err := d.consider(ctx, p, s); err != nil {
		return d, err
	}
	d.choose(p.Settings.AutoRecallK)
	for _, j := range d.Chosen {
		d.Outcome = Recalled
		if j.lead, err = leadOf(v, j.Memory); err != nil {
			break
		}
	}
	return d, err
}

// consider judges each memory of the pool.
func (d *Decision) consider(ctx context.Context, p Prompt, s situation) error {
	rk := d.ranking
	m := rk.measurer(s)
	hits := rk.pool(m.spread, p.Settings.AutoRecallK)
	if err := rk.load(ctx, hits); err != nil {
		return err
	}
	var distinct []candidate
	for _, hit := range hits {
		c := rk.loaded[hit.ID]
		if c.Num == 0 || c.Undone || c.Muted || rk.weight(c.Memory) == 0 {
			continue
		}
		if inView, err := d.inView(c.Memory, p); err != nil {
			return err
		} else if !inView {
			distinct = collapse(distinct, candidate{match: c})
		}
	}
	for _, c := range distinct {
		own := m.scoresOf(c.Num)
		j := &Judged{Memory: c.Memory, Score: own.prompt, match: c.match}
		if rk.near != nil {
			if c.cosine, c.embedded = rk.near.Similarity(uint32(c.Num)); c.embedded {
				j.Cosine = &c.cosine
			}
		}
		evidence := m.evidence(c.match, own)
		share := evidence.Parts[0][odds.Share]
		j.sharesSubject = share > 0
		if tellsNothing(c.Memory, share, rk.query.ownTerms) {
			continue
		}
		if !p.warming {
			ablate.Record("ABLATE_EVIDENCE", odds.Example{MessageID: c.MessageID, Evidence: evidence})
		}
		j.Verdict = odds.Fitted().Judge(evidence)
		j.Matched = rk.query.parts[j.Part].text
		d.Considered = append(d.Considered, j)
	}
	slices.SortStableFunc(d.Considered, func(a, b *Judged) int { return cmp.Compare(b.Chance, a.Chance) })
	return nil
}

// tellsNothing reports an exchange that changed nothing and got no answer to speak of, and
// whose prompt is only a reply, a brief question, or the same long text as the present one.
func tellsNothing(m store.Memory, share float64, terms int) bool {
	const briefQuestion, briefAnswer = 80, 25
	prompt := strings.TrimSpace(m.Prompt())
	if m.Kind != kinds.Exchange || prompt == "" {
		return false
	}
	if len(m.Entries) > 1 {
		edits := slices.ContainsFunc(m.Entries, func(e store.Entry) bool { return e.Action == store.ActionEdit })
		return len(m.Answer()) < briefAnswer && !edits && len(prompt) < briefAnswer && !handoff.StandsAlone(prompt)
	}
	return !handoff.StandsAlone(prompt) || len(prompt) < briefQuestion && strings.HasSuffix(prompt, "?") || share >= 0.95 && terms >= 12
}

// inView reports whether the session, as a fork, holds its own copy of m.
func (d *Decision) inView(m store.Memory, p Prompt) (bool, error) {
	if p.Session.Num == 0 || m.Origin == "" {
		return false, nil
	}
	return d.ranking.view.HasCopy(p.Session.Num, p.Context.From, m.Origin)
}

// Term is a word of the prompt, with its weight.
type Term struct {
	Text            string
	Found           int
	Weight          float64
	Pasted, Routine bool
}

// Terms lists the prompt's terms, if it came as far as the index.
func (d *Decision) Terms() (terms []Term) {
	if rk := d.ranking; rk != nil {
		for at, term := range rk.query.terms[:rk.query.ownTerms] {
			terms = append(terms, Term{term.Text, rk.inScope(at), rk.rarity(at) * term.Weight, term.Weight < 1, rk.query.tiers[at] == prose.Routine})
		}
	}
	return terms
}

// Explain returns j as a search would show it, and the terms that it shares with the prompt.
func (d *Decision) Explain(j *Judged) (hit Hit, matched []string) {
	for at, term := range d.ranking.query.terms[:d.ranking.query.ownTerms] {
		if j.match.shortestWith[at] > 0 {
			matched = append(matched, term.Text)
		}
	}
	return Hit{Memory: j.Memory, Score: j.Score, Snippet: snippet(j.Memory, d.ranking.weights())}, matched
}

// Warm runs a prompt for nothing, so that the first real one finds the code's
// tables built and the index's pages in memory. That one reports any failure.
func (r *Reader) Warm(ctx context.Context, dir string) {
	d, _ := r.Decide(ctx, Prompt{Text: "Why did the database migration fail last week?\n\nError: connection refused", Dir: dir, warming: true, Settings: config.Settings{AutoRecallK: 1, Embedder: "none"}})
	d.Frame(firstQuote, nil)
}
