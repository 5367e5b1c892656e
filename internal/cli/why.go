package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// outcomes puts the daemon's outcomes into words, in the order that usage lists them.
var outcomes = []struct{ name, words string }{
	{"recalled", "recalled"},
	{"no_match", "nothing relevant enough"},
	{"routine", "a routine prompt"},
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

func (a *app) whyCommand() *cobra.Command {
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
	limit := positive(5)
	cmd.Flags().VarP(&limit, "limit", "k", "show at most N prompts or candidates")
	session := cmd.Flags().String("session", "", "show only the prompts of the session with this `ID`")
	scope := scopeFlag(cmd)
	scope.value, cmd.Flag("scope").DefValue = "", "auto_recall_scope"
	a.jsonFlag(cmd)
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) error {
		if len(args) == 0 {
			return a.printRecallLog(ctx, client, rpc.RecallLogParams{SessionID: *session, Limit: int(limit)})
		}
		cwd, _ := os.Getwd() // without one there is no current project, which the outcome says
		return a.printExplanation(ctx, client, rpc.ExplainParams{Prompt: strings.Join(args, " "), Cwd: cwd, Scope: scope.value}, int(limit))
	})
	return cmd
}

const noPromptsYet = "No prompts yet. They appear here once an agent's hooks are installed"

func (a *app) printRecallLog(ctx context.Context, client *rpc.Client, params rpc.RecallLogParams) error {
	log, err := call(ctx, client, rpc.RecallLog, params)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(log)
	}
	if len(log.Prompts) == 0 && params.SessionID != "" {
		fmt.Fprintln(a.out, "No prompts from that session. Give its whole id, as 'sessions --json' prints it.")
	} else if len(log.Prompts) == 0 {
		fmt.Fprintf(a.out, "%s ('%s').\n", noPromptsYet, a.commandLine("install"))
	}
	for _, prompt := range log.Prompts {
		result := "silent: " + outcomeWords(prompt.Outcome)
		if len(prompt.Given) > 0 {
			result = a.out.paint(green, fmt.Sprintf("given %s", count(prompt.Tokens, "token")))
		}
		facts := slices.DeleteFunc([]string{age(prompt.Time, time.Now()), plain.Line(prompt.Agent), place(prompt.Project)}, func(s string) bool { return s == "" })
		fmt.Fprintf(a.out, "%s  %s  %s\n", a.out.paint(bold, strings.Join(facts, " · ")), result, a.out.paint(dim, fmt.Sprintf("%.1f ms", prompt.Milliseconds)))
		if prompt.Fallback != "" {
			a.out.block("  ", yellow, "by words alone: "+plain.Line(prompt.Fallback))
		}
		for _, given := range prompt.Given {
			fmt.Fprintf(a.out, "  %s  %s\n", a.out.paint(cyan, plain.Line(given.ID)), a.out.paint(dim, "confidence "+percent(given.Confidence)))
			a.out.snippet("    ", cmp.Or(given.Snippet, "(no longer stored)"), nil)
		}
	}
	return nil
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func (a *app) printExplanation(ctx context.Context, client *rpc.Client, params rpc.ExplainParams, limit int) error {
	if _, err := a.awaitImport(ctx, client); err != nil {
		return err
	}
	result, err := call(ctx, client, rpc.RecallExplain, params)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(result)
	}
	if result.Context == "" {
		fmt.Fprintln(a.out, a.out.paint(bold, "Silent: "+outcomeWords(result.Outcome)+"."))
	} else {
		fmt.Fprintln(a.out, a.out.paint(bold, "The agent would be given:"))
		a.out.block("  ", normal, result.Context)
	}
	if len(result.Terms) > 0 {
		fmt.Fprintf(a.out, "\n%s %s\n", a.out.paint(bold, "Words"), a.out.paint(dim, "(weight, and memories that have it)"))
		a.out.block("  ", normal, describeTerms(result.Terms))
	}
	if len(result.Candidates) > 0 {
		fmt.Fprintf(a.out, "\n%s %s\n", a.out.paint(bold, "Candidates"), a.out.paint(dim, "(the first needs "+percent(result.Needed)+" confidence)"))
	}
	for _, candidate := range result.Candidates[:min(len(result.Candidates), limit)] {
		a.printCandidate(candidate)
	}
	a.noteFallback(result.Fallback)
	return nil
}

func describeTerms(terms []rpc.Term) string {
	const most = 16
	slices.SortStableFunc(terms, func(a, b rpc.Term) int { return cmp.Compare(b.Weight, a.Weight) })
	var words []string
	for _, term := range terms[:min(len(terms), most)] {
		words = append(words, fmt.Sprintf("%s (%.2f, %s)", term.Text, term.Weight, number(term.Found)))
	}
	if len(terms) > most {
		words = append(words, fmt.Sprintf("and %d more", len(terms)-most))
	}
	return strings.Join(words, ", ")
}

func (a *app) printCandidate(c rpc.Candidate) {
	verdict := a.out.paint(dim, "left out")
	if c.Chosen {
		verdict = a.out.paint(green, "chosen")
	}
	figures := fmt.Sprintf("confidence %s, score %.1f", percent(c.Confidence), c.Score)
	if c.Cosine != nil {
		figures += fmt.Sprintf(", cosine %.2f", *c.Cosine)
	}
	fmt.Fprintf(a.out, "\n  %s  %s, %s\n", a.out.paint(cyan, plain.Line(c.ID)), verdict, figures)
	a.out.snippet("    ", c.Snippet, c.Highlights)
	if len(c.Signals) == 0 {
		a.out.block("    ", dim, "It shares only common words with the prompt.")
		return
	}
	slices.SortStableFunc(c.Signals, func(a, b rpc.Signal) int { return cmp.Compare(b.Value, a.Value) })
	var reasons []string
	for _, signal := range c.Signals {
		if math.Abs(signal.Value) >= 0.05 {
			reasons = append(reasons, fmt.Sprintf("%+.1f %s", signal.Value, signal.Name))
		}
	}
	a.out.block("    ", dim, strings.Join(reasons, ", "))
}
