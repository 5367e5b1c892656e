package yardstick

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// Arm is one way to run the product. Its zero value is the default.
type Arm struct {
	Name string
	// Weights are as in $ABLATE.
	Weights string
	// Embedder is the lines of config.toml that choose one.
	Embedder string
	// Reranker is a model's folder. The hook has no use for it, and is left out.
	Reranker string
}

// Options say how to run a set.
type Options struct {
	Binaries   world.Binaries
	Arms       []Arm
	SearchOnly bool
	// Log, if set, is told of each false injection.
	Log io.Writer
}

// Run scores a set once for each arm. Every history gets a home of its own, under dir.
func Run(data Data, set Set, dir string, opts Options) ([]*Score, error) {
	scores := make([]*Score, len(opts.Arms))
	for i := range scores {
		scores[i] = new(Score)
	}
	for _, history := range set.Histories {
		t, err := newTrial(data, history, dir, opts)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(t.run(scores), t.Close()); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// trial is one history in one home.
type trial struct {
	*world.World
	data    Data
	history History
	opts    Options
	project string

	arm        Arm
	fallbacks  int
	docOf      map[string]string // by message id
	quotations quotations
	prompts    int
}

func newTrial(data Data, history History, dir string, opts Options) (*trial, error) {
	home, err := os.MkdirTemp(dir, "h")
	if err != nil {
		return nil, err
	}
	w, err := world.New(opts.Binaries, home)
	if err != nil {
		return nil, err
	}
	return &trial{World: w, data: data, history: history, opts: opts, project: filepath.Join(w.UserHome, "project")}, nil
}

// start returns once the daemon has taken in the history.
func (t *trial) start(arm Arm) error {
	t.arm, t.fallbacks = arm, 0
	if err := t.Configure(fmt.Sprintf("%s\nreranker_model = %q\n", arm.Embedder, arm.Reranker)); err != nil {
		return err
	}
	if err := t.Start(); err != nil {
		return err
	}
	if _, err := world.Call(t.World, rpc.IngestSync, rpc.Empty{}); err != nil {
		return err
	}
	_, err := t.AwaitVectors()
	return err
}

func (t *trial) run(scores []*Score) error {
	if err := t.writeHistory(); err != nil {
		return err
	}
	env := slices.Clip(t.Env)
	for i, arm := range t.opts.Arms {
		t.Env = append(env, "ABLATE="+arm.Weights)
		if err := t.start(arm); err != nil {
			return err
		}
		err := t.scoreSearch(scores[i])
		if err == nil && !t.opts.SearchOnly && arm.Reranker == "" {
			err = errors.Join(t.scoreQuestions(scores[i]), t.scoreOffTopic(scores[i]))
		}
		if err := errors.Join(err, t.Stop()); err != nil {
			return err
		}
	}
	return nil
}

func (d Doc) prompt() string {
	if d.Speaker == "" {
		return d.User
	}
	return d.Speaker + ": " + d.User
}

func (t *trial) writeHistory() error {
	t.docOf, t.quotations = map[string]string{}, newQuotations(t.history.Docs)
	sessions := map[string]*world.Transcript{}
	for _, doc := range t.history.Docs {
		session := sessions[doc.Session]
		if session == nil {
			session = t.Transcript(world.Claude, doc.Session, t.project)
			session.Clock, sessions[doc.Session] = doc.Time, session
		}
		if doc.Time.After(session.Clock) {
			session.Clock = doc.Time
		}
		lines := []string{session.Prompt(doc.prompt())}
		var opener struct{ UUID string }
		if err := json.Unmarshal([]byte(lines[0]), &opener); err != nil {
			return err
		}
		t.docOf[opener.UUID] = doc.ID
		for _, command := range doc.Commands {
			if command.Failed {
				lines = append(lines, session.FailedCommand(command.Run, command.Output))
			} else {
				lines = append(lines, session.Command(command.Run, command.Output))
			}
		}
		if doc.Assistant != "" {
			lines = append(lines, session.Reply(doc.Assistant))
		}
		if err := session.Append(lines...); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) scoreSearch(score *Score) error {
	for _, query := range t.history.Queries {
		if len(query.Gold) == 0 {
			continue
		}
		result, err := world.Call(t.World, rpc.MemorySearch, rpc.SearchParams{Query: query.Text, K: 5, Rerank: t.arm.Reranker != ""})
		if err != nil {
			return err
		}
		if trouble := result.Fallback + result.NotReranked; trouble != "" {
			return errors.New(trouble)
		}
		right := slices.DeleteFunc(result.Hits, func(hit rpc.Hit) bool { return !slices.Contains(query.Gold, t.docOf[hit.MessageID]) })
		score.add(RecallAt5, float64(len(right))/float64(len(query.Gold)))
	}
	return nil
}

var citation = regexp.MustCompile(`(?m)^\[(\w{12})\] `)

func (t *trial) scoreQuestions(score *Score) error {
	for n, query := range t.history.Queries {
		context, err := t.ask(query.Text)
		if err != nil {
			return err
		}
		if len(query.Gold) == 0 {
			score.tally(Unanswerable, context != "")
			continue
		}
		score.tally(Right, t.quotations.quotes(context, query.Gold))
		for _, cited := range citation.FindAllStringSubmatch(context, -1) {
			memory, err := world.Call(t.World, rpc.MemoryGet, rpc.GetParams{ID: cited[1]})
			if err != nil {
				return err
			}
			score.tally(Precision, slices.Contains(query.Gold, t.docOf[memory.MessageID]))
		}
		if paddings := t.data.Paddings; len(paddings) > 0 {
			if context, err = t.ask(paddings[n%len(paddings)].around(query.Text)); err != nil {
				return err
			}
			score.tally(Buried, t.quotations.quotes(context, query.Gold))
		}
	}
	return nil
}

func (t *trial) scoreOffTopic(score *Score) error {
	prompts := slices.Clone(t.data.OffTopic)
	for n, query := range t.data.OffTopic {
		if paddings := t.data.Paddings; len(paddings) > 0 && query.Kind != "long" {
			prompts = append(prompts, Query{Kind: "padded", Text: paddings[n%len(paddings)].around(query.Text)})
		}
	}
	for _, query := range prompts {
		context, err := t.ask(query.Text)
		if err != nil {
			return err
		}
		score.tally(False+query.Kind, context != "")
		if context != "" && t.opts.Log != nil {
			fmt.Fprintf(t.opts.Log, "--- %s: %.400q\n%s\n", query.Kind, query.Text, context)
		}
	}
	return nil
}

// ask sends a prompt from a new session. It asks again if the stub may have
// given up on a busy machine, which would pass for silence, or if the embedder was late.
func (t *trial) ask(prompt string) (context string, err error) {
	for range 20 {
		t.prompts++
		session := t.Transcript(world.Claude, fmt.Sprint("asker ", t.prompts), t.project)
		result := t.RunHook("claude", session.Payload("UserPromptSubmit", world.Object{"prompt": prompt}))
		switch fellBack, err := t.fellBack(); {
		case err != nil:
			return "", err
		case fellBack:
			time.Sleep(100 * time.Millisecond)
		case result.Stdout != "" || result.Code != 0:
			return ContextOf(result)
		case result.Elapsed < 200*time.Millisecond:
			return "", nil
		}
	}
	return "", errors.New("the stub keeps timing out")
}

// ContextOf returns what a run of the stub gave Claude Code.
func ContextOf(result world.Result) (string, error) {
	if result.Code != 0 {
		return "", errors.New(result.String())
	}
	var output struct {
		HookSpecificOutput struct{ AdditionalContext string }
	}
	err := json.Unmarshal([]byte(cmp.Or(result.Stdout, "{}")), &output)
	return output.HookSpecificOutput.AdditionalContext, err
}

// fellBack reports whether a prompt has gone by words alone since the last call.
func (t *trial) fellBack() (bool, error) {
	if t.arm.Embedder == "" {
		return false, nil
	}
	status, err := world.Call(t.World, rpc.Status, rpc.Empty{})
	if err != nil {
		return false, err
	}
	before := t.fallbacks
	t.fallbacks = status.Semantic.Fallbacks
	return t.fallbacks > before, nil
}
