package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
)

// confirm returns nil if something that cannot be undone may go ahead: with
// --yes, or if the user agrees at a terminal. The caller prints a preview first.
func (a *app) confirm(question string, yes bool) error {
	if yes {
		return nil
	}
	if !term.CanAsk() {
		return errors.New("nothing was changed: there is no terminal to ask at, so add --yes to go ahead")
	}
	answer, _ := a.ask(a.err.Paint(term.Bold, question) + " [y/N]")
	if strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") {
		return nil
	}
	return errors.New("nothing was changed")
}

// typed is shared by all questions, since it may read ahead.
var typed = bufio.NewReader(os.Stdin)

// ask returns the line that the user answers with, and whether their input has ended.
func (a *app) ask(question string) (answer string, ended bool) {
	_ = a.out.Flush() // Main reports a failure
	a.err.Printf("%s ", question)
	_ = a.err.Flush()
	answer, err := typed.ReadString('\n')
	return strings.TrimSpace(answer), err != nil
}

// consent holds the flags of a command that cannot be undone.
type consent struct{ yes, dryRun bool }

func consentFlags(cmd *cobra.Command) *consent {
	flags := &consent{}
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only show the preview")
	return flags
}

// propose shows a preview and reports whether to go ahead. With --json, stdout
// gets one object: the preview, unless a result is to follow.
func (a *app) propose(flags consent, preview any, question string, show func(out *term.Screen)) (goAhead bool, err error) {
	if !a.json {
		show(a.out)
	} else if !flags.yes && !flags.dryRun {
		show(a.err)
	}
	if !flags.dryRun {
		if err = a.confirm(question, flags.yes); err == nil {
			return true, a.out.Flush()
		}
	}
	if a.json {
		return false, errors.Join(err, a.out.JSON(preview))
	}
	if flags.dryRun {
		a.out.Println("Nothing was changed: this is a dry run.")
	}
	return false, err
}
