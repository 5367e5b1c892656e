package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// explain decides as the hook does, but has no deadline to pass for silence.
func (u *user) explain(dir, prompt string) rpc.ExplainResult {
	u.t.Helper()
	return call(u, rpc.RecallExplain, rpc.ExplainParams{Prompt: prompt, Cwd: dir})
}

func (u *user) usage() rpc.UsageResult {
	u.t.Helper()
	return call(u, rpc.RecallUsage, rpc.UsageParams{})
}

func (u *user) submit(tr *world.Transcript, prompt string) string {
	u.t.Helper()
	result := u.hook(tr.Agent(), tr.Payload("UserPromptSubmit", object{"prompt": prompt}))
	return result.Specific.Context
}

func TestSmallHistoriesRecallHoweverThePromptIsPut(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for _, fact := range []struct {
		prompt, reply string
		asked         []string
	}{
		{factPrompt, factReply, []string{factPrompt, factAgain, "what port is the reconciler on?", "staging reconciler port",
			"Point the health check at the staging reconciler", "Write a curl command that calls the reconciler on staging"}},
		{"We decided to use PostgreSQL for the billing database because of transactional DDL.", "Noted: billing uses PostgreSQL.", []string{
			"Which database did we choose for billing?", "why postgresql?", "Add a refunds table to the billing database", "what database does billing use"}},
		{"The websocket keeps dropping after a minute", "The nginx proxy_read_timeout was 60s. I added a ping every 25 seconds, which fixed it.", []string{
			"How did we fix the websocket disconnects?", "the websocket is dropping again", "Make the websocket ping interval configurable"}},
		{"Remember that the deploy key is kept in the vault under ops/deploy.", "Understood.", []string{
			"Where is the deploy key?", "Rotate the deploy key"}},
		{"修复了连接池的retryLimit问题", "好的。", []string{"连接池怎么修的", "retryLimit"}},
	} {
		for _, size := range []int{1, 2, 10} {
			dir := filepath.Join(u.UserHome, fmt.Sprint("p", len(fact.prompt), "-", size))
			tr := u.Transcript(world.Claude, dir, dir)
			u.must(tr.Append(tr.Exchange(fact.prompt, fact.reply), exchanges(tr, 2, size)))
			u.sync()
			for _, prompt := range fact.asked {
				if got := u.explain(dir, prompt); !strings.Contains(got.Context, fact.reply) {
					t.Errorf("among %d, %q is %s: %s", size, prompt, got.Outcome, signals(got))
				}
			}
			for _, prompt := range []string{"ok", "run the tests", "How tall do giraffes grow?", "Port this script to Python", "what is the key idea here?", "继续"} {
				if got := u.explain(dir, prompt); got.Context != "" {
					t.Errorf("among %d, %q recalls: %s", size, prompt, signals(got))
				}
			}
		}
	}
}

func signals(result rpc.ExplainResult) string {
	if len(result.Candidates) == 0 {
		return "no candidates"
	}
	return fmt.Sprintf("%.2f %v", result.Candidates[0].Confidence, result.Candidates[0].Signals)
}

func TestAnOverruledChoiceIsNeverFirstOrAlone(t *testing.T) {
	t.Parallel()
	for _, k := range []string{"1", "3"} {
		u := newUser(t)
		u.Env = append(u.Env, "AFORESAID_AUTO_RECALL_K="+k)
		u.must(u.Start())
		for n, said := range [][4]string{
			{"Choose Redis for the queue.", "Done.", "Replace Redis with Postgres for the queue.", "Done."},
			{"What should we use for the job queue?", "Redis is the best fit for the job queue: it is fast and we already run it.", "Redis lost jobs on restart. Move the queue to Postgres.", "The queue is on Postgres, using SKIP LOCKED."},
			{"We decided on Redis for the queue", "OK, the queue will use Redis.", "We're dropping Redis, it costs too much to run", "I switched the queue over to Postgres and removed the old client, its settings and the container."},
			{"Set up the queue with Redis", "The queue is backed by Redis.", "Let's use Postgres for the queue instead of Redis", "Done, and the tests pass."},
			{"The queue uses Redis.", "Noted.", "The queue uses Postgres now.", "Noted."},
			{"We decided to use Redis for the queue.", "Noted.", "The queue is Postgres now, not Redis.", "Noted."},
			{"Use Redis for the job queue", "Done.", "Swap Redis for Postgres in the queue", "Swapped."},
			{"Which backend should the queue have?", "I recommend Redis for the queue.", "Actually, use Postgres for the queue rather than Redis", "Done."},
		} {
			dir := filepath.Join(u.UserHome, fmt.Sprint("p", n))
			march, june := u.Transcript(world.Claude, dir+"march", dir), u.Transcript(world.Codex, dir+"june", dir)
			june.Clock = june.Clock.AddDate(0, 3, 0)
			u.must(march.Append(march.Exchange(said[0], said[1]), exchanges(march, 1, 4*n)))
			u.must(june.Append(june.Exchange(said[2], said[3])))
			u.sync()
			for _, prompt := range []string{"What do we use for the queue?", "which queue did we choose", "Why did we choose Redis for the queue?", "What backs the job queue?", "Is the queue on Redis?"} {
				got := u.explain(dir, prompt)
				newer, older := strings.Index(got.Context, "2025-06-14"), strings.Index(got.Context, "2025-03-14")
				if newer < 0 || older >= 0 && older < newer {
					t.Errorf("k=%s, history %d, %q: %s\n%s", k, n, prompt, signals(got), got.Context)
				}
				hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: prompt, K: int(k[0] - '0'), Cwd: dir, Scope: "project"}).Hits
				if len(hits) == 0 || hits[0].Time.Month() != time.June {
					t.Errorf("k=%s, history %d: searching %q does not put June first", k, n, prompt)
				}
			}
		}
	}
}

