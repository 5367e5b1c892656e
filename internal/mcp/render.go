package mcp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// In bytes. A result stays under 9,000, since agents cut longer ones or move
// them to a file.
const (
	bodyBytes  = 8000
	labelBytes = 80
	titleBytes = 160
	// sameStart is how much of a title a snippet must have to stand for it.
	sameStart = 40
	// indent keeps stored text from passing for a citation.
	indent = "  "
)

// cite returns the line that says what a memory is, and when and where it is from.
func cite(hit rpc.Hit, session string) string {
	date, kind := "undated", ""
	if !hit.Time.IsZero() {
		date = hit.Time.Local().Format(time.DateOnly)
	}
	if hit.Kind != kinds.Exchange {
		kind = hit.Kind
	}
	if hit.Note != nil && hit.Note.Kind != "" {
		kind += " (" + hit.Note.Kind + ")"
	}
	facts := []string{date, kind, hit.Standing(), hit.Agent}
	if hit.Project != "" {
		facts = append(facts, "project "+hit.Project)
	}
	if session != "" && hit.SessionID == session {
		facts = append(facts, "this session")
	} else if hit.SessionShortID != "" {
		facts = append(facts, "session "+hit.SessionShortID)
	}
	if hit.Weak {
		facts = append(facts, "weak match")
	}
	if hit.Note != nil && hit.Note.SupersededBy != "" {
		facts = append(facts, "superseded by "+hit.Note.SupersededBy)
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	for i, fact := range facts {
		facts[i] = label(fact)
	}
	return "[" + label(hit.ID) + "] " + strings.Join(facts, ", ")
}

func label(text string) string { return plain.CutLine(text, labelBytes) }

func listHits(hits []rpc.Hit, session string) string {
	var entries []string
	room := bodyBytes
	for i, hit := range hits {
		entry := cite(hit, session)
		snippet := plain.Line(hit.Snippet)
		share := room/(len(hits)-i) - 1
		title := plain.CutLine(hit.Title, min(titleBytes, share/5))
		if title != "" && !strings.Contains(snippet, plain.Head(strings.TrimSuffix(title, "…"), sameStart)) {
			entry += "\n" + indent + title
		}
		entry = plain.Cut(entry+"\n"+indent+snippet, share)
		entries = append(entries, entry)
		room -= len(entry) + 1
	}
	return strings.Join(entries, "\n")
}

// showPage returns one page of text, counting from 1, under its citation.
func showPage(citation, text string, page int) (string, error) {
	pages := paginate(strings.TrimSuffix(text, "\n"))
	if page > len(pages) {
		return "", refuse("This ends on page %d. Ask for that page or an earlier one.", len(pages))
	}
	body := citation + "\n" + pages[page-1]
	if page < len(pages) {
		body += fmt.Sprintf("\nPage %d of %d. Call get with page %d for more.", page, len(pages), page+1)
	}
	return ownoutput.Frame(body), nil
}

// paginate breaks at a line's end where one is near.
func paginate(text string) (pages []string) {
	for len(text) > bodyBytes {
		if end := strings.LastIndexByte(text[:bodyBytes], '\n'); end > bodyBytes/2 {
			pages = append(pages, text[:end])
			text = text[end+1:]
			continue
		}
		end := len(plain.Head(text, bodyBytes))
		pages = append(pages, text[:end])
		text = indent + text[end:]
	}
	return append(pages, text)
}
