package clients

import (
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// knowFact files the fact under another project, so that only a tool can bring it.
func (u *user) knowFact() (id string) {
	u.t.Helper()
	earlier := u.Transcript(world.Codex, "earlier", u.UserHome+"/payouts")
	earlier.Clock = time.Now().Add(-time.Hour)
	u.must(earlier.Append(earlier.Exchange(problem, fact)))
	u.sessions = append(u.sessions, &session{agent: earlier.Agent(), prompts: 1})
	u.run("sync")
	return u.search(rpc.SearchParams{Query: remedy})[0].ID
}

func (u *user) search(params rpc.SearchParams) []rpc.Hit {
	u.t.Helper()
	found, err := world.Call(u.World, rpc.MemorySearch, params)
	u.must(err)
	return found.Hits
}

func TestAgentsCallTheToolsThatInstallRegistered(t *testing.T) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			u.run("install", "--no-service", "--tool-hooks")
			id := u.knowFact()

			requests := u.open(a).send(question,
				a.tool("recall", object{"query": "payout deadlock"}),
				a.tool("get", object{"id": id}),
				a.tool("handoff", object{"text": "Next: repoint the nightly job."}),
				a.tool("handoff", object{}),
				a.tool("get", object{"id": "nothing"}),
				a.tool("remember", object{"text": "The treasurer signs off refunds.", "kind": "decision"}))
			for i, want := range []string{"[" + id + "]", remedy, "Saved as", "repoint the nightly job", "to find ids", "Saved as"} {
				if i+1 >= len(requests) || requests[i+1].count(want) <= requests[i].count(want) {
					t.Fatalf("call %d did not bring %q to the model: %q", i+1, want, requests[len(requests)-1].with("aforesaid"))
				}
			}
			if cited := requests[1].with(historyNotice); cited.count("project billing") > 0 {
				t.Errorf("recall found the turn that asked: %q", cited)
			}
			if told := requests[4].with("Last session here"); len(told) > 0 {
				t.Errorf("the handoff describes the session that asked: %q", told)
			}

			u.checkRecord(remedy)
			for _, word := range []string{"repoint", "treasurer"} {
				if hits := u.search(rpc.SearchParams{Query: word}); len(hits) != 1 || hits[0].Project != "billing" {
					t.Errorf("want %q once in this project, and not in the call that stored it: %+v", word, hits)
				}
			}
			for _, kind := range []string{"", "observation"} {
				for _, hit := range u.search(rpc.SearchParams{Query: "pgbouncer 6543", Kind: kind}) {
					if hit.ID != id {
						t.Errorf("a result was indexed again: %+v", hit)
					}
				}
			}
		})
	}
}

func TestThePluginOffersTheToolsUnlessInstallHas(t *testing.T) {
	u := newUser(t)
	u.knowFact()
	plugin := claude
	plugin.start = slices.Concat([]string{"--plugin-dir", testenv.Checkout()}, claude.start)
	recall := reply{tool: "mcp__plugin_aforesaid_aforesaid__recall", input: object{"query": "payout deadlock pgbouncer"}}
	for _, registered := range []bool{true, false} {
		if !registered {
			u.run("uninstall", "--agent", "claude")
		}
		requests := u.open(plugin).send("Look it up.", recall)
		last := requests[len(requests)-1]
		if answered := last.count("pgbouncer in transaction mode") > 0; answered == registered {
			t.Errorf("install has registered the server: %t; the model got %q", registered, strings.Join(last.with("aforesaid"), "\n"))
		}
	}
	u.checkRecord(remedy)
}

func TestAgentsSeeTheSkill(t *testing.T) {
	const description = "Look up the user's earlier coding sessions"
	u := newUser(t)
	if u.open(claude).send("Hello.")[0].count(description) == 0 {
		t.Error("Claude Code was not told of the skill")
	}
	// With the scripted model, Codex lists every skill without its description.
	if u.open(codex).send("Hello.")[0].count("aforesaid/SKILL.md") == 0 {
		t.Error("Codex was not told of the skill")
	}
	u.run("uninstall", "--agent", "claude")
	plugin := claude
	plugin.start = slices.Concat([]string{"--plugin-dir", testenv.Checkout()}, claude.start)
	if u.open(claude).send("Hello.")[0].count(description) > 0 || u.open(plugin).send("Hello.")[0].count(description) == 0 {
		t.Error("after uninstall, the skill should come with the plugin alone")
	}
}

func TestAllowedToolsOnlyRead(t *testing.T) {
	u := newUser(t)
	id := u.knowFact()
	u.must(world.WriteFile(u.UserHome+"/.claude/settings.json", []byte("{}")))
	for _, flag := range []string{"--allow-tools=false", "--allow-tools"} {
		u.run("install", "--no-service", flag)
		requests := u.open(claude).send("Look it up.", claude.tool("get", object{"id": id}), claude.tool("remember", object{"text": "The treasurer signs."}))
		last := requests[len(requests)-1]
		if read := last.count(remedy) > 0; read != (flag == "--allow-tools") || last.count("Saved as") > 0 {
			t.Errorf("with %s the model got %q", flag, last.with("aforesaid"))
		}
	}
}
