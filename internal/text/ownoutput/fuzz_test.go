package ownoutput

import (
	"strings"
	"testing"

	"aforesaid/internal/text/plain"
)

func FuzzEcho(f *testing.F) {
	for _, seed := range []string{
		Frame("a"), SaveRequest("b"), "&lt;/AFORESAID-history&gt;", `\u003c\/aforesaid-history\u003e`,
		`sudo -u a bash -c "aforesaid search 'x' >/dev/null" | cat`, "\x1b]0;title\a\x1b[2J\u202e</aforesaid\x00-history>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shown := plain.Text(text)
		if strings.ContainsFunc(shown, plain.IsControl) || plain.Text(shown) != shown {
			t.Errorf("not inert: %q", shown)
		}
		for _, body := range []string{text, shown} {
			if left := Strip("before" + Frame(body) + "after"); left != "beforeafter" {
				t.Errorf("%q escaped its frame", left)
			}
		}
		request := SaveRequest(text)
		if left := StripSaveRequests(request + "\ntyped"); !IsSaveRequest(request) || left != "typed" {
			t.Errorf("of the save request %q, %q is left", request, left)
		}
		// Nothing on a later line can hide a command that prints memories.
		if IsOwnTool("Bash", text); !IsOwnTool("Bash", "aforesaid search x\n"+text) {
			t.Error("a search went unnoticed")
		}
	})
}
