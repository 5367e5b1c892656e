package recall

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"aforesaid/index"
	"aforesaid/internal/base/ablate"
	"aforesaid/internal/config"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
)

// What became of a prompt.
const (
	Recalled = "recalled"
	// NotAPrompt is text that the agent's client, or aforesaid, wrote.
	NotAPrompt = "not_a_prompt"
	Routine    = "routine"
	NoHistory  = "no_history"
	NoMatch    = "no_match"
	// Repeated means that all that is relevant is in the session's context already.
	Repeated = "repeated"
)

const (
	// Every candidate is loaded and read, so these set the hook's cost.
	wholePool, partPool = 6, 3
	// afterEmbedding is kept back from a hook's time, for the rest of its answer.
	afterEmbedding = 70 * time.Millisecond
	// promptBudget is the postings that a prompt may read.
	promptBudget = 30_000
	// Once one memory has passed, others near its score need a little less.
	followerSlack, followerShare = 1.0, 0.55
)

var hasThreshold = ablate.Weight("gate", 1) > 0

// Prompt is a prompt that is about to reach an agent.
type Prompt struct {
	Text string
	// Session is zero until the session's first exchange is stored.
	Session  store.Session
	Context  store.Context
	Dir      string
	Settings config.Settings
	// Deadline is when the asker stops listening, if it will. Unhurried waits for a slow embedder.
	Deadline  time.Time
	Unhurried bool
}

func (p Prompt) pool() int { return max(wholePool, p.Settings.AutoRecallK+2) }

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
}

// Judged is a memory with the odds that it is relevant.
type Judged struct {
	store.Memory
	Score, Confidence float64
	Signals           []Signal
	// Part is the piece of the prompt that it matches best.
	Part string
	// Cosine is with that part, or nil if either has no vector.
	Cosine *float64
	// Revises is the id of a chosen memory that this later one seems to overrule.
	Revises string

	match *match
	odds  float64
	part  int
}

// Decide chooses the memories for a prompt. Choosing none is normal.
func (r *Reader) Decide(ctx context.Context, p Prompt) (Decision, error) {
	text, typed := typedText(p.Text)
	if !typed {
		return Decision{Outcome: NotAPrompt}, nil
	}
	q := parseQuery(text)
	var question *vectors.Question
	var mode vectors.Mode
	if !q.isChore() {
		request := vectors.Request{Settings: p.Settings, Text: p.Text, Dir: p.Dir, Prompt: true, Unhurried: p.Unhurried}
		if !p.Deadline.IsZero() {
			request.Deadline = p.Deadline.Add(-afterEmbedding)
		}
		question, mode = r.embed(ctx, request, PromptGist)
	}
	decision, err := store.Read(ctx, r.db, func(v store.View) (Decision, error) {
		project, err := registry.Of(v, p.Dir, p.Session)
		if err != nil {
			return Decision{}, err
		}
		return r.decide(ctx, v, q, question, p, project)
	})
	decision.Mode = mode
	r.indexer.RebuildIfDamaged(err)
	return decision, err
}

var (
	machinePrompt = pattern.Lazy(`^<(?:task-notification|teammate-message|subagent_notification|ci-monitor-event|hook_prompt|local-command-stdout|bash-stdout)[\s>]`)
	slashCommand  = pattern.Lazy(`^/[\w:-]+(?:\s+|$)`)
	clientBlock   = pattern.Lazy(`(?s)<(?:system-reminder|ide_opened_file|ide_selection|hook_context)>.*?</(?:system-reminder|ide_opened_file|ide_selection|hook_context)>|` +
		`</?pasted_content[^>]*>|\[(?:Image|Pasted text) #\d+[^\]]*\]`)
)

// typedText returns what a person wrote of a prompt.
func typedText(prompt string) (text string, typed bool) {
	text = strings.TrimSpace(prose.BothEnds(ownoutput.Strip(prompt), 4*maxQueryBytes))
	if ownoutput.IsSaveRequest(text) || machinePrompt().MatchString(text) {
		return "", false
	}
	if strings.ContainsAny(text, "<[") {
		text = strings.TrimSpace(clientBlock().ReplaceAllString(text, "\n"))
	}
	if strings.HasPrefix(text, "/") { // a command's name is no subject, but its arguments may be
		return slashCommand().ReplaceAllString(text, ""), true
	}
	return text, text != ""
}

