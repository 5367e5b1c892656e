package recall

import (
	"cmp"
	"slices"

	"aforesaid/index"
	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/store"
)

// A note was written to be found. A checkpoint only repeats its exchanges.
const noteWeight, checkpointWeight, retiredWeight = 1.3, 0.5, 0.5

const justBehind = 0.99

var (
	noteClass       = indexer.Class(kinds.Note, "")
	checkpointClass = indexer.Class(kinds.Checkpoint, "")
)

func isKind(doc index.Facts, class uint32) bool { return (doc.Class^class)&indexer.KindBits == 0 }

func kindWeight(doc index.Facts) float64 {
	switch {
	case isKind(doc, noteClass):
		return noteWeight
	case isKind(doc, checkpointClass) && doc.Session != 0: // one with no session is a handoff that someone wrote
		return checkpointWeight
	}
	return 1
}

func weightOf(m store.Memory) float64 {
	if m.Note != nil && m.Note.SupersededBy != "" {
		return retiredWeight
	}
	if m.Undone {
		return retiredWeight
	}
	return kindWeight(index.Facts{Class: indexer.Class(m.Kind, ""), Session: uint32(m.Session)})
}

// neverRecalled returns the notes and documents that the agent's prompts are not given.
// Claude Code reads its own memory files, and one that it has deleted is no longer true.
func neverRecalled(v store.View, to string) (map[int64]bool, error) {
	barred, err := v.NeverRecalled()
	if err != nil {
		return nil, err
	}
	sections, err := v.SectionsInMemoryFolders()
	isClaude := cmp.Or(to, agent.Claude) == agent.Claude
	for _, section := range sections {
		if (isClaude || section.Gone) && agent.ClaudeMemoryFolder(section.Path) != "" {
			barred[section.Num] = true
		}
	}
	return barred, err
}

// injectable weighs memories for an agent's prompt, given their weight by project. A
// note of no project is at home in all.
func injectable(v store.View, to string, byProject func(index.Facts) float64) (func(index.Facts) float64, error) {
	barred, err := neverRecalled(v, to)
	return func(doc index.Facts) float64 {
		switch weight := kindWeight(doc); {
		case weight < 1, (weight > 1 || doc.Session == 0) && barred[int64(doc.ID)]:
			return 0
		case weight > 1 && doc.Project == 0:
			return weight
		default:
			return weight * byProject(doc)
		}
	}, err
}

// liftNotes puts each current note ahead of whatever matches no term that it
// lacks, however often that repeats them, and ahead of the note that it retires.
func liftNotes(found []candidate, terms []int) {
	const ownShare = 0.01
	sinkCheckpoints(found)
	before := slices.Clone(found)
	for i, note := range before {
		if note.Note == nil || note.Note.SupersededBy != "" || note.score == 0 { // no word found it
			continue
		}
		var best float64
		for _, other := range before {
			onlyOther := func(term int) bool { return other.shortestWith[term] > 0 && note.shortestWith[term] == 0 }
			atHome := note.Project == other.Project || note.Project == 0
			if other.ID == note.Note.Supersedes || atHome && weightOf(other.Memory) <= 1 && !slices.ContainsFunc(terms, onlyOther) {
				best = max(best, other.score)
			}
		}
		// The share of its own score keeps the lifted notes in their order.
		found[i].score = max(note.score, best+ownShare*note.score)
	}
}

// sinkRepeats puts checkpoints and retired notes back in their places, after a
// model has scored them like any text.
func sinkRepeats(found []candidate) {
	sinkCheckpoints(found)
	for _, note := range found {
		for i := 0; note.Note != nil && note.Note.Supersedes != "" && i < len(found); i++ {
			if found[i].ID == note.Note.Supersedes && note.score > 0 {
				found[i].score = min(found[i].score, justBehind*note.score)
			}
		}
	}
}

// sinkCheckpoints puts each checkpoint behind the best exchange of its session.
// Being short, it could otherwise outscore the work that it repeats.
func sinkCheckpoints(found []candidate) {
	best := map[int64]float64{}
	for _, c := range found {
		if c.Kind == kinds.Exchange {
			best[c.Session] = max(best[c.Session], c.score)
		}
	}
	for i, c := range found {
		if ceiling := justBehind * best[c.Session]; c.Kind == kinds.Checkpoint && ceiling > 0 {
			found[i].score = min(c.score, ceiling)
		}
	}
}
