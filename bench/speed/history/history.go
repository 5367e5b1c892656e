// Package history writes a seeded history of Claude Code and Codex sessions.
package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/internal/testenv/world"
)

// Projects is how many the sessions are spread over. The first are the busiest.
const Projects = 20

// Exchange is what one prompt led to.
type Exchange struct {
	Project                int
	Session, Prompt, Reply string
	// Tools is the commands that ran, with their output.
	Tools string
}

// Plan is a history to write.
type Plan struct {
	Seed      uint64
	Exchanges int
	// End is when the last session starts. The first starts a year before.
	End time.Time
}

// Dir is the folder of a project.
func Dir(w *world.World, project int) string {
	return filepath.Join(w.UserHome, "code", fmt.Sprintf("project%02d", project))
}

// Write writes the transcripts, oldest first, and shows visit each exchange.
func (p Plan) Write(w *world.World, visit func(Exchange)) (files int, bytes int64, err error) {
	const year, meanSession = 365 * 24 * time.Hour, 25
	for project := range Projects {
		if err := world.WriteFile(filepath.Join(Dir(w, project), ".git", "HEAD"), []byte("ref: refs/heads/main\n")); err != nil {
			return 0, 0, err
		}
	}
	v := NewVoice(p.Seed)
	for written := 0; written < p.Exchanges; files++ {
		length := min(1+int(v.ExpFloat64()*meanSession), p.Exchanges-written)
		written += length
		project, shape := v.IntN(1+v.IntN(Projects)), world.Claude
		if files < Projects { // so that each has some
			project = files
		}
		if v.IntN(4) == 0 {
			shape = world.Codex
		}
		t := w.Transcript(shape, fmt.Sprint(p.Seed, "/", files), Dir(w, project))
		t.Clock = p.End.Add(-time.Duration(float64(year) * (1 - float64(written)/float64(p.Exchanges)))).UTC().Truncate(time.Second)
		text := v.Session(t, project, length, visit)
		bytes += int64(len(text))
		if err := t.Append(text); err != nil {
			return files, bytes, err
		}
		if err := os.Chtimes(t.Path, t.Clock, t.Clock); err != nil {
			return files, bytes, err
		}
	}
	return files, bytes, nil
}

// Session returns the lines of that many exchanges.
func (v *Voice) Session(t *world.Transcript, project, exchanges int, visit func(Exchange)) string {
	var lines strings.Builder
	for i := range exchanges {
		if i%8 == 0 {
			v.changeSubject(project)
		}
		e := Exchange{Project: project, Session: t.ID, Prompt: v.Prose(8 + int(v.ExpFloat64()*20)), Reply: v.Prose(20 + int(v.ExpFloat64()*90))}
		if v.IntN(10) == 0 {
			e.Prompt = v.pick([]string{"yes", "run the tests", "continue", "commit this", "looks good, thanks"})
		}
		lines.WriteString(t.Prompt(e.Prompt))
		for range v.IntN(6) {
			file := v.file(project)
			command, output := "cat -n "+file, v.code(4+v.IntN(30))
			switch kind := v.IntN(3); {
			case kind == 0:
				command, output = "make test TEST="+v.identifier(), v.Log(12+v.IntN(90))
			case kind == 1 && t.Shape == world.Claude:
				e.Tools += file + "\n"
				lines.WriteString(t.Edit(filepath.Join(t.Cwd, file), v.identifier()))
				continue
			}
			e.Tools += command + "\n" + output
			lines.WriteString(t.Command(command, output))
		}
		lines.WriteString(t.Reply(e.Reply))
		visit(e)
	}
	return lines.String()
}
