package clients

import "fmt"

// An agent is how to run one client with no person and no account.
type agent struct {
	name string
	// program is its path, if that is not among the user's programs.
	program string
	// setUp returns the client's variables, and its files under the user's home.
	setUp func(modelURL, project string) (env []string, files map[string]string)
	// start and resume are the arguments before the prompt.
	start, resume []string
	// interactive are the arguments for the terminal interface, which takes a prompt once it shows ready.
	interactive []string
	ready       string
	// shell has the agent run a command.
	shell func(command string) reply
	// tool has it call one of our MCP tools.
	tool func(name string, input object) reply
}

const apiKey = "not-a-real-key"

var agents = []agent{claude, codex, gemini}

// In the settings, this would make Claude Code offer another mode in a dialog.
const acceptEdits = "--permission-mode=acceptEdits"

var claude = agent{
	name: "claude",
	setUp: func(modelURL, project string) ([]string, map[string]string) {
		env := []string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=" + apiKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
		return env, map[string]string{
			".claude.json": encode(object{
				"hasCompletedOnboarding": true, "customApiKeyResponses": object{"approved": []string{apiKey}},
				"projects": object{project: object{"hasTrustDialogAccepted": true}},
			}),
			".claude/settings.json": encode(object{"permissions": object{"allow": []string{"Bash", "mcp__aforesaid", "mcp__plugin_aforesaid_aforesaid"}}}),
		}
	},
	start:       []string{acceptEdits, "--print"},
	resume:      []string{acceptEdits, "--continue", "--print"},
	interactive: []string{acceptEdits},
	ready:       "accept edits on",
	shell:       func(command string) reply { return reply{tool: "Bash", input: object{"command": command}} },
	tool:        func(name string, input object) reply { return reply{tool: "mcp__aforesaid__" + name, input: input} },
}

const codexConfig = `model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = %q
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

var codex = agent{
	name: "codex",
	setUp: func(modelURL, project string) ([]string, map[string]string) {
		return nil, map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, modelURL, project)}
	},
	// A person trusts the hooks in a dialog, which a headless run never shows.
	start:       []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"},
	resume:      []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "resume", "--last"},
	interactive: []string{"--dangerously-bypass-hook-trust"},
	ready:       "scripted default",
	shell:       func(command string) reply { return reply{tool: "exec_command", input: object{"cmd": command}} },
	tool: func(name string, input object) reply {
		return reply{namespace: "mcp__aforesaid", tool: name, input: input}
	},
}

var gemini = agent{
	name: "gemini",
	setUp: func(modelURL, project string) ([]string, map[string]string) {
		return []string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=" + apiKey}, map[string]string{
			".gemini/settings.json": encode(object{
				"security": object{"auth": object{"selectedType": "gemini-api-key"}},
				"privacy":  object{"usageStatisticsEnabled": false},
				// With none named, it first asks the model which one to use.
				"model": object{"name": "gemini-2.5-pro"},
			}),
			".gemini/trustedFolders.json": encode(object{project: "TRUST_FOLDER"}),
		}
	},
	start:       []string{"--yolo", "--prompt"},
	resume:      []string{"--yolo", "--resume", "latest", "--prompt"},
	interactive: []string{"--yolo"},
	ready:       "Type your message",
	shell:       func(command string) reply { return reply{tool: "run_shell_command", input: object{"command": command}} },
	tool: func(name string, input object) reply {
		input["wait_for_previous"] = true // it offers the model this on every tool
		return reply{tool: "mcp_aforesaid_" + name, input: input}
	},
}
