package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// confirm returns nil if something that cannot be undone may go ahead: with
// --yes, or if the user agrees at a terminal. The caller prints a preview first.
func (a *app) confirm(question string, yes bool) error {
	if yes {
		return nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return errors.New("nothing was changed: there is no terminal to ask at, so add --yes to go ahead")
	}
	_ = a.out.Flush() // Main reports a failure
	fmt.Fprintf(a.err, "%s [y/N] ", a.err.paint(bold, question))
	_ = a.err.Flush()
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	return errors.New("nothing was changed")
}
