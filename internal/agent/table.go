package agent

// The agents' names.
const (
	Claude   = "claude"
	Codex    = "codex"
	Gemini   = "gemini"
	Qwen     = "qwen"
	Copilot  = "copilot"
	Cursor   = "cursor"
	Pi       = "pi"
	OpenCode = "opencode"
	Kilo     = "kilo"
	Cline    = "cline"
	VSCode   = "vscode"
	// ChatGPT and ClaudeWeb are known only from their exports.
	ChatGPT   = "chatgpt"
	ClaudeWeb = "claude-web"
	// Generic is any other client that sends payloads in Claude Code's shape.
	Generic = "generic"
)

// usualMaxBytes suits the agents that cut at 10,000, and those whose limit is unknown.
const usualMaxBytes = 9500

// ClaudeEvents are Claude Code's names, which most agents have adopted.
var ClaudeEvents = Events{
	SessionStart: "SessionStart", Prompt: "UserPromptSubmit", Stop: "Stop", PreCompact: "PreCompact", SessionEnd: "SessionEnd",
	ToolStart: "PreToolUse", ToolEnd: "PostToolUse", ToolFailure: "PostToolUseFailure",
}

// plugin describes a file of ours that sends Claude Code's payloads. It lies in
// folder, which is within the agent's own and within a project's projectDir.
func plugin(source, projectDir, folder string) Hooks {
	file := folder + "/aforesaid.ts"
	return Hooks{
		UserFile: file, ProjectFile: projectDir + "/" + file, FileIsOurs: true, Layout: Extension, Plugin: source,
		Events:       Events{SessionStart: "SessionStart", Prompt: "UserPromptSubmit", SessionEnd: "SessionEnd"},
		FailureEvent: "PostToolUseFailure", MaxBytes: usualMaxBytes, ShowsNotice: true, NamesTranscriptLate: true,
	}
}

// openCodePlugin serves both versions of OpenCode, and Kilo.
func openCodePlugin(projectDir string) Hooks {
	hooks := plugin("opencode.ts", projectDir, "plugins")
	hooks.Advice = "If this machine cannot reach npm, set npm_config_offline=true; with any plugin, each start may otherwise wait a minute for it."
	return hooks
}

