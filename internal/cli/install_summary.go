package cli

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/version"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/install"
	"aforesaid/internal/text/plain"
)

func printInstall(c *invocation, r *install.Report) {
	changed := len(r.Copied) > 0
	for _, entry := range r.Agents {
		for _, file := range slices.Concat(entry.Files, entry.Skills) {
			changed = changed || file.Outcome == install.Added || file.Outcome == install.Removed
			printDiff(c, file.Diff)
		}
	}
	printDiff(c, r.ServiceDiff)
	name := "aforesaid " + version.String()
	switch {
	case r.DryRun:
		c.out.Heading("Dry run: nothing was changed.")
	case len(r.Errors) > 0:
		c.out.Println(c.out.Paint(term.Highlight, name+" is only partly installed."))
	case changed:
		c.out.Heading(name + " is installed.")
	default:
		c.out.Heading(name + " is installed. No setting needed changing.")
	}
	rows := [][]cell{
		{{Text: "Programs", Style: term.Dim}, {Text: describePrograms(r)}},
		{{Text: "Daemon", Style: term.Dim}, {Text: describeDaemon(r)}},
	}
	if r.Status != nil {
		history := totals(*r.Status)
		if isEmpty(*r.Status) {
			history = "none yet; sessions are picked up as they are written"
		}
		rows = append(rows, []cell{{Text: "History", Style: term.Dim}, {Text: history}})
	}
	c.out.Println()
	c.out.List(rows)
	printSection(c, "Agents")
	c.out.List(agentRows(r))
	if r.DryRun {
		return
	}
	if steps := remainingSteps(r); len(steps) > 0 {
		printSection(c, "Still to do")
		for _, step := range steps {
			c.out.Block("  ", term.Yellow, step.title)
			c.out.Block("    ", term.Normal, step.text)
		}
	}
	if r.Status != nil {
		printSection(c, "Try")
		tries := [][]cell{
			{{Text: c.commandLine("search WORDS"), Style: term.Cyan}, {Text: "find what was said"}},
			{{Text: c.commandLine("sessions"), Style: term.Cyan}, {Text: "see what was imported"}},
			{{Text: c.commandLine("doctor"), Style: term.Cyan}, {Text: "check every hook against the daemon"}},
		}
		if r.ToolsAsk {
			tries = append(tries, []cell{{Text: c.commandLine("install --allow-tools"), Style: term.Cyan}, {Text: "let Claude Code search without asking"}})
		}
		c.out.List(tries)
		noteWarnings(c, *r.Status)
	}
}

func printDiff(c *invocation, diff string) {
	if diff == "" {
		return
	}
	styles := map[byte]term.Style{'+': term.Green, '-': term.Red, '@': term.Cyan}
	for line := range strings.Lines(plain.Text(diff)) {
		c.out.Println(c.out.Paint(styles[line[0]], strings.TrimSuffix(line, "\n")))
	}
	c.out.Println()
}

func describePrograms(r *install.Report) string {
	where := term.Path(filepath.Dir(r.CLI))
	if dir := term.Path(filepath.Dir(r.Stub)); dir != where {
		where += " and " + dir
	}
	switch {
	case len(r.Copied) == 0:
		return "in " + where
	case r.DryRun:
		return "would be copied to " + term.Path(filepath.Dir(r.Copied[0]))
	case slices.Contains(r.Copied, r.CLI):
		return "copied to " + where
	}
	return "in " + where + "; the hook stub was copied"
}

func describeDaemon(r *install.Report) string {
	state := "running"
	if r.DryRun {
		state = "would run"
	} else if r.Status == nil {
		return "not running"
	}
	switch {
	case r.ServiceOutOfReach():
		return state + "; its service is kept as it is, since this shell reaches no service manager"
	case !r.OnDemand:
		return state + " under " + r.Service.Manager + "; starts at login"
	case r.NoService:
		return state + " with no service, as asked; hooks start it on demand"
	case r.Service.Manager == "":
		return state + "; there is no service manager, so hooks start it on demand"
	}
	return state + "; " + r.Service.Manager + " failed, so hooks start it on demand"
}

