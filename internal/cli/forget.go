package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

const notErased = "The agents' own transcripts, your exports and backups, and later replies that quote this are not erased."

func forgetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget {ID... | --session ID | --query WORDS}",
		Short: "Erase memories for good",
		Long: `Erase memories, a whole session, or every memory that has all of some words.

It shows what would go, and asks. Once it reports success, the text is in
none of aforesaid's files, and reading the transcripts again does not bring
it back. Copies in forked sessions go too. A forgotten session stays
forgotten if it goes on, and a section takes its whole document with it.

` + notErased,
		Example: `  aforesaid forget 3f9c2a71
  aforesaid forget --session 0b5e7c1d
  aforesaid forget --query "staging password" --dry-run
  aforesaid forget --query '"Project Falcon"' --yes`,
		SuggestFor: []string{"delete", "erase", "remove", "rm"},
	}
	var params rpc.ForgetParams
	cmd.Flags().StringVar(&params.SessionID, "session", "", "erase the session whose id is, or starts with, `ID`")
	cmd.Flags().StringVar(&params.Query, "query", "", "erase the memories that have all of these `WORDS`")
	flags := consentFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := notBlank(cmd, "session", "query"); err != nil {
			return err
		}
		byIDs, bySession, byQuery := len(args) > 0, params.SessionID != "", params.Query != ""
		switch {
		case byIDs && byQuery:
			return errors.New("forget takes ids or --query, not both; put a query's words in quotes")
		case bySession && (byIDs || byQuery), !bySession && !byIDs && !byQuery, slices.Contains(args, ""):
			return errors.New("forget needs exactly one of: memory ids, --session ID, --query WORDS")
		}
		return nil
	}
	return a.clientAction(cmd, func(c *invocation) error {
		params.IDs = c.args
		return forget(c, params, *flags)
	})
}

func forget(c *invocation, params rpc.ForgetParams, flags consent) (err error) {
	if params.SessionID != "" {
		if err := awaitImport(c); err != nil {
			return err
		}
		if params.SessionID, _, err = wholeSessionID(c, params.SessionID); err != nil {
			return err
		}
	}
	preview, err := callWithProgress(c, rpc.MemoryForget, params)
	nothingMatches := params.Query != "" && len(preview.IDs) == 0
	inFile := func(r rpc.Remnant) bool { return r.File != "" }
	if err != nil || nothingMatches && !slices.ContainsFunc(preview.Remains, inFile) {
		return c.report(preview, err, func() {
			c.out.Println("No memory has all of those words. Nothing was changed.")
			printRemains(c.out, preview.Remains)
		})
	}
	goAhead, err := c.propose(flags, preview, "Erase for good?", func(out *term.Screen) {
		if nothingMatches {
			out.Println("No memory has all of those words, but a file has. To be erased: what edits have left behind, and the database's backups.")
			return
		}
		printErasure(out, preview)
		if params.SessionID != "" {
			out.Printf("Nothing more of session %s will be stored.\n", plain.Line(params.SessionID))
		}
	})
	if !goAhead || err != nil {
		return err
	}
	if params.SessionID == "" { // by now a query could match more than was shown
		params = rpc.ForgetParams{IDs: preview.IDs, Check: params.Query}
	}
	params.Confirm = true
	erased, err := callWithProgress(c, rpc.MemoryForget, params)
	return reportErasure(c, erased, err)
}

// wholeSessionID completes an id that a listing has shortened. Any other comes
// back as it is.
func wholeSessionID(c *invocation, id string) (whole string, stored bool, err error) {
	const shortest = 4
	id = strings.TrimSpace(id)
	list, err := call(c, rpc.SessionList, rpc.SessionListParams{IDStart: id, Brief: true})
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
	return "", false, fmt.Errorf("%s start with %q, such as %s and %s; give more of the id", term.Count(len(found), "session"), id, found[0], found[1])
}

func describeErasure(e rpc.Erasure) string {
	text := term.Count(len(e.IDs), "memory")
	if e.Sessions > 0 {
		text += " from " + term.Count(e.Sessions, "session")
	}
	return text
}

func reportErasure(c *invocation, erased rpc.Erasure, err error) error {
	if control.HasCode(err, rpc.CodeUnavailable) {
		return fmt.Errorf("%w\nAn erasure that had begun is finished when the daemon next starts", err)
	}
	return c.report(erased, err, func() {
		c.out.Printf("Erased %s.\n", describeErasure(erased))
		printRemains(c.out, erased.Remains)
		if len(remotesHere(c)) > 0 {
			c.out.Printf("This reaches your remotes at the next sync, or now with '%s'. What only another machine has must be forgotten there.\n", c.commandLine("remote sync"))
		}
		c.out.Block("", term.Dim, notErased)
	})
}

func printRemains(out *term.Screen, remains []rpc.Remnant) {
	for _, r := range remains {
		where := cmp.Or(r.File, term.Count(r.Memories, "memory"))
		out.Println(plain.Line(fmt.Sprintf("%q is still in %s: %s.", r.Text, where, r.Reason)))
	}
}

func printErasure(out *term.Screen, preview rpc.Erasure) {
	out.Printf("To be erased: %s.\n", describeErasure(preview))
	var along []string
	for _, kind := range slices.Sorted(maps.Keys(preview.Along)) {
		along = append(along, term.Count(preview.Along[kind], plain.Line(kind)))
	}
	if len(along) > 0 {
		out.Printf("That includes what repeats or quotes the rest: %s.\n", strings.Join(along, ", "))
	}
	for _, hit := range preview.Sample {
		out.Println()
		printHeading(out, hit)
		out.Snippet("  ", hit.Snippet, hit.Highlights)
	}
	if more := len(preview.IDs) - len(preview.Sample); more > 0 {
		out.Printf("\n%s\n", out.Paint(term.Dim, "And "+term.Number(more)+" more; --dry-run --json lists every id."))
	}
	for _, hit := range preview.Revived {
		out.Printf("\nThis earlier version becomes current again, unless you forget it too:\n")
		printHeading(out, hit)
		out.Snippet("  ", hit.Snippet, nil)
	}
	out.Println()
}
