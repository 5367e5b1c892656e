// Package tombstone makes the hashes that keep forgotten or withheld content
// from being stored again. A memory's own id is one. The others name the further
// ways in which the same content could come back.
package tombstone

import (
	"regexp"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
)

// Session covers a whole session.
func Session(agent, session string) string { return store.ID("session", agent, session) }

// Origin covers a message and its copies in forks.
func Origin(origin string) string { return store.ID("origin", origin) }

// Document covers every section of a file.
func Document(path string) string { return store.ID("path", path) }

// Entry covers one entry of an exchange that is otherwise kept. exchange is
// its origin if it has one, so that forks share the hash, and otherwise its id.
func Entry(exchange, key string) string { return store.ID("entry", exchange, key) }

// Result is Entry for what a tool call returned.
func Result(exchange, key string) string { return Entry(exchange, "result of "+key) }

// Prompt covers a marked copy that has no origin. A short prompt gets no hash:
// many exchanges share it, and its hash could be guessed.
func Prompt(prompt string) []string {
	const shortest = 32
	if len(prompt) < shortest {
		return nil
	}
	return []string{store.ID("prompt", prompt)}
}

// A session's hooks and its transcript share no message id, and may not agree on
// the agent. So the next three go by the session's id.

// Call covers a tool call, from either source.
func Call(session, key string) string { return store.ID("call", session, key) }

// Hooks marks a session in which something that hooks reported was forgotten.
func Hooks(session string) string { return store.ID("hooks", session) }

// wrapping is what a client may add to a message or take from it.
var wrapping = regexp.MustCompile(`</?[a-z_-]+(?: [^<>]*)?>|\s+`)

// Said covers a prompt or a reply, from either source.
func Said(session, role, text string) []string {
	const shortestReply = 32 // many exchanges share a shorter one
	text = wrapping.ReplaceAllString(text, "")
	if text == "" || role == store.RoleReply && len(text) < shortestReply {
		return nil
	}
	return []string{store.ID("said", session, role, text)}
}

// Covering lists the tombstones of which any one would cover m.
func Covering(m store.Memory) []string {
	if m.Kind == kinds.Document {
		return []string{m.ID, Document(m.Path)}
	}
	hashes := []string{m.ID, Session(m.Agent, m.SessionID)}
	if m.Origin != "" {
		hashes = append(hashes, Origin(m.Origin))
	}
	if m.MarkedCopy {
		hashes = append(hashes, Prompt(m.Prompt())...)
	}
	if !m.FromHooks() { // it may have been forgotten as the hooks told it
		hashes = append(hashes, Said(m.SessionID, store.RolePrompt, m.Prompt())...)
	}
	return hashes
}

// Withdrawn covers a teammate's memory, if that machine sends it.
func Withdrawn(id, machine string) string { return store.ID("withdrawn", id, machine) }