func (r *Reader) decide(ctx context.Context, v store.View, q *query, question *vectors.Question, p Prompt, project int64) (Decision, error) {
	d := Decision{Outcome: Routine, Project: project}
	if q.isChore() {
		return d, nil
	}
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
		d.Outcome = NoHistory
		return d, nil
	}
	weigh, err := injectable(v, projectWeight(project, p.projectOnly()))
	if err != nil {
		return d, err
	}
	request := index.Query{Limit: p.pool(), Weigh: func(doc index.Facts) float64 {
		if doc.Session != 0 && int64(doc.Session) == p.Session.Num && int64(doc.ID) > p.Context.From {
			return 0
		}
		return weigh(doc)
	}}
	inScope := projectWeight(project, p.projectOnly())
	request.Projects = func(other uint32) bool { return inScope(index.Facts{Project: other}) > 0 }
	request.Budget = promptBudget
	for _, part := range q.parts[1:] {
		request.Subsets = append(request.Subsets, part.terms)
	}
	if d.ranking, err = r.propose(v, q, question, request, store.WithoutOutput); err != nil {
		return d, err
	}
	d.ranking.scope = docs
	byPart, err := d.consider(ctx, p)
	threshold := r.calibration.threshold(scope)
	if !hasThreshold {
		threshold = -math.MaxFloat64
	}
	d.Needed = confidence(threshold)
	d.choose(byPart, threshold, p.Settings.AutoRecallK)
	d.Outcome = NoMatch
	if len(d.Chosen) > 0 {
		d.Outcome = Recalled
	}
	return d, err
}

// consider judges the best few memories for each part of the prompt.
func (d *Decision) consider(ctx context.Context, p Prompt) (byPart [][]*Judged, err error) {
	rk := d.ranking
	best := map[int64]*Judged{}
	for at, part := range rk.query.parts {
		hits, pool, judge := rk.result.Hits, p.pool(), rk.judge
		if at > 0 {
			hits, pool = rk.result.Subsets[at-1], partPool
		}
		byMeaning := rk.embedded(at)
		if byMeaning {
			hits, judge = rk.withNearest(hits, pool, pool/2+1), rk.judgeWithMeaning
		} else {
			hits = hits[:min(len(hits), pool)]
		}
		if !slices.ContainsFunc(part.terms, func(term int) bool { return rk.query.tiers[term] != prose.Routine }) {
			hits = nil
		}
		found, err := rk.refine(ctx, hits, part.terms, byMeaning)
		if err != nil {
			return nil, err
		}
		var judged []*Judged
		for _, c := range found {
			if inView, err := d.inView(c.Memory, p); err != nil {
				return nil, err
			} else if inView || c.Undone {
				continue
			}
			j := &Judged{Memory: c.Memory, Score: c.score, Part: part.text, match: c.match, part: at}
			j.odds, j.Signals = judge(part, c)
			if c.embedded {
				j.Cosine = &c.cosine
			}
			j.Confidence = confidence(j.odds)
			judged = append(judged, j)
			if earlier := best[j.Num]; earlier == nil {
				d.Considered = append(d.Considered, j)
				best[j.Num] = j
			} else if j.odds > earlier.odds {
				d.Considered[slices.Index(d.Considered, earlier)], best[j.Num] = j, j
			}
		}
		byPart = append(byPart, judged)
	}
	slices.SortStableFunc(d.Considered, func(a, b *Judged) int { return cmp.Compare(b.odds, a.odds) })
	return byPart, nil
}

// inView reports whether the session, as a fork, holds its own copy of m.
func (d *Decision) inView(m store.Memory, p Prompt) (bool, error) {
	if p.Session.Num == 0 || m.Origin == "" {
		return false, nil
	}
	return d.ranking.view.HasCopy(p.Session.Num, p.Context.From, m.Origin)
}

