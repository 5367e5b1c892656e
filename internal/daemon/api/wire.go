package api

import (
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/handoff"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/text/shell"
	"aforesaid/internal/vault/pages"
	"aforesaid/rpc"
)

// wireAll converts a list. An empty one becomes [] in JSON, and not null.
func wireAll[T, W any](all []T, wire func(T) W) []W {
	converted := make([]W, len(all))
	for i, one := range all {
		converted[i] = wire(one)
	}
	return converted
}

func wireMode(mode vectors.Mode) (name, fallback string) {
	if mode == vectors.Hybrid {
		return rpc.ModeHybrid, ""
	}
	return rpc.ModeLexical, mode.Reason()
}

func wirePauses(v store.View) ([]rpc.Pause, error) {
	pauses, err := v.Pauses(false)
	return wireAll(pauses, wirePause), err
}

func wirePause(p store.Pause) rpc.Pause {
	return rpc.Pause{Project: p.ProjectName, SessionID: p.Session, Since: p.Since}
}

func wireNote(n *store.Note) *rpc.Note {
	if n == nil {
		return nil
	}
	return &rpc.Note{Kind: n.Kind, Subject: n.Subject, Relation: n.Relation, Object: n.Object, Supersedes: n.Supersedes, SupersededBy: n.SupersededBy}
}

// wireOpening presents a memory that no query found.
func wireOpening(m store.Memory) rpc.Hit { return wireHit(recall.Opening(m)) }

func wireSession(s store.ListedSession) rpc.Session {
	saves := wireAll(s.Saves, func(save store.Save) rpc.Save {
		return rpc.Save{Time: save.Time, Reason: save.Reason, Through: save.Through, Checkpoint: save.Checkpoint, Asked: save.Asked, Answered: save.Answered}
	})
	session := rpc.Session{
		Agent: s.Agent, SessionID: s.ID, Project: s.ProjectName, HumanMessages: s.HumanMessages, Exchanges: s.Exchanges,
		Started: s.Started, Updated: s.Updated, Title: s.Title, SourceMissing: s.SourceMissing,
		Workspace: s.Workspace, ProjectID: s.ProjectID, Saves: saves, Scripted: s.Scripted,
		ShortID: s.ShortID, Branch: s.Branch, Ending: s.Ending, Machine: s.Machine, Teammate: s.Teammate,
	}
	if filepath.IsAbs(s.Dir) {
		session.Folder = s.Dir
	}
	if argv := agent.Find(s.Agent).Commands.Resuming(s.ID); argv != nil && s.HasTranscript {
		session.Resume = &rpc.Resume{Folder: session.Folder, Argv: argv, Line: shell.Line(session.Folder, argv)}
	}
	for _, a := range s.Annotations {
		switch a.Action {
		case store.ActionCommit:
			session.Commits = append(session.Commits, rpc.Commit{Hash: a.Input, Subject: a.Text})
		case store.ActionPullRequest:
			session.PullRequests = append(session.PullRequests, a.Text)
		}
	}
	return session
}

func wireHandoff(h handoff.Handoff) rpc.HandoffResult {
	return rpc.HandoffResult{Text: h.Text, Agent: h.From.Agent, SessionID: h.From.ID, Updated: h.From.Updated, Running: h.Running, Explicit: h.Explicit}
}

func wireHit(h recall.Hit) rpc.Hit {
	hit := rpc.Hit{
		ID: h.ID, Kind: h.Kind, Agent: h.Agent, SessionID: h.SessionID, MessageID: h.MessageID,
		Project: h.ProjectName, Time: h.Time, Score: h.Score, Snippet: h.Snippet.Text, Path: h.Path, Note: wireNote(h.Note), Title: handoff.MemoryTitle(h.Memory),
		ProjectID: h.ProjectID, Muted: h.Muted, Undone: h.Undone, Imported: h.Sender == store.SenderImport,
		Weak: h.Weak, SessionShortID: h.SessionName.ShortID, SessionTitle: h.SessionName.Title, Machine: h.Machine, Teammate: h.Teammate,
	}
	for _, span := range h.Snippet.Highlights {
		hit.Highlights = append(hit.Highlights, rpc.Span(span))
	}
	return hit
}

func wirePart(entry store.Entry) rpc.Part {
	part := rpc.Part{Role: entry.Role, Text: entry.Text, Tool: entry.Tool, Input: entry.Input}
	part.InputCut, part.TextCut = entry.Cut()
	if entry.HasDiff() {
		part.Kind = "diff"
	}
	switch {
	case entry.Role != store.RoleTool:
		part.Kind, part.Text, part.Input = entry.Action, entry.Shown(), ""
	case entry.Outcome == store.OutcomeRefused:
		part.Refused = true
	case entry.Outcome != store.OutcomeUnknown:
		part.Outcome = entry.Outcome
	}
	if entry.Action == store.ActionEdit && entry.Outcome == store.OutcomeOK {
		part.Changed = entry.Files()
	}
	return part
}

func wireMemory(m recall.Hit, markdown bool) rpc.Memory {
	out := rpc.Memory{Hit: wireHit(m), Branch: m.Branch, Cwd: m.Dir, Parts: []rpc.Part{}}
	var texts []string
	for _, entry := range m.Entries {
		part := wirePart(entry)
		if entry.Role == store.RolePrompt {
			part.Teammate = m.Teammate
		}
		out.Parts = append(out.Parts, part)
		texts = append(texts, strings.TrimRight(entry.Shown(), "\n"))
		for _, file := range entry.Files() {
			if !slices.Contains(out.Files, file) {
				out.Files = append(out.Files, file)
			}
		}
	}
	out.Text = strings.Join(texts, "\n\n")
	if markdown {
		out.Markdown = pages.Markdown(m.Memory, out.Title)
	}
	return out
}
