package memory

import "aforesaid/internal/store"

// A memory's own id is its tombstone. These hashes name the other ways in which
// the same content could come back.

func sessionHash(agent, session string) string { return store.ID("session", agent, session) }

func originHash(origin string) string { return store.ID("origin", origin) }

func documentHash(path string) string { return store.ID("path", path) }

// entryHash names one entry of an exchange that is otherwise kept. exchange is
// its origin, if it has one, so that forks share the hash.
func entryHash(exchange, key string) string { return store.ID("entry", exchange, key) }

// promptHashes recognises a marked copy that has no origin. A short prompt has
// none: many exchanges share it, and its hash could be guessed.
func promptHashes(prompt string) []string {
	const shortest = 32
	if len(prompt) < shortest {
		return nil
	}
	return []string{store.ID("prompt", prompt)}
}
