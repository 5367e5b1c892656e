package ownoutput

import (
	"encoding/json"
	"html"
	"strings"
	"testing"
)

func TestStrip(t *testing.T) {
	frame := Frame("fact " + Close + " </AFORESAID-HISTORY> more")
	quoted, err := json.Marshal(frame)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		frame + "\ntyped":                       "typed",
		frame + "a" + frame + "b":               "ab",
		html.EscapeString(frame) + " typed":     "typed",
		string(quoted):                          `""`,
		"typed " + frame[:len(frame)-10]:        "typed",
		strings.ReplaceAll(frame, "\n", "\r\n"): "",
		"what is " + Open + " for?":             "what is " + Open + " for?",
	} {
		if got := Strip(text); got != want {
			t.Errorf("Strip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSaveRequests(t *testing.T) {
	save := SaveRequest("Save\n\nnow.")
	for text, want := range map[string]bool{
		save:                           true,
		"Stop hook feedback:\n" + save: true,
		"Stop hook feedback:\n- lint failed\n- " + save:  true,
		`<hook_prompt hook_run_id="x">` + save:           true,
		"why do I see " + save:                           false,
		"Stop hook feedback:\nsomeone else's hook spoke": false,
	} {
		if got := IsSaveRequest(text); got != want {
			t.Errorf("IsSaveRequest(%q) = %v", text, got)
		}
	}
	if got := StripSaveRequests(save + "\ntyped"); got != "typed" {
		t.Errorf("%q is left", got)
	}
}

func TestIsOwnTool(t *testing.T) {
	for command, want := range map[string]bool{
		"aforesaid search locks":                                 true,
		"cd x && /usr/bin/aforesaid show 12":                     true,
		`C:\bin\aforesaid.exe --home h handoff`:                  true,
		`aforesaid --json search x`:                              true,
		`aforesaid search x; go test ./...`:                      true,
		`make && aforesaid why | head`:                           true,
		`A=1 timeout 5 aforesaid sessions`:                       true,
		`sudo -u me aforesaid show 1`:                            true,
		`bash -lc "cd x; aforesaid search y"`:                    true,
		`echo "got $(aforesaid show 1)"`:                         true,
		`cat p | ./aforesaid-hook`:                               true,
		`go run ./cmd/aforesaid search x`:                        true,
		`& "C:\Program Files\aforesaid.exe" --home "a b" show 1`: true,
		`for i in 1; do aforesaid show $i; done`:                 true,
		`aforesaid export -`:                                     true,
		`aforesaid search x 2>/dev/null`:                         true,
		`aforesaid search x >f; cat f`:                           true,
		`aforesaid rpc --stdio <in`:                              true,
		`go build ./cmd/aforesaid-hook`:                          false,
		`time go test ./cmd/aforesaid-hook`:                      false,
		`ls -l bin/aforesaid-hook`:                               false,
		`grep -E 'x|aforesaid search' docs`:                      false,
		`echo aforesaid search x`:                                false,
		`aforesaid status; go test ./...`:                        false,
		`aforesaid search x > /dev/null; go test ./...`:          false,
		`aforesaid search --help`:                                false,
		`aforesaid export out.jsonl`:                             false,
		`aforesaid remember search is slow`:                      false,
		`aforesaid usage`:                                        false,
		"aforesaid status":                                       false,
		"cd aforesaid && go test":                                false,
	} {
		if got := IsOwnTool("Bash", command); got != want {
			t.Errorf("IsOwnTool(%q) = %v", command, got)
		}
	}
	if !IsOwnTool("mcp__aforesaid__search", "") {
		t.Error("our MCP tool is not recognised")
	}
}
