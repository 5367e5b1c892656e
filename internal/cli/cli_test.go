package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

func TestProgressFitsAnyTerminal(t *testing.T) {
	p := rpc.Progress{BytesDone: 5e8, BytesTotal: 2e9, FilesDone: 10, FilesTotal: 3000}
	for width := range 120 {
		if line := progressLine(p, width); utf8.RuneCountInString(line) > width {
			t.Errorf("%q is wider than %d", line, width)
		}
	}
	if got, want := progressLine(p, 79), "Importing ██████░░░░░░░░░░░░░░░░░░  25%  500.0 MB of 2.0 GB, 10 of 3,000 files"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(rootCommand(new(app)))
}
