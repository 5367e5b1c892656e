package recall

import (
	"strings"
	"testing"
)

func TestTheGistOfAPromptIsItsPoint(t *testing.T) {
	const question = "Which queue did we choose for the importer?"
	chatter := strings.Repeat("It has been a long week and there is a lot to get through before the release. ", 4)
	for prompt, want := range map[string]string{
		question:                           question,
		chatter + question + " " + chatter: question,
		"<system-reminder>Be brief.</system-reminder>" + question:                question,
		"It died.\n\npanic: connection refused\n\tat main.go:12\n\tat run.go:40": "It died. panic: connection refused",
	} {
		if got := Gist(prompt, PromptGist); got != want {
			t.Errorf("%q gives %q, want %q", prompt, got, want)
		}
	}
	if got := Gist(chatter, PromptGist); len(got) > PromptGist || !strings.HasPrefix(got, "It has been") {
		t.Errorf("with no question: %q", got)
	}
}
