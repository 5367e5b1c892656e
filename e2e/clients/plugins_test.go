package clients

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// pluginClientsVariable names the npm prefix that holds the agents of this file.
const pluginClientsVariable = "AFORESAID_TEST_PLUGIN_CLIENTS"

func programIn(folder, name string) string {
	return filepath.Join(os.Getenv(pluginClientsVariable), "node_modules", folder, "bin", name)
}

// openCode is either version, or Kilo.
func openCode(folder, name, shellTool string, flags ...string) agent {
	return agent{
		name: name, program: programIn(folder, name), interactive: flags, ready: "m scripted",
		start: append([]string{"run"}, flags...), resume: append([]string{"run", "--continue"}, flags...),
		setUp: func(modelURL, _ string) ([]string, map[string]string) {
			provider := object{
				"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": modelURL, "apiKey": apiKey},
				"models": object{"m": object{"limit": object{"context": 200_000, "output": 4000}}},
			}
			settings := object{"autoupdate": false, "model": "scripted/m", "permission": "allow", "provider": object{"scripted": provider}}
			env := []string{strings.ToUpper(name) + "_DISABLE_MODELS_FETCH=1", "npm_config_offline=true"}
			return env, map[string]string{".config/" + name + "/" + name + ".json": encode(settings)}
		},
		shell: func(command string) reply {
			return reply{tool: shellTool, input: object{"command": command, "description": "Run it"}}
		},
	}
}

var cline = agent{
	name: "cline", program: programIn("cline", "cline"), start: []string{"--act", "--auto-approve", "true"},
	setUp: func(modelURL, _ string) ([]string, map[string]string) {
		const name = "openai-compatible"
		provider := object{
			"settings":  object{"provider": name, "apiKey": apiKey, "model": "m", "baseUrl": modelURL},
			"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual",
		}
		return nil, map[string]string{
			".cline/data/settings/providers.json": encode(object{"version": 1, "lastUsedProvider": name, "providers": object{name: provider}}),
		}
	},
	shell: func(command string) reply {
		return reply{tool: "run_commands", input: object{"commands": []string{command}}}
	},
}

var pluginAgents = map[string]agent{
	"opencode1": openCode("opencode1", "opencode", "bash"),
	"opencode2": openCode("opencode2", "opencode", "shell", "--auto", "--standalone"),
	"kilo":      openCode("kilo", "kilo", "bash"),
	"cline":     cline,
}

func newUserWith(t *testing.T, a agent) *user {
	t.Helper()
	if _, err := os.Stat(a.program); err != nil {
		t.Skipf("needs the real %s: run .ci/clients --all", a.name)
	}
	u := newUser(t)
	u.setUp(a)
	u.run("install", "--no-service", "--agent", a.name)
	return u
}

func TestAnAgentWithAPluginSharesItsMemoryWithClaude(t *testing.T) {
	const wrong, right, fix = "./tally --json sum", "./tally --format=json sum", "This worked instead"
	const (
		rule        = "Run the abacus check before each commit."
		ownProblem  = "Why does the thumbnail worker run out of memory on animated WebP uploads?"
		ownFact     = "The thumbnail worker runs out of memory because libvips decodes every frame of an animated WebP. Load it with pages=1."
		ownQuestion = "The thumbnail worker ran out of memory on an animated WebP again. What was the fix?"
		ownRemedy   = "pages=1"
	)
	for label, a := range pluginAgents {
		t.Run(label, func(t *testing.T) {
			u := newUserWith(t, a)
			u.must(os.WriteFile(filepath.Join(u.Dir, "tally"), []byte(tallyScript), 0o700))
			u.open(a).send(ownProblem, say(ownFact))
			u.open(claude).send(problem, claude.shell(wrong), claude.shell(right), say(fact))
			u.doOtherWork()
			u.run("rule", "add", rule)

			var s *session
			u.retry("the rule, the handoff, the fact and the fix", func() bool {
				s = u.open(a)
				requests := s.send(question, a.shell(wrong), a.shell("true"))
				first, last := requests[0], requests[len(requests)-1]
				if first.count(fix) > 0 || last.count(rule) > 1 || last.count(fix) > 1 || strings.Contains(s.stdout+s.stderr, "plugin") {
					t.Fatalf("a fix before the failure, something twice, or a warning: %q\n%s", last.with("aforesaid"), s.stderr)
				}
				return first.count(rule) == 1 && first.count("Last session here") == 1 && first.count(remedy) > 0 &&
					last.count(remedy) > 0 && last.with(fix).count(right) == 1
			})

			// With the stub gone it carries on, and a resumed session still has what it was told.
			stub := filepath.Join(u.UserHome, ".local", "bin", filepath.Base(u.Hook))
			u.must(os.Rename(stub, stub+".gone"))
			if a.resume == nil {
				u.open(a).send("Thank you.")
			} else if told := s.send("Thank you.")[0]; told.count(remedy) == 0 || told.count(rule) != 1 {
				t.Errorf("the resumed session has only %q", told.with("aforesaid"))
			}
			u.must(os.Rename(stub+".gone", stub))

			u.retry("the other agent's fact", func() bool { return u.open(claude).send(ownQuestion)[0].count(ownRemedy) > 0 })
			u.checkRecord(ownRemedy)
			for _, ours := range []string{fix, ownoutput.RulesNotice} {
				if paths := u.dataContaining(ours); len(paths) > 0 {
					t.Errorf("%q was stored in %q", ours, paths)
				}
			}
		})
	}
}

func TestAnOpenSessionIsSearchableAndKeepsItsRules(t *testing.T) {
	const rule, prompt = "Run the abacus check before each commit.", "Where does the walrus sleep"
	for _, label := range []string{"opencode1", "opencode2"} {
		t.Run(label, func(t *testing.T) {
			a := pluginAgents[label]
			u := newUserWith(t, a)
			u.run("rule", "add", rule)
			term := u.inTerminal(u.open(a), append([]string{a.program}, a.interactive...)...)
			term.await(a.ready)

			// No hook carries a reply, and nothing here asks for a read.
			first := term.send(prompt, say("On the quartzite ledge."))[0]
			if !world.Eventually(func() bool { return len(u.search(rpc.SearchParams{Query: "quartzite", Agent: a.name})) > 0 }) {
				t.Errorf("the reply was not found:\n%s", term.screen())
			}
			if !u.model.toldAside(prompt) || u.model.toldAside(rule) {
				t.Error("want a title made from the prompt alone")
			}

			// Only a hook that runs from here on can know of this one.
			const later = "Write amounts in whole cents."
			u.run("rule", "add", later)
			u.retry("the later rule", func() bool {
				for _, keys := range []string{"/compact", "Enter"} {
					term.tmux("send-keys", keys)
					term.settle()
				}
				for _, r := range u.model.load(nil) {
					if r.count(prompt) > 0 && r.count(rule) < first.count(rule) {
						t.Fatal("the compaction's messages are not the turn's, so it would miss the provider's cache")
					}
				}
				step := strconv.Itoa(term.prompts)
				return term.send("Carry on to step "+step, say("Carried on to step "+step))[0].count(later) > 0
			})
		})
	}
}