// describeEntries names our entries in a file.
func describeEntries(file install.FileReport) string {
	switch {
	case !file.MCP && !file.Hooks:
		return "skill"
	case len(file.Allowed) > 0:
		return "hooks and permissions"
	case !file.MCP:
		return "hooks"
	case !file.Hooks:
		return "MCP server"
	}
	return "hooks and MCP server"
}

func describeFile(r *install.Report, file install.FileReport) cell {
	switch what := describeEntries(file); {
	case file.Outcome == install.Refused:
		return cell{Text: what + " not added", Style: term.Red}
	case file.Outcome == install.Unchanged:
		return cell{Text: what + " in place", Style: term.Green}
	case file.Outcome == install.Removed && r.DryRun:
		return cell{Text: "would remove " + what, Style: term.Yellow}
	case file.Outcome == install.Removed:
		return cell{Text: what + " removed"}
	case r.DryRun:
		return cell{Text: "would add " + what, Style: term.Yellow}
	default:
		return cell{Text: what + " added", Style: term.Green}
	}
}

func agentRows(r *install.Report) (rows [][]cell) {
	for _, entry := range r.Agents {
		title := cell{Text: agent.Find(entry.Agent).Title}
		sessions := cell{Right: true}
		if entry.Sessions > 0 {
			sessions.Text = term.Count(entry.Sessions, "session")
		}
		row := func(state cell, detail string) {
			rows = append(rows, []cell{title, sessions, state, {Text: detail, Style: term.Dim}})
			title, sessions = cell{}, cell{} // only an agent's first row has them
		}
		for _, file := range slices.Concat(entry.Files, entry.Skills) {
			if file.OtherHome != "" {
				serve, them := "its hooks serve ", "them"
				if !file.Hooks {
					serve, them = "its MCP server serves ", "it"
				}
				row(cell{Text: "skipped", Style: term.Dim}, serve+term.Path(file.OtherHome)+"; --agent "+entry.Agent+" takes "+them+" over")
				continue
			}
			row(describeFile(r, file), term.Path(file.Path))
		}
		switch {
		case len(entry.Files) > 0:
		case !entry.Present && entry.Sessions == 0:
			title.Style = term.Dim
			row(cell{Text: "not found", Style: term.Dim}, "")
		case !entry.HasHooks:
			row(cell{Text: "history only"}, "it has no hooks")
		default:
			row(cell{Text: "skipped", Style: term.Dim}, "")
		}
	}
	return rows
}

// A step is something that the user must still do.
type step struct{ title, text string }

func remainingSteps(r *install.Report) (steps []step) {
	anyAdded, anyFile := false, false
	for _, entry := range r.Agents {
		if entry.Advice != "" {
			steps = append(steps, step{agent.Find(entry.Agent).Title, entry.Advice})
		}
		for _, file := range entry.Files {
			anyFile = true
			anyAdded = anyAdded || file.Outcome == install.Added
		}
	}
	if r.ServiceOutOfReach() && r.OnDemand {
		steps = append(steps, step{"The service", "Run install again in a login session, to hand the daemon over to it. Until then, hooks start it on demand."})
	}
	if anyAdded {
		steps = append(steps, step{"Open sessions", "Restart them, so that they load the new settings."})
	}
	if !anyFile && !slices.ContainsFunc(r.Agents, func(entry install.AgentReport) bool { return !entry.Selected }) {
		steps = append(steps, step{"No agent with hooks was found", "Run install again once you have one, or name it with --agent."})
	}
	if dir := filepath.Dir(r.CLI); !r.OnPath {
		how := "Add this line to your shell's profile:\nexport PATH='" + strings.ReplaceAll(dir, "'", `'\''`) + `':"$PATH"`
		if runtime.GOOS == "windows" {
			how = "Add it under \"Edit environment variables for your account\"."
		}
		steps = append(steps, step{term.Path(dir) + " is not on your PATH", how})
	}
	return steps
}
