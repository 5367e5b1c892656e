package rules

import "testing"

func TestForceOfASentence(t *testing.T) {
	for want, sentences := range map[force][]string{
		lasting: {
			"From now on, write amounts in cents.", "please never edit generated files", "You should always sign tags in this repo",
			"Whenever you add a flag, document it.",
		},
		reminding:  {"don’t forget the licence header", "stop adding emojis to headings", "I told you to leave the lockfile alone"},
		directing:  {"no, use pnpm instead of npm", "do not reorder imports", "run the linter before you commit"},
		requesting: {"update the changelog and the version"},
		none: {
			"the spinner never stops", "it starts and never returns", "we never tested the export", "never mind the colours",
			"why do you always reformat the file?", "don't commit yet", "don't do that again", "never change this line",
			"maybe we should always cache the rates", "I don't know where the key is", "the cache is never cleared", "", "ok",
		},
	} {
		for _, sentence := range sentences {
			if got := forceOf(tidy(sentence)); got != want {
				t.Errorf("%q has force %d, want %d", sentence, got, want)
			}
		}
	}
}

func TestOppositesAreNotTheSameRule(t *testing.T) {
	always := gistOf("Always squash the commits.")
	if always.resembles(gistOf("Never squash the commits.")) || !always.resembles(gistOf("Don't forget to squash commits")) {
		t.Error("a prohibition was taken for a demand, or a reminder for a prohibition")
	}
}