func TestAMemoryIsGivenOnceUntilTheSessionCompacts(t *testing.T) {
	u := withDaemon(t)
	huge := u.claude("huge")
	chatter := strings.Repeat("The staging cluster and its reconciler came up while we tidied a port of the billing report again today. ", 500)
	for n := range 110 { // over a million words
		u.must(huge.Append(huge.Exchange("Carry on with "+marker(200+n), chatter)))
	}
	u.plant(factPrompt, factReply)
	tr := u.claude("asker")
	u.must(tr.Append(exchanges(tr, 40, 41)))
	u.sync()
	want := "[" + u.only("quokka").ID + "]"
	round := func(name string) {
		t.Helper()
		before := u.usage().Recalls
		for range 20 {
			if context := u.submit(tr, factAgain); context != "" && !strings.HasPrefix(context[strings.Index(context, "\n[")+1:], want) {
				t.Errorf("%s: the focused exchange is not first:\n%s", name, context)
			}
		}
		if got := u.usage().Recalls - before; got != 1 {
			t.Errorf("%s: %d recalls, want 1: %+v", name, got, u.usage())
		}
	}
	round("at first")
	u.hook("claude", tr.Payload("PreCompact", object{"trigger": "auto"}))
	u.hook("claude", tr.Payload("SessionStart", object{"source": "compact"}))
	u.sync()
	round("after the compaction hooks")
	u.must(tr.Append(exchanges(tr, 42, 43)))
	u.sync()
	u.must(tr.Append(tr.Record("system", object{"subtype": "compact_boundary", "content": "Conversation compacted"}), exchanges(tr, 44, 44)))
	u.sync()
	round("after a compaction record")
	u.restart()
	if context := u.submit(tr, factAgain); context != "" {
		t.Errorf("given again after a restart:\n%s", context)
	}
}

func TestASessionIsNotToldWhatItStillSees(t *testing.T) {
	u := withDaemon(t)
	tr := u.claude("own")
	u.must(tr.Append(tr.Exchange(factPrompt, factReply), exchanges(tr, 1, 3)))
	u.sync()
	if context := u.submit(tr, factAgain); context != "" {
		t.Errorf("before compaction:\n%s", context)
	}
	u.must(tr.Append(tr.Record("system", object{"subtype": "compact_boundary"}), exchanges(tr, 4, 4)))
	u.sync()
	u.eventually("the compacted exchange is recalled", func() bool { u.submit(tr, factAgain); return u.usage().Recalls == 1 })
}

func TestHooksWiredTwiceRecallOnce(t *testing.T) {
	u := withDaemon(t)
	u.plant(factPrompt, factReply)
	spoke := 0
	for n := range 10 {
		payload := u.claude(fmt.Sprint("twice ", n)).Payload("UserPromptSubmit", object{"prompt": factAgain})
		var results [2]world.Result
		var both sync.WaitGroup
		for i := range results {
			both.Go(func() { results[i] = u.RunHook("claude", payload) })
		}
		both.Wait()
		if results[0].Stdout != "" && results[1].Stdout != "" {
			t.Fatalf("both hooks recalled:\n%s", results[0].Stdout)
		}
		spoke += len(results[0].Stdout + results[1].Stdout)
	}
	if spoke == 0 {
		t.Error("neither hook ever recalled")
	}
}

func TestChoresAndMachinePromptsRecallNothing(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	chores := []string{"run the tests", "commit and push", "fix the lint errors", "looks good, continue", "try again", "what do you think?",
		"update the README", "open a pull request", "can you explain this code?", "start the dev server", "运行测试", "/compact", "git status", "deploy it", "npm test", "run pytest", "can you run eslint?"}
	tr := u.claude("chores")
	for _, chore := range chores {
		u.must(tr.Append(tr.Exchange(chore, "That is done, and all went well.")))
	}
	u.plant(factPrompt, factReply)
	for _, prompt := range append(chores, "<task-notification>\n<summary>"+factAgain+"</summary>\n</task-notification>",
		"<system-reminder>"+factAgain+"</system-reminder>\nok") {
		if got := u.explain(u.project(), prompt); got.Context != "" {
			t.Errorf("%q recalls:\n%s", prompt, got.Context)
		}
	}
}

