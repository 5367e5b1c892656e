package recall

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/text/excerpt"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
)

// In bytes. Room that is left over stays unused: every token costs the user.
const (
	shortestQuote = 200
	// The likeliest memory has the most room.
	firstQuote, furtherQuote = 1200, 620
	// askedWidth is all that a request has, unless its answer leaves more.
	askedWidth = 300
	leadWidth  = 180
)

// Frame quotes the chosen memories in at most limit bytes, without the sentences
// that the session has been told. It drops from Chosen those that are left with
// nothing to say, or do not fit.
func (d *Decision) Frame(limit int, told excerpt.Told) string {
	room := limit - len(ownoutput.Frame(""))
	d.Chosen = d.Chosen[:min(len(d.Chosen), max(room/shortestQuote, 1))]
	var quotes []string
	var quoted []*Judged
	for i, j := range d.Chosen {
		width := furtherQuote
		if len(quoted) == 0 {
			width = firstQuote
		}
		width = min(room/(len(d.Chosen)-i), width) - 1
		heading := d.heading(j)
		body := quote(j.Memory, j.lead, d.ranking.commandsWorthQuoting(j.Memory, j.Part), excerpt.Wanted{Weights: d.ranking.partWeights(j.Part), Width: width - len(heading), Told: told})
		if body == "" {
			continue
		}
		quotes, quoted = append(quotes, plain.Cut(heading+body, width)), append(quoted, j)
		room -= len(quotes[len(quotes)-1]) + 1
	}
	if len(quoted) == 0 && len(d.Chosen) > 0 {
		d.Outcome = Repeated
	}
	if d.Chosen = quoted; len(quoted) == 0 {
		return ""
	}
	return ownoutput.Frame(strings.Join(quotes, "\n"))
}

func (d *Decision) heading(j *Judged) string {
	heading := fmt.Sprintf("[%s] %s, %s", j.ID, j.Time.Local().Format("2006-01-02"), cmp.Or(j.Agent, j.Kind))
	if j.Teammate != "" {
		heading += ", from teammate " + j.Teammate
	}
	switch {
	case j.Project != d.Project:
		heading += ", project " + plain.CutLine(j.ProjectName, 40)
	case j.Branch != "" && j.Branch == d.branch:
		heading += ", on this branch"
	}
	if j.Revises != "" {
		heading += ", later than " + j.Revises
	}
	return heading
}

// leadOf gives a line that says what a prompt such as "yes" was about: the agent's question before
// it, or else the last request that had a subject.
func leadOf(v store.View, m store.Memory) (string, error) {
	const mostTurns = 6
	if handoff.StandsAlone(m.Prompt()) {
		return "", nil
	}
	for turn := 0; turn < mostTurns && m.Previous != 0; turn++ {
		var err error
		if m, err = v.Extract(m.Previous, store.WithoutOutput, store.Outline); err != nil || m.Muted || m.Undone {
			return "", err
		}
		if question := excerpt.Question(m.Answer(), leadWidth); turn == 0 && handoff.StandsAlone(question) {
			return line("Earlier, agent", question), nil
		}
		if handoff.StandsAlone(m.Prompt()) {
			return line("Earlier, "+strings.ToLower(speaker(m)), request(m.Entries[0], excerpt.Wanted{Width: leadWidth})), nil
		}
	}
	return "", nil
}

// speaker keeps a teammate's words from passing for the user's.
func speaker(m store.Memory) string {
	if m.Teammate != "" {
		return "Teammate"
	}
	return "User"
}

// request shortens a prompt. A plan's heading says more than any passage of it.
func request(prompt store.Entry, wanted excerpt.Wanted) string {
	if prompt.Action == store.ActionPlan {
		return "Plan: " + handoff.Subject(prompt, leadWidth)
	}
	return excerpt.OfPrompt(prompt.Shown(), wanted)
}

// quote tells what was asked and what was concluded. Every line is indented,
// so stored text cannot pass for a citation. It returns "" if the reader has
// been told the conclusion already.
func quote(m store.Memory, lead string, steps []string, wanted excerpt.Wanted) string {
	var asked []string
	askedLabel := speaker(m)
	for _, entry := range m.Entries {
		switch entry.Role {
		case store.RolePrompt:
			asked = append(asked, entry.Shown())
		case store.RoleText:
			asked, askedLabel = append(asked, entry.Text), "Text"
		}
	}
	room, answer := wanted.Width, handoff.Conclusion(m)
	if len(lead) >= room/3 {
		lead = ""
	}
	var work string
	for _, step := range steps {
		if len(work)+len(step) <= room*2/5 || answer == "" && len(work)+len(step) <= room*2/3 {
			work += step
		}
	}
	if changed := line("Changed", changedFiles(m)); len(work)+len(changed) <= room/4 {
		work += changed
	}
	room -= len(lead) + len(work) + len(speaker(m)) + len("\n  : \n  Agent, further: ")
	// Either half may have what the other does not need.
	wanted.Width = min(room-min(len(answer), room*3/5), max(askedWidth, room-len(answer)))
	question := excerpt.OfPrompt(strings.Join(asked, "\n"), wanted)
	if len(m.Entries) > 0 && m.Entries[0].Action == store.ActionPlan {
		question = request(m.Entries[0], wanted)
	}
	wanted.Width = room - len(question)
	concluded, answerLabel := excerpt.OfAnswer(answer, wanted), "Agent"
	if wanted.Told.HasPartOf(plain.Head(answer, 2*askedWidth)) {
		answerLabel = "Agent, further"
	}
	if concluded == "" {
		if wanted.Told = nil; excerpt.OfAnswer(answer, wanted) != "" {
			return ""
		}
		wanted.Width = room
		question = excerpt.OfPrompt(strings.Join(asked, "\n"), wanted)
	}
	return lead + line(askedLabel, question) + work + line(answerLabel, concluded)
}

// changedFiles names the first few files that m edited.
func changedFiles(m store.Memory) string {
	const most = 4
	var names []string
	for _, e := range m.Entries {
		for _, file := range e.Files() {
			name := path.Base(strings.ReplaceAll(file, `\`, "/"))
			if e.Action == store.ActionEdit && e.Outcome == store.OutcomeOK && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	text := plain.Line(strings.Join(head(names, most), ", "))
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}

func line(label, text string) string {
	if text == "" {
		return ""
	}
	return "\n  " + label + ": " + text
}
