package term

import (
	"cmp"

	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Speaker names whoever typed a prompt.
func Speaker(prompt rpc.Part) string { return cmp.Or(plain.Line(prompt.Teammate), "You") }

// AgentOf names a session's agent, and the teammate or the other machine that ran it.
func AgentOf(session rpc.Session) string {
	if elsewhere := cmp.Or(session.Teammate, session.Machine); elsewhere != "" {
		return plain.Line(session.Agent + " (" + elsewhere + ")")
	}
	return plain.Line(session.Agent)
}
