package turn

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
)

// titleBytes keeps a notice within one line of a terminal.
const titleBytes = 44

// given is what a call's context was made from.
type given struct {
	// handedOver is the session that a handoff describes, if any.
	handedOver store.Session
	restored   bool
	recalled   []store.Memory
	rules      int
	// remedy is the command of a known fix, and remedyID its memory.
	remedy, remedyID string
}

// notice returns the line that tells the person what the agent was given, or "".
func (h *Handler) notice(ctx context.Context, c *call, answer Answer) string {
	if answer.Context == "" || !c.settings.ShowRecall || c.Scripted || !agent.Find(c.Agent).Hooks.ShowsNotice {
		return ""
	}
	return "aforesaid " + h.describeGiven(ctx, c)
}

func (h *Handler) describeGiven(ctx context.Context, c *call) string {
	if c.given.remedy != "" {
		return fmt.Sprintf(`recalled a fix: "%s" [%s]`, plain.CutLine(c.given.remedy, titleBytes), c.given.remedyID)
	}
	var parts []string
	if n := c.given.rules; n == 1 {
		parts = append(parts, "gave 1 rule")
	} else if n > 1 {
		parts = append(parts, fmt.Sprintf("gave %d rules", n))
	}
	if c.given.restored {
		parts = append(parts, "restored this session's working state")
	}
	title := plain.CutLine(h.titleOf(ctx, c.given), titleBytes)
	if title != "" {
		title = ` "` + title + `"`
	}
	switch recalled, from := c.given.recalled, c.given.handedOver; {
	case len(recalled) > 1:
		parts = append(parts, fmt.Sprintf("recalled%s [%s] and %d more", title, recalled[0].ID, len(recalled)-1))
	case len(recalled) == 1:
		parts = append(parts, fmt.Sprintf("recalled%s [%s]", title, recalled[0].ID))
	case from.Num != 0:
		parts = append(parts, fmt.Sprintf("handed over%s from %s, %s", title, from.Agent, from.Updated.Local().Format("2006-01-02")))
	}
	return cmp.Or(strings.Join(parts, "; "), "gave the agent this project's history")
}

// titleOf names the first memory that was recalled, or else the session that was handed over.
func (h *Handler) titleOf(ctx context.Context, g given) (title string) {
	switch {
	case len(g.recalled) > 0:
		if title = handoff.MemoryTitle(g.recalled[0]); len(title) < titleBytes/2 { // "yes, do that" names nothing
			title = cmp.Or(plain.Head(g.recalled[0].Answer(), 4*titleBytes), title)
		}
	case g.handedOver.Num != 0:
		// The context counts as given by now, so a failure here must cost only the title.
		title, _ = store.Read(ctx, h.DB, func(v store.View) (string, error) { return handoff.Title(v, g.handedOver.Num) })
	}
	return title
}
