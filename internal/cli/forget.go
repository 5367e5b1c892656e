package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const beyondReach = "The agents' own transcripts, your exports and backups, and later replies that quote this are not erased."

// consent is how a command that cannot be undone was told to go about it.
type consent struct{ yes, dryRun bool }

func (a *app) consentFlags(cmd *cobra.Command) *consent {
	c := &consent{}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "only show the preview")
	a.jsonFlag(cmd)
	return c
}

// propose shows a preview and reports whether to go ahead. With --json, stdout
// gets one object: the preview, unless a result is to follow.
func (a *app) propose(c consent, preview any, question string, show func(to *app)) (goAhead bool, err error) {
	switch {
	case !a.json:
		show(a)
	case !c.yes && !c.dryRun:
		aside := *a
		aside.out = a.err
		show(&aside)
	}
	if !c.dryRun {
		if err = a.confirm(question, c.yes); err == nil {
			return true, a.out.Flush()
		}
	}
	if a.json {
		return false, errors.Join(err, a.out.printJSON(preview))
	}
	if c.dryRun {
		fmt.Fprintln(a.out, "Nothing was changed: this is a dry run.")
	}
	return false, err
}

// callPatiently makes a call of any length, with a bar on a terminal.
func callPatiently[P, R any](ctx context.Context, a *app, client *rpc.Client, method rpc.Method[P, R], params P) (R, error) {
	defer a.showProgress(ctx, client)()
	return method.Call(ctx, client, params)
}

// notBlank refuses flags that were given empty, as by an unset shell variable,
// since leaving one out widens what a command does.
func notBlank(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

func (a *app) forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget {ID... | --session ID | --query WORDS}",
		Short: "Erase memories for good",
		Long: `Erase memories, a whole session, or every memory that has all of some words.

It shows what would go, and asks. Once it reports success, the text is in
none of aforesaid's files, and reading the transcripts again does not bring
it back. Copies in forked sessions go too. A forgotten session stays
forgotten if it goes on, and a section takes its whole document with it.

` + beyondReach,
		Example: `  aforesaid forget 3f9c2a71
  aforesaid forget --session 0b5e7c1d
  aforesaid forget --query "staging password" --dry-run
  aforesaid forget --query '"Project Falcon"' --yes`,
		SuggestFor: []string{"delete", "erase", "remove", "rm"},
	}
	var params rpc.ForgetParams
	cmd.Flags().StringVar(&params.SessionID, "session", "", "erase the session whose id is, or starts with, `ID`")
	cmd.Flags().StringVar(&params.Query, "query", "", "erase the memories that have all of these `WORDS`")
	agreed := a.consentFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		ways := slices.DeleteFunc([]bool{len(args) > 0, params.SessionID != "", params.Query != ""}, func(given bool) bool { return !given })
		switch err := notBlank(cmd, "session", "query"); {
		case err != nil:
			return err
		case len(args) > 0 && params.Query != "":
			return errors.New("forget takes ids or --query, not both; put a query's words in quotes")
		case len(ways) != 1, slices.Contains(args, ""):
			return errors.New("forget needs exactly one of: memory ids, --session ID, --query WORDS")
		}
		return nil
	}
	cmd.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, args []string) error {
		params.IDs = args
		return a.forget(ctx, client, params, *agreed)
	})
	return cmd
}

func (a *app) forget(ctx context.Context, client *rpc.Client, params rpc.ForgetParams, agreed consent) (err error) {
	if params.SessionID != "" {
		if _, err := a.awaitImport(ctx, client); err != nil {
			return err
		}
		if params.SessionID, _, err = wholeSessionID(ctx, client, params.SessionID); err != nil {
			return err
		}
	}
	preview, err := callPatiently(ctx, a, client, rpc.MemoryForget, params)
	switch {
	case err != nil:
		return err
	case len(preview.IDs) > 0 || params.Query == "":
	case a.json:
		return a.out.printJSON(preview)
	default:
		fmt.Fprintln(a.out, "No memory has all of those words. Nothing was changed.")
		return nil
	}
	goAhead, err := a.propose(agreed, preview, "Erase for good?", func(to *app) {
		to.printErasure(preview)
		if params.SessionID != "" {
			fmt.Fprintf(to.out, "Nothing more of session %s will be stored.\n", plain.Line(params.SessionID))
		}
	})
	if !goAhead || err != nil {
		return err
	}
	if params.SessionID == "" { // by now a query could match more than was shown
		params = rpc.ForgetParams{IDs: preview.IDs}
	}
	params.Confirm = true
	erased, err := callPatiently(ctx, a, client, rpc.MemoryForget, params)
	return a.reportErasure(erased, err)
}

// wholeSessionID completes an id that a listing has shortened. Any other comes
// back as it is.
func wholeSessionID(ctx context.Context, client *rpc.Client, id string) (whole string, stored bool, err error) {
	const shortest = 4
	id = strings.TrimSpace(id)
	list, err := call(ctx, client, rpc.SessionList, rpc.SessionListParams{})
	var found []string
	for _, session := range list.Sessions {
		if session.SessionID == id {
			return id, true, nil
		}
		if len(id) >= shortest && strings.HasPrefix(session.SessionID, id) && !slices.Contains(found, session.SessionID) {
			found = append(found, session.SessionID)
		}
	}
	switch len(found) {
	case 0:
		return id, false, err
	case 1:
		return found[0], true, nil
	}
	return "", false, fmt.Errorf("%s start with %q, such as %s and %s; give more of the id", count(len(found), "session"), id, found[0], found[1])
}

func (a *app) printErasure(preview rpc.Erasure) {
	fmt.Fprintf(a.out, "To be erased: %s.\n", extent(preview))
	for _, hit := range preview.Sample {
		fmt.Fprintln(a.out)
		a.printHeading(hit)
		a.out.snippet("  ", hit.Snippet, hit.Highlights)
	}
	if more := len(preview.IDs) - len(preview.Sample); more > 0 {
		fmt.Fprintf(a.out, "\n%s\n", a.out.paint(dim, "And "+number(more)+" more; --dry-run --json lists every id."))
	}
	fmt.Fprintln(a.out)
}

func extent(e rpc.Erasure) string {
	text := count(len(e.IDs), "memory")
	if e.Sessions > 0 {
		text += " from " + count(e.Sessions, "session")
	}
	return text
}

func (a *app) reportErasure(erased rpc.Erasure, err error) error {
	switch {
	case hasCode(err, rpc.CodeUnavailable):
		return fmt.Errorf("%w\nAn erasure that had begun is finished when the daemon next starts", err)
	case err != nil:
		return err
	case a.json:
		return a.out.printJSON(erased)
	}
	fmt.Fprintf(a.out, "Erased %s.\n", extent(erased))
	a.out.block("", dim, beyondReach)
	return nil
}
