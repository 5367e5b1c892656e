package transcript

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A sidechain is a sub-agent's run of records. Where they carry no agentId,
// parallel runs are told apart by the record that each last wrote.
type sidechain struct {
	Agent string
	// Tip is the digest of the uuid of its latest record.
	Tip uint64
	// Idle marks a run that only warms a cache, and so reports nothing.
	Idle bool `json:",omitzero"`
}

const maxSidechains = 16

func (p *claude) sidechain(c *conversation, rec object, kind string) {
	if c.SubAgent || c.Dir == "" {
		c.setDir(rec.str("cwd"))
		c.setBranch(rec.str("gitBranch"))
	}
	// In a sub-agent's file, what is not marked as its own is its parent's.
	if rec.get("isSidechain").Type == gjson.False || c.copied {
		return
	}
	agent, parent := id(rec.str("agentId")), digest(rec.str("parentUuid"))
	if agent == "" && c.SubAgent {
		agent = strings.TrimPrefix(c.stem(), "agent-")
	}
	i := slices.IndexFunc(p.Chains, func(s sidechain) bool { return s.Agent == agent || agent == "" && s.Tip == parent })
	if i < 0 && agent == "" && (kind != "user" || rec.str("parentUuid") != "") {
		i = len(p.Chains) - 1
	}
	var run sidechain
	if i >= 0 {
		run = p.Chains[i]
		p.Chains = slices.Delete(p.Chains, i, i+1)
	} else {
		if agent == "" {
			agent = c.keyOr(id(rec.str("uuid")))
		}
		run = sidechain{Agent: agent, Idle: strings.HasPrefix(agent, "aprompt_suggestion") || kind == "user" && contentText(claudeContent(rec)) == "Warmup"}
	}
	if rec.has("uuid") {
		run.Tip = digest(rec.str("uuid"))
	}
	p.Chains = lastN(append(p.Chains, run), maxSidechains)

	switch {
	case run.Idle:
	case kind == "assistant":
		content, _ := claudeReply(rec)
		said, _ := texts(content)
		c.report(run.Agent, strings.Join(said, "\n\n"))
		c.asDelegate(run.Agent, func() { blockCalls(c, content) })
	case kind == "user":
		c.asDelegate(run.Agent, func() { blockResults(c, blocks(claudeContent(rec)), "system-reminder") })
	}
}
