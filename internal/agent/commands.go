package agent

import (
	"slices"
	"strings"
)

// Commands says how to start an agent's terminal interface. Each is a program
// and its arguments, to which one more is added.
type Commands struct {
	// Resume takes a session's id, and Prompt the opening prompt of a new session.
	Resume, Prompt []string
}

// Resuming returns the command that reopens a session, or nil if there is none.
// An id comes from a transcript, so one that could pass for an option or a path is refused.
func (c Commands) Resuming(id string) []string {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if c.Resume == nil || id == "" || id[0] == '-' || strings.Trim(id, alphanumeric+"-_") != "" {
		return nil
	}
	return append(slices.Clone(c.Resume), id)
}
