package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// outcomes puts the daemon's outcomes into words, in the order that usage lists them.
var outcomes = []struct{ name, words string }{
	{"recalled", "recalled"},
	{"no_match", "nothing relevant enough"},
	{"routine", "a routine prompt"},
	{"plan", "an approved plan, which has what it needs"},
	{"repeated", "already in the session's context"},
	{"no_history", "no history in this project"},
	{"late", "the hook had given up"},
	{"not_a_prompt", "not something a person typed"},
}

func outcomeWords(name string) string {
	for _, outcome := range outcomes {
		if outcome.name == name {
			return outcome.words
		}
	}
	return plain.Line(name)
}

func whyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why [PROMPT...]",
		Short: "Show what prompts were given, or explain a prompt",
		Long: `With no arguments, show what the latest prompts were given.

With a prompt, show what a new session in this folder would be given for it:
how its words were weighed, and how each candidate was judged.`,
		Example: `  aforesaid why
  aforesaid why which queue did we choose
  aforesaid why --scope all "$(cat error.log)"`,
	}
	limit := 5
	limitFlag(cmd, &limit, "prompts or candidates")
	session := cmd.Flags().String("session", "", "show only the prompts of the session with this `ID`")
	var scope string
	scopeFlag(cmd, &scope)
	cmd.Flag("scope").DefValue = "auto_recall_scope"
	return a.clientAction(cmd, func(c *invocation) error {
		if len(c.args) == 0 {
			return printRecallLog(c, rpc.RecallLogParams{SessionID: *session, Limit: limit})
		}
		cwd, _ := os.Getwd() // without one there is no current project, which the outcome says
		return printExplanation(c, rpc.ExplainParams{Prompt: strings.Join(c.args, " "), Cwd: cwd, Scope: scope}, limit)
	})
}

const noPromptsYet = "No prompts yet. They appear here once an agent's hooks are installed"

func printRecallLog(c *invocation, params rpc.RecallLogParams) error {
	log, err := call(c, rpc.RecallLog, params)
	return c.report(log, err, func() {
		if len(log.Prompts) == 0 && params.SessionID != "" {
			c.out.Println("No prompts from that session. Give its whole id, as 'sessions --json' prints it.")
		} else if len(log.Prompts) == 0 {
			c.out.Printf("%s ('%s').\n", noPromptsYet, c.commandLine("install"))
		}
		for _, prompt := range log.Prompts {
			result := "silent: " + outcomeWords(prompt.Outcome)
			if len(prompt.Given) > 0 {
				result = c.out.Paint(term.Green, "given "+term.Count(prompt.Tokens, "token"))
			}
			if prompt.Outcome == "fix" {
				result += " after a failed call"
			}
			facts := joinFacts(term.Age(prompt.Time, time.Now()), plain.Line(prompt.Agent), term.Path(prompt.Project))
			c.out.Printf("%s  %s  %s\n", c.out.Paint(term.Bold, facts), result, c.out.Paint(term.Dim, fmt.Sprintf("%.1f ms", prompt.Milliseconds)))
			if prompt.Fallback != "" {
				c.out.Block("  ", term.Yellow, "by words alone: "+plain.Line(prompt.Fallback))
			}
			for _, given := range prompt.Given {
				c.out.Printf("  %s  %s\n", c.out.Paint(term.Cyan, plain.Line(given.ID)), c.out.Paint(term.Dim, joinFacts(percent(given.Confidence)+" likely to help", plain.Line(given.Reason))))
				c.out.Snippet("    ", cmp.Or(given.Snippet, "(no longer stored)"), nil)
			}
		}
	})
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func printExplanation(c *invocation, params rpc.ExplainParams, limit int) error {
	if err := awaitImport(c); err != nil {
		return err
	}
	result, err := call(c, rpc.RecallExplain, params)
	return c.report(result, err, func() {
		if result.Context == "" {
			c.out.Heading("Silent: " + outcomeWords(result.Outcome) + ".")
		} else {
			heading := "The agent would be given:"
			if result.Withheld != "" {
				heading = "Recall would choose this, but " + plain.Line(result.Withheld) + ":"
			}
			c.out.Heading(heading)
			c.out.Block("  ", term.Normal, result.Context)
		}
		if len(result.Terms) > 0 {
			c.out.Printf("\n%s %s\n", c.out.Paint(term.Bold, "Words"), c.out.Paint(term.Dim, "(weight, and memories that have it)"))
			c.out.Block("  ", term.Normal, describeTerms(result.Terms))
		}
		if len(result.Candidates) > 0 {
			c.out.Printf("\n%s %s\n", c.out.Paint(term.Bold, "Candidates"), c.out.Paint(term.Dim, "(the first must be "+percent(result.Needed)+" likely to help)"))
		}
		for _, candidate := range result.Candidates[:min(len(result.Candidates), limit)] {
			printCandidate(c.out, candidate)
		}
		noteFallback(c, result.Fallback)
	})
}

func describeTerms(terms []rpc.Term) string {
	const most = 16
	slices.SortStableFunc(terms, func(a, b rpc.Term) int { return cmp.Compare(b.Weight, a.Weight) })
	var words []string
	for _, word := range terms[:min(len(terms), most)] {
		words = append(words, fmt.Sprintf("%s (%.2f, %s)", word.Text, word.Weight, term.Number(word.Found)))
	}
	if len(terms) > most {
		words = append(words, fmt.Sprintf("and %d more", len(terms)-most))
	}
	return strings.Join(words, ", ")
}

func printCandidate(out *term.Screen, c rpc.Candidate) {
	verdict := out.Paint(term.Dim, "left out")
	if c.Chosen {
		verdict = out.Paint(term.Green, "chosen")
	}
	figures := fmt.Sprintf("%s likely to help, score %.1f", percent(c.Confidence), c.Score)
	if c.Cosine != nil {
		figures += fmt.Sprintf(", cosine %.2f", *c.Cosine)
	}
	out.Printf("\n  %s  %s, %s\n", out.Paint(term.Cyan, plain.Line(c.ID)), verdict, figures)
	out.Snippet("    ", c.Snippet, c.Highlights)
	if c.Chosen {
		out.Block("    ", term.Normal, "Chosen because "+plain.Line(c.Reason)+".")
	}
	slices.SortStableFunc(c.Signals, func(a, b rpc.Signal) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	printSignals(out, "For: ", c.Signals, 1)
	printSignals(out, "Against: ", c.Signals, -1)
}

// startingOdds names the signal that every candidate has, and that sets none apart.
const startingOdds = "starting odds"

// printSignals names the strongest signals that have the given sign.
func printSignals(out *term.Screen, label string, signals []rpc.Signal, sign float64) {
	const most, weakest = 4, 0.25
	var names []string
	for _, signal := range signals {
		if signal.Value*sign >= weakest && signal.Name != startingOdds && len(names) < most {
			names = append(names, plain.Line(signal.Name))
		}
	}
	if len(names) > 0 {
		out.Block("    ", term.Dim, label+strings.Join(names, "; ")+".")
	}
}
