//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestATranscriptReplacedUnseenIsReadAgain(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("a")
	content := tr.Exchange("Name the table.", "It is zqbefore.")
	u.must(tr.Append(content))
	u.sync()
	u.must(u.Stop())

	info, err := os.Stat(tr.Path)
	u.must(err)
	twin := u.write("twin", strings.Replace(content, "zqbefore", "zqlatter", 1))
	u.must(os.Chtimes(twin, info.ModTime(), info.ModTime()))
	u.must(os.Rename(twin, tr.Path))
	u.must(u.Start())
	u.exchangeWith("zqlatter")
}
