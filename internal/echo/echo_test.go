package echo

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
		"aforesaid search locks":                true,
		"cd x && /usr/bin/aforesaid show 12":    true,
		`C:\bin\aforesaid.exe --home h handoff`: true,
		"aforesaid status":                      false,
		"cd aforesaid && go test":               false,
	} {
		if got := IsOwnTool("Bash", command); got != want {
			t.Errorf("IsOwnTool(%q) = %v", command, got)
		}
	}
	if !IsOwnTool("mcp__aforesaid__search", "") {
		t.Error("our MCP tool is not recognised")
	}
}
