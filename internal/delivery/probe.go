package delivery

import (
	"context"

	"aforesaid/rpc"
)

// ProbeKey is the payload field that turns a hook call into a probe.
const ProbeKey = "aforesaid_probe"

// A ProbeReply is what a hook prints for a probe.
type ProbeReply struct {
	// Token is the probe's own, so that no other output can pass for this.
	Token string `json:"aforesaid_probe"`
	Agent string `json:"agent"`
	Home  string `json:"home"`
	// Error is why the probe did not come back from the daemon.
	Error string `json:"error,omitempty"`
}

// Probe goes the way of an event, but is never stored, spooled or counted, and
// starts no daemon.
func Probe(ctx context.Context, home, agent, token string) ProbeReply {
	reply := ProbeReply{Token: token, Agent: agent, Home: home}
	if _, err := Send(ctx, home, rpc.Event{Name: rpc.EventProbe, Agent: agent}); err != nil {
		reply.Error = outcome(err) + ": " + err.Error()
	}
	return reply
}
