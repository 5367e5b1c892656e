package fixes

import (
	"slices"
	"strings"
	"unicode"

	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/shell"
)

// An attempt is a call, read into steps.
type attempt struct {
	store.PastCall
	steps []shell.Step
	// complaint is what it objected to, unless it succeeded or its failure was an ordinary one.
	complaint string
}

func attemptOf(call store.PastCall) attempt {
	a := attempt{PastCall: call}
	if call.Outcome != store.OutcomeOK {
		a.complaint = shell.Complaint(call.Text)
	}
	if call.Action == store.ActionRun {
		a.steps = shell.Steps(call.Input)
		return a
	}
	// Any other tool is one step, whose words are its name and its arguments.
	text := call.Tool + " " + call.Input
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`{}[]",:=`, r) })
	a.steps = []shell.Step{{Text: text, Words: words, Program: call.Tool, Destructive: shell.NamesHarm(text)}}
	return a
}

// kind is equal for failures that differ at most in their numbers.
func (a attempt) kind() string {
	return strings.Join(strings.FieldsFunc(a.complaint, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsSpace(r) }), " ")
}

func (a attempt) runs(text string) bool { return hasStep(a.steps, text) }

func hasStep(steps []shell.Step, text string) bool {
	return slices.ContainsFunc(steps, func(s shell.Step) bool { return s.Text == text })
}

// work lists the steps that the command was run for.
func (a attempt) work() []shell.Step {
	return slices.DeleteFunc(slices.Clone(a.steps), func(s shell.Step) bool { return s.Prepares || s.Looks && len(a.steps) > 1 })
}

// blames reports whether the complaint, or the lines just after it, name a word of the command.
func (a attempt) blames(word string) bool {
	const near = 300
	_, after, _ := strings.Cut(a.Text, a.complaint)
	said := a.complaint + " " + plain.Head(after, near)
	word = strings.Trim(word, `"'`)
	name, _, _ := strings.Cut(word, "=")
	return slices.ContainsFunc(strings.Fields(said), func(field string) bool {
		field = strings.Trim(field, "\"'`‘’:,.()[]")
		return field != "" && (field == word || field == name || field == strings.TrimLeft(name, "-"))
	})
}

// without returns the words that others lacks.
func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}
