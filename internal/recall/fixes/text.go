package fixes

import (
	"fmt"
	"strings"

	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
)

const (
	// MaxBytes bounds a framed fix.
	MaxBytes = 600
	// A remedy is never cut, since half of a command may do something else.
	longestRemedy = 200
)

// Remedy is the command that worked, or the commands that were needed first.
func (f Fix) Remedy() string {
	var texts []string
	for _, s := range f.remedy {
		texts = append(texts, s.Text)
	}
	return strings.Join(texts, " && ")
}

// Frame is what an agent is told after the same failure.
func (f Fix) Frame() string {
	return ownoutput.Frame(f.line("On " + f.failed.Time.Local().Format("2006-01-02")))
}

func (f Fix) warning(sessions int) string {
	return f.line(fmt.Sprintf("In %d recent sessions", sessions))
}

// line shares the room that the remedy leaves between the command and its complaint.
func (f Fix) line(when string) string {
	ending := "This worked instead: `" + f.Remedy() + "`"
	if f.first {
		ending = "It worked after: `" + f.Remedy() + "`"
	}
	with := func(step, complaint string) string {
		return fmt.Sprintf("[%s] %s `%s` failed with \"%s\". %s", f.MemoryID(), when, step, complaint, ending)
	}
	room := MaxBytes - len(ownoutput.Frame(with("", "")))
	step := plain.CutLine(f.step.Text, room/2)
	return with(step, plain.CutLine(f.failed.complaint, room-len(step)))
}