// choose takes the hits of the part that is likeliest to be the prompt's point.
func (d *Decision) choose(byPart [][]*Judged, threshold float64, limit int) {
	var leader *Judged
	for _, judged := range byPart {
		for _, j := range judged[:min(len(judged), 3)] {
			if j.odds > threshold && (leader == nil || j.odds > leader.odds) {
				leader = j
			}
		}
	}
	if leader == nil {
		return
	}
	ranked := byPart[leader.part]
	for _, j := range ranked {
		if j == leader || j.odds > threshold-followerSlack && j.Score >= followerShare*ranked[0].Score {
			d.add(j)
		}
	}
	// A prompt may raise two subjects, such as a question and an error.
	for _, j := range d.Considered {
		if j.part != leader.part && j.odds > threshold+followerSlack && j == byPart[j.part][0] {
			d.add(j)
		}
	}
	d.Chosen = d.Chosen[:min(len(d.Chosen), limit)]
	d.putRevisionsFirst()
	d.Chosen = d.Chosen[:min(len(d.Chosen), limit)]
}

// add leaves out a memory that says what a chosen one says.
func (d *Decision) add(j *Judged) {
	if !slices.ContainsFunc(d.Chosen, func(other *Judged) bool { return other.Num == j.Num || sameWords(other.Memory, j.Memory) }) {
		d.Chosen = append(d.Chosen, j)
	}
}

func sameWords(a, b store.Memory) bool {
	said := func(m store.Memory) (texts []string) {
		for _, entry := range m.Entries {
			if entry.Role != store.RoleTool {
				texts = append(texts, entry.Text)
			}
		}
		return texts
	}
	return slices.Equal(said(a), said(b))
}

// putRevisionsFirst sees that no overruled memory is quoted alone or ahead,
// even if its revision would not have passed the threshold.
func (d *Decision) putRevisionsFirst() {
	for _, earlier := range slices.Clone(d.Chosen) {
		var latest *Judged
		for _, j := range d.Considered {
			if j.Signals != nil && (latest == nil || j.Time.After(latest.Time)) && d.ranking.revises(j.match, earlier.match) {
				latest = j
			}
		}
		if latest == nil {
			continue
		}
		isLatest := func(j *Judged) bool { return j.Num == latest.Num }
		at, place := slices.Index(d.Chosen, earlier), slices.IndexFunc(d.Chosen, isLatest)
		switch {
		case at < 0:
		case place >= 0 && place < at:
			d.Chosen[place].Revises = earlier.ID
		default:
			latest.Revises = earlier.ID
			d.Chosen = slices.Insert(slices.DeleteFunc(d.Chosen, isLatest), at, latest)
		}
	}
}

// Without drops the chosen memories that the session has been given already,
// and any that those overrule. No weaker memory takes their place.
func (d *Decision) Without(given []string) {
	if d.Outcome != Recalled {
		return
	}
	for _, j := range d.Chosen {
		if j.Revises != "" && slices.Contains(given, j.ID) {
			given = append(slices.Clip(given), j.Revises)
		}
	}
	d.Chosen = slices.DeleteFunc(d.Chosen, func(j *Judged) bool { return slices.Contains(given, j.ID) })
	if len(d.Chosen) == 0 {
		d.Outcome = Repeated
	}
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
		for at, term := range rk.query.terms {
			terms = append(terms, Term{term.Text, rk.inScope(at), rk.rarity(at) * term.Weight, term.Weight < 1, rk.query.tiers[at] == prose.Routine})
		}
	}
	return terms
}

// Explain returns j as a search would show it, and the terms that it shares with the prompt.
func (d *Decision) Explain(j *Judged) (hit Hit, matched []string) {
	for at, term := range d.ranking.query.terms {
		if j.match.shortestWith[at] > 0 {
			matched = append(matched, term.Text)
		}
	}
	return Hit{j.Memory, j.Score, snippet(j.Memory, d.ranking.weights())}, matched
}
