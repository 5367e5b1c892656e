// Package indexer keeps the search index in step with the database.
package indexer

import (
	"hash/crc32"
	"strings"

	"aforesaid/index"
	"aforesaid/internal/store"
)

// The halves of a class.
const (
	KindBits  = 0x0000ffff
	AgentBits = 0xffff0000
)

// Class packs a memory's kind and agent for filtering in the index.
func Class(kind, agent string) uint32 {
	return crc32.ChecksumIEEE([]byte(kind))&KindBits | crc32.ChecksumIEEE([]byte(agent))&AgentBits
}

// Facts returns what filters and weights know of a memory.
func Facts(m store.Heading, session int64) index.Facts {
	return index.Facts{ID: uint32(m.Num), Session: uint32(session), Project: uint32(m.Project), Class: Class(m.Kind, m.Agent), Time: m.Time.Unix()}
}

// Document says what of a memory is searched, and with what weight.
func Document(m store.Memory) index.Doc {
	var prompt, reply, actions, output []string
	for _, entry := range m.Entries {
		switch entry.Role {
		case store.RolePrompt, store.RoleText:
			prompt = append(prompt, entry.Text)
			if entry.Input != "" { // the question that it answers
				prompt = append(prompt, entry.Input)
			}
		case store.RoleTool:
			actions = append(actions, entry.Input)
			for _, file := range entry.Files() {
				if !strings.Contains(entry.Input, file) {
					actions = append(actions, file)
				}
			}
			// An error is what the exchange dealt with, so it counts for more than other output.
			if entry.Outcome == store.OutcomeFailed {
				actions = append(actions, entry.Text)
			} else {
				output = append(output, entry.Text)
			}
		default:
			reply = append(reply, entry.Text)
		}
	}
	for _, annotation := range m.Annotations {
		prompt = append(prompt, annotation.Shown())
	}
	if m.Note != nil {
		actions = append(actions, m.Note.Labels)
	}
	facts := Facts(m.Heading(), m.Session)
	facts.Previous = uint32(m.Previous)
	return index.Doc{
		Facts:   facts,
		Prompt:  strings.Join(prompt, "\n"),
		Reply:   strings.Join(reply, "\n"),
		Actions: strings.Join(actions, "\n"),
		Output:  strings.Join(output, "\n"),
	}
}