func TestARecurringErrorFindsItsFix(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	crash := func(goroutine int) string {
		return fmt.Sprintf("fatal error: concurrent map writes\n\ngoroutine %d [running]:\nledger/internal/rates.(*Cache).Put(0xc000%d)\n\t/src/rates/cache.go:%d +0x5c\n", goroutine, goroutine, goroutine)
	}
	tr := u.claude("crash")
	u.must(tr.Append(exchanges(tr, 1, 20), tr.Prompt("the importer dies now and then"), tr.FailedCommand("go run ./importer", crash(212)),
		tr.Command("go test -race ./internal/rates", "ok"), tr.Reply("The cause was an unguarded cache. It has a mutex now.")))
	u.sync()
	for _, prompt := range []string{crash(87), "Got this again:\n\n```\n" + crash(9) + "```", "fatal error: concurrent map writes"} {
		got := u.explain(u.project(), prompt)
		for _, want := range []string{"Failed: fatal error: concurrent map writes", "Worked: `go test -race", "mutex"} {
			if !strings.Contains(got.Context, want) {
				t.Errorf("%q: no %q (%s) in:\n%s", prompt, want, signals(got), got.Context)
			}
		}
	}
}

func TestSharedStackFramesAreNotTheSameError(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	const frames = "Traceback (most recent call last):\n" +
		"  File \"/lib/django/core/handlers/exception.py\", line 55, in inner\n    response = get_response(request)\n" +
		"  File \"/lib/django/core/handlers/base.py\", line 197, in _get_response\n    response = wrapped_callback(request, *callback_args)\n"
	const seen, unseen = "psycopg2.OperationalError: remaining connection slots are reserved", "PIL.UnidentifiedImageError: cannot identify image file"
	tr := u.claude("s")
	u.must(tr.Append(tr.Exchange("the orders page breaks\n"+frames+seen, "The pool leaked.")))
	u.sync()
	u.wantIn(u.explain(u.project(), "avatar upload gives this\n"+frames+seen).Context, "The pool leaked.")
	if got := u.explain(u.project(), "avatar upload gives this\n"+frames+unseen); got.Context != "" {
		t.Errorf("another error recalled (%s):\n%s", signals(got), got.Context)
	}
}

func TestTheLedgerCountsPromptsAndKeepsNoneOfTheirText(t *testing.T) {
	u := withDaemon(t)
	if out := u.Run("usage").Stdout; !strings.Contains(out, "No prompts yet") {
		t.Errorf("usage: %s", out)
	}
	u.plant(factPrompt, factReply)
	const private = "xylophonist"
	u.eventually("a silence is counted", func() bool { u.ask("run the tests"); return u.usage().Outcomes["routine"] > 0 })
	u.recall(factAgain + ", " + private)
	if got := u.usage(); got.Recalls == 0 || got.TokensInjected == 0 || got.TokensDrawnFrom == 0 || got.Latency.Max == 0 {
		t.Errorf("usage: %+v", got)
	}
	u.Dir = u.project()
	u.must(os.MkdirAll(u.Dir, 0o700))
	for command, want := range map[string]string{"usage": "a routine prompt", "why": u.only("quokka").ID, "why " + factAgain: "For: ", "why ok": "Silent"} {
		result := u.Run(strings.Fields(command)...)
		if result.Code != 0 || !strings.Contains(result.Stdout, want) {
			t.Errorf("%s has no %q: %s", command, want, result)
		}
	}
	u.must(u.Stop())
	u.must(filepath.WalkDir(u.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(private)) {
			t.Errorf("%s holds a prompt's text", path)
		}
		return err
	}))
}

func TestASessionWithNoIDIsGivenNothingThatItHas(t *testing.T) {
	u := withDaemon(t)
	const question = "Why did we choose the walrus queue for invoice exports?"
	ask := func(s speaker) string { return s.send(rpc.Event{Name: rpc.EventPrompt, Prompt: question}).Context }
	nameless := u.generic("")
	nameless.turn(question, "We chose the walrus queue because invoice exports must survive a restart.")
	u.sync()
	if context := ask(nameless); context != "" {
		t.Errorf("it was given its own exchange: %s", context)
	}
	u.generic("other").turn("Why is the narwhal cache keyed by tenant?", "The narwhal cache is keyed by tenant because prices differ.")
	u.sync()
	for n, want := range []bool{true, false} {
		context := nameless.send(rpc.Event{Name: rpc.EventPrompt, Prompt: "Why did we key the narwhal cache by tenant?"}).Context
		if strings.Contains(context, "prices differ") != want {
			t.Errorf("prompt %d was given %q", n+1, context)
		}
	}
	if ask(u.generic("new")) == "" {
		t.Error("another session was not given the exchange")
	}
}