// All has every agent.
var All = []Agent{
	{
		Name: Claude, Title: "Claude Code", Color: "#dd7f57", Programs: []string{"claude"},
		Commands: Commands{Resume: []string{"claude", "--resume"}, Prompt: []string{"claude"}},
		Folders:  Folders{Config: ".claude", ConfigVar: "CLAUDE_CONFIG_DIR", Transcripts: []string{"projects"}},
		Hooks: Hooks{
			UserFile: "settings.json", ProjectFile: ".claude/settings.local.json", Timeout: 5, WindowsShell: GitBash,
			Events: ClaudeEvents, MaxBytes: usualMaxBytes, ShowsNotice: true,
			FailureEvent:     "PostToolUseFailure",
			StopContextSince: "claude-code_2-1-163", VersionVar: "AI_AGENT",
		},
		Scripts: Scripts{
			// Run from an app's shell, it keeps the app's value of the variable.
			Variable: "CLAUDE_CODE_ENTRYPOINT=sdk-cli", Package: "claude-code",
			Args: []string{"-p", "--print"}, AppArgs: []string{"--input-format stream-json"},
		},
		Servers: Servers{
			UserFile: ".claude.json", ProjectFile: ".mcp.json", InStateFile: true, Type: "stdio",
			Skills: "skills", ReadOnlyRules: []string{"mcp__aforesaid__recall", "mcp__aforesaid__get"},
		},
		Retention: Retention{Setting: "cleanupPeriodDays", AgeKey: "cleanupPeriodDays", DefaultAge: "30", AgeUnit: " days"},
	},
	{
		Name: Codex, Title: "Codex", Color: "#2aa58c", Programs: []string{"codex"},
		Commands: Commands{Resume: []string{"codex", "resume"}, Prompt: []string{"codex"}},
		Folders:  Folders{Config: ".codex", ConfigVar: "CODEX_HOME", Transcripts: []string{"sessions", "archived_sessions"}},
		Hooks: Hooks{
			UserFile: "hooks.json", ProjectFile: ".codex/hooks.json", OnlyKeys: []string{"hooks", "description"},
			// Codex warns of a longer timeout at SessionEnd. Changing it revokes the user's trust.
			Timeout: 3, WindowsShell: PowerShell, NeedsTrust: true,
			Advice: "Start codex and trust the new hooks when it asks, or under /hooks; until then it skips them. " +
				"Old versions, such as 0.118, need codex_hooks = true under [features] in config.toml instead.",
			Events: Events{
				SessionStart: "SessionStart", Prompt: "UserPromptSubmit", Stop: "Stop", PreCompact: "PreCompact", SessionEnd: "SessionEnd",
				ToolStart: "PreToolUse", ToolEnd: "PostToolUse",
			},
			FailureEvent: "PostToolUse", ShellTools: "Bash", HidesExitStatus: true,
			MaxBytes: usualMaxBytes, ShowsNotice: true,
		},
		Scripts: Scripts{Args: []string{"exec", "e", "review"}},
		Servers: Servers{UserFile: "config.toml", ProjectFile: ".codex/config.toml", Skills: "skills"},
	},
	{
		Name: Gemini, Title: "Gemini CLI", Color: "#5b8def", Programs: []string{"gemini"},
		Commands: Commands{Resume: []string{"gemini", "--resume"}, Prompt: []string{"gemini", "--prompt-interactive"}},
		Folders:  Folders{Config: ".gemini", UserVar: "GEMINI_CLI_HOME", Transcripts: []string{"tmp"}},
		Hooks: Hooks{
			UserFile: "settings.json", ProjectFile: ".gemini/settings.json", Timeout: 5000, WindowsShell: PowerShell, Name: "aforesaid",
			Advice: "Trust each project's folder when gemini asks; it runs no hooks in other folders.",
			Events: Events{
				SessionStart: "SessionStart", Prompt: "BeforeAgent", Stop: "AfterAgent", PreCompact: "PreCompress", SessionEnd: "SessionEnd",
				ToolStart: "BeforeTool", ToolEnd: "AfterTool",
			},
			FailureEvent: "AfterTool", ShellTools: "run_shell_command",
			MaxBytes: 100_000, ShowsNotice: true, NoStartAfterCompaction: true,
		},
		Scripts: Scripts{
			Package: "gemini-cli", Args: []string{"-p", "--prompt"}, AppArgs: []string{"--acp", "--experimental-acp"}, WithoutInterface: true,
		},
		Retention: Retention{
			Setting: "general.sessionRetention", AgeKey: "general.sessionRetention.maxAge", DefaultAge: "30d",
			CountKey: "general.sessionRetention.maxCount", EnabledKey: "general.sessionRetention.enabled",
		},
	},
	{
		Name: Qwen, Title: "Qwen Code", Color: "#a376e8", Programs: []string{"qwen"},
		Commands: Commands{Resume: []string{"qwen", "--resume"}, Prompt: []string{"qwen", "--prompt-interactive"}},
		Folders:  Folders{Config: ".qwen", ConfigVar: "QWEN_HOME", Transcripts: []string{"projects"}, DataVar: "QWEN_RUNTIME_DIR"},
		Hooks: Hooks{
			// Old versions count milliseconds, and new ones do for 1000 and over.
			UserFile: "settings.json", ProjectFile: ".qwen/settings.json", Timeout: 5000, WindowsShell: NamedPowerShell,
			Events: ClaudeEvents, MaxBytes: usualMaxBytes, FailureEvent: "PostToolUseFailure",
		},
		Scripts: Scripts{
			Package: "qwen-code", Args: []string{"-p", "--prompt"}, WithoutInterface: true,
			AppArgs: []string{"--acp", "--experimental-acp", "--input-format stream-json"},
		},
	},
	{
		Name: Copilot, Title: "Copilot CLI", Color: "#dc6aa5", Programs: []string{"copilot"},
		Commands: Commands{Resume: []string{"copilot", "--resume"}, Prompt: []string{"copilot", "--interactive"}},
		Folders:  Folders{Config: ".copilot", ConfigVar: "COPILOT_HOME", Transcripts: []string{"session-state"}},
		Hooks: Hooks{
			UserFile: "hooks/aforesaid.json", ProjectFile: ".github/hooks/aforesaid.json", FileIsOurs: true, Layout: PerShell,
			Timeout: 5, WindowsShell: PowerShell, Events: ClaudeEvents,
			OtherEvents: Events{
				SessionStart: "sessionStart", Prompt: "userPromptSubmitted", Stop: "agentStop", PreCompact: "preCompact", SessionEnd: "sessionEnd",
				ToolStart: "preToolUse", ToolEnd: "postToolUse", ToolFailure: "postToolUseFailure",
			},
			OmitsEventName: true, ContextKey: "additionalContext", MaxBytes: usualMaxBytes,
			NoStartAfterCompaction: true, NamesTranscriptLate: true,
			// Its failure event does not fire for a command that exits badly.
			FailureEvent: "PostToolUse", ShellTools: "Bash|bash|powershell",
		},
		Scripts: Scripts{
			Package: "copilot", Args: []string{"-p", "--prompt"}, AppArgs: []string{"--acp", "--headless", "--server"}, WithoutInterface: true,
		},
		Servers: Servers{UserFile: "mcp-config.json", ProjectFile: ".github/mcp.json", Type: "local", Tools: []string{"*"}},
	},
	{
		Name: Cursor, Title: "Cursor", Color: "#8fae3b", Programs: []string{"cursor", "cursor-agent"},
		Commands: Commands{Resume: []string{"cursor-agent", "--resume"}, Prompt: []string{"cursor-agent"}},
		Folders: Folders{
			Config: ".cursor", Transcripts: []string{"projects"}, DataVar: "CURSOR_DATA_DIR",
			Elsewhere: []Place{{EditorData, "Cursor/User/globalStorage/state.vscdb"}},
		},
		Hooks: Hooks{
			UserFile: "hooks.json", ProjectFile: ".cursor/hooks.json", Layout: Flat, Timeout: 5, WindowsShell: PipedPowerShell,
			Advice: "Restart Cursor and check that it lists the hooks. They follow its documented format, but have not been run against it.",
			Events: Events{
				SessionStart: "sessionStart", Prompt: "beforeSubmitPrompt", Stop: "stop", PreCompact: "preCompact", SessionEnd: "sessionEnd",
				ToolStart: "preToolUse", ToolEnd: "postToolUse", ToolFailure: "postToolUseFailure",
			},
			OtherEvents:    Events{Stop: "afterAgentResponse"},
			OmitsEventName: true, ContextKey: "additional_context", FollowUpKey: "followup_message", MaxBytes: usualMaxBytes,
			ProceedKey: "continue", FailureEvent: "postToolUseFailure", NoStartAfterCompaction: true,
		},
		Scripts: Scripts{Package: "cursor-agent", Args: []string{"-p", "--print"}},
		Servers: Servers{UserFile: "mcp.json", ProjectFile: ".cursor/mcp.json", Type: "stdio"},
	},
	{
		Name: Pi, Title: "pi", Color: "#dcb230", Programs: []string{"pi"},
		Commands: Commands{Resume: []string{"pi", "--session"}, Prompt: []string{"pi"}},
		Folders: Folders{
			Config: ".pi/agent", ConfigVar: "PI_CODING_AGENT_DIR", Transcripts: []string{"sessions"}, TranscriptsVar: "PI_CODING_AGENT_SESSION_DIR",
		},
		Hooks: plugin("pi.ts", ".pi", "extensions"),
	},
	{
		Name: OpenCode, Title: "OpenCode", Color: "#3fb0c9", Programs: []string{"opencode"},
		Commands: Commands{Resume: []string{"opencode", "--session"}, Prompt: []string{"opencode", "--prompt"}},
		Folders:  Folders{Config: ".config/opencode", ConfigVar: "OPENCODE_CONFIG_DIR", Elsewhere: []Place{{DataHome, "opencode/opencode.db"}}},
		Hooks:    openCodePlugin(".opencode"),
		Scripts:  Scripts{Args: []string{"run"}},
	},
	{
		Name: Kilo, Title: "Kilo", Color: "#b9b43a", Programs: []string{"kilo"},
		Commands: Commands{Resume: []string{"kilo", "--session"}, Prompt: []string{"kilo", "--prompt"}},
		Folders:  Folders{Config: ".config/kilo", ConfigVar: "KILO_CONFIG_DIR", Elsewhere: []Place{{DataHome, "kilo/kilo.db"}}},
		Hooks:    openCodePlugin(".kilo"),
		Scripts:  Scripts{Args: []string{"run"}},
	},
	{
		Name: Cline, Title: "Cline", Color: "#d9615f", Programs: []string{"cline"},
		Commands: Commands{Resume: []string{"cline", "--id"}, Prompt: []string{"cline", "--tui"}},
		Folders: Folders{
			Config: ".cline", ConfigVar: "CLINE_DIR", Transcripts: []string{"data/sessions"}, DataVar: "CLINE_DATA_DIR", TranscriptsVar: "CLINE_SESSION_DATA_DIR",
		},
		Hooks: plugin("cline.ts", ".cline", "plugins"),
	},
	{
		Name: VSCode, Title: "VS Code", Color: "#3d9be0",
		Folders: Folders{Elsewhere: []Place{
			{EditorData, "Code/User/workspaceStorage"}, {EditorData, "Code/User/globalStorage/emptyWindowChatSessions"},
			{EditorData, "Code - Insiders/User/workspaceStorage"}, {EditorData, "Code - Insiders/User/globalStorage/emptyWindowChatSessions"},
		}},
	},
	{Name: ChatGPT, Title: "ChatGPT", Color: "#62a870"},
	{Name: ClaudeWeb, Title: "Claude.ai", Color: "#c4966c"},
	{Name: Generic, Title: "generic", Hooks: Hooks{Events: ClaudeEvents, MaxBytes: usualMaxBytes}},
}
