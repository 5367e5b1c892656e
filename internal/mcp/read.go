package mcp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/prose"
	"aforesaid/rpc"
)

// This file lays out what get returns. What was asked and answered comes first, and
// the rest is shortened to fit, since an agent pays for every page.

const (
	// uncut is a width that every text fits in.
	uncut = 1 << 30
	// pastedBytes is the width of a prompt, beyond which it is mostly a paste.
	pastedBytes = 4000
)

// quoted returns stored text under a heading, with every line indented and its
// middle left out if it is longer than width.
func quoted(heading, text string, width int) string {
	text = strings.TrimRight(plain.Text(text), " \t\n")
	if text == "" {
		return ""
	}
	if len(text) > width {
		text = plain.Head(text, width*3/4) + " […] " + strings.TrimPrefix(prose.Passage(text, prose.Span{Start: len(text), End: len(text)}, width/4), "…")
	}
	return indent + heading + strings.ReplaceAll(text, "\n", "\n"+indent) + "\n"
}

func partText(part rpc.Part, width int) string {
	if part.Teammate != "" {
		return quoted("Teammate: ", part.Text, width)
	}
	if part.Role != "tool" {
		return quoted(map[string]string{"prompt": "User: ", "reply": "Agent: "}[part.Role], part.Text, width)
	}
	return quoted("Tool: ", label(part.Tool)+" ("+part.Ending()+") "+plain.Cut(part.Input, width), uncut) + quoted("Output: ", part.Text, width)
}

func partsText(parts []rpc.Part, width int) string {
	var out strings.Builder
	for _, part := range parts {
		out.WriteString(partText(part, width))
	}
	return out.String()
}

// split parts a memory into what the person said with the agent's plans and answers,
// and the steps between: tool calls, and the remarks that lead to them. A long remark
// may be an answer, but the shorter ones give way before the last answer leaves the first page.
func split(memory rpc.Memory) (said, steps []rpc.Part) {
	for longReply := 600; ; longReply *= 2 {
		said, steps = splitAt(memory, longReply)
		if longReply > bodyBytes || len(partsText(said, pastedBytes)) < bodyBytes*3/4 {
			return said, steps
		}
	}
}

func splitAt(memory rpc.Memory, longReply int) (said, steps []rpc.Part) {
	for i, part := range memory.Parts {
		// A turn may go on after its answer, as when a background job ends, so there can be several.
		rest := memory.Parts[i+1:]
		leadsOn := len(rest) > 0 && rest[0].Role == "tool" && slices.ContainsFunc(rest, func(p rpc.Part) bool { return p.Role == "reply" })
		if part.Role == "tool" || part.Role == "reply" && part.Kind == "" && leadsOn && len(part.Text) < longReply {
			steps = append(steps, part)
		} else {
			said = append(said, part)
		}
	}
	return said, steps
}

func memoryText(memory rpc.Memory, full bool) string {
	text := quoted("Session: ", memory.SessionTitle, titleBytes) + quoted("Branch: ", memory.Branch, labelBytes) + quoted("File: ", memory.Path, uncut) +
		quoted("Previous: ", memory.Previous, labelBytes) + quoted("Next: ", memory.Next, labelBytes)
	if len(memory.Parts) == 0 {
		return text + quoted("", memory.Text, uncut)
	}
	if full {
		return text + quoted("Files: ", strings.Join(memory.Files, ", "), uncut) + partsText(memory.Parts, uncut)
	}
	said, steps := split(memory)
	shortened := false
	for _, part := range said {
		width := uncut
		if part.Role == "prompt" && len(part.Text) > pastedBytes {
			width, shortened = pastedBytes, true
		}
		text += partText(part, width)
	}
	if len(steps) > 0 {
		text += quoted("On the way: ", term.Calls(memory), uncut)
		const reserved = 200 // for the last line
		fitted, whole := fitSteps(steps, bodyBytes-len(text)%bodyBytes-reserved)
		text, shortened = text+fitted, shortened || !whole
	}
	if shortened {
		text += "This is shortened. Call get with full true for every step and its output.\n"
	}
	return text
}

// fitSteps shortens each step until all fit in room, and failing that keeps the last.
func fitSteps(steps []rpc.Part, room int) (text string, whole bool) {
	for _, width := range []int{uncut, 600, 200} {
		if text = partsText(steps, width); len(text) <= room {
			return text, width == uncut
		}
	}
	text = ""
	for i, step := range slices.Backward(steps) {
		if step.Role == "tool" && step.Outcome != "failed" {
			step.Text = ""
		}
		step.Input, step.Text = plain.Line(step.Input), plain.Line(step.Text)
		line := partText(step, 160)
		if len(text)+len(line) > room {
			return fmt.Sprintf("%s(%s left out)\n", indent, term.Count(i+1, "earlier step")) + text, false
		}
		text = line + text
	}
	return text, false
}

func sessionText(whole rpc.TimelineResult, full bool) string {
	const usualPages, narrowest = 3, 300
	s := whole.Session
	text := quoted("Title: ", s.Title, uncut)
	for _, commit := range s.Commits {
		text += quoted("Commit: ", commit.Hash+" "+commit.Subject, titleBytes)
	}
	text += quoted("Pull requests: ", strings.Join(s.PullRequests, ", "), uncut)
	memories := slices.DeleteFunc(whole.Memories, func(m rpc.Memory) bool { return m.Kind != kinds.Exchange && s.Exchanges > 0 })
	body := conversation(memories, uncut)
	for width := bodyBytes / 2; !full && len(body) > usualPages*bodyBytes && width >= narrowest; width = width * 3 / 4 {
		body = conversation(memories, width) + "Long texts are shortened at […]. Call get with an exchange's id for all of it.\n"
	}
	return text + body
}

func conversation(memories []rpc.Memory, width int) string {
	var out strings.Builder
	for _, memory := range memories {
		said, _ := split(memory)
		out.WriteString(strings.TrimSpace("["+label(memory.ID)+"] "+memory.Time.Local().Format("2006-01-02 15:04")+" "+memory.Standing()) + "\n")
		out.WriteString(partsText(said, width) + quoted("On the way: ", term.Calls(memory), uncut))
	}
	return out.String()
}

// citeSession is cite for a session.
func citeSession(s rpc.Session, own string) string {
	facts := []string{s.Started.Local().Format(time.DateOnly), label(s.Agent), "project " + label(s.Project)}
	if last := s.Updated.Local().Format(time.DateOnly); last != facts[0] {
		facts[0] += " to " + last
	}
	if s.Teammate != "" {
		facts = append(facts, "from teammate "+label(s.Teammate))
	}
	if s.Branch != "" {
		facts = append(facts, "branch "+label(s.Branch))
	}
	facts = append(facts, term.Count(s.Exchanges, "exchange"))
	if s.SessionID == own {
		facts = append(facts, "this session")
	}
	return "[" + label(s.ShortID) + "] session of " + strings.Join(facts, ", ")
}

func listSessions(sessions []rpc.Session, own string) string {
	var entries []string
	for _, s := range sessions {
		entry := citeSession(s, own) + "\n" + quoted("", s.Title, uncut) + quoted("It ", term.Made(s), uncut) + quoted("Ended: ", s.Ending, uncut)
		entries = append(entries, plain.Cut(strings.TrimSuffix(entry, "\n"), bodyBytes/len(sessions)-1))
	}
	return strings.Join(entries, "\n")
}
