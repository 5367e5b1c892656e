package cli

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"aforesaid/internal/base/version"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/text/plain"
)

func (a *app) printInstall(r installReport) error {
	if a.json {
		return a.out.printJSON(r)
	}
	changed := len(r.Copied) > 0
	for _, agent := range r.Agents {
		for _, file := range agent.Files {
			changed = changed || file.Outcome == outcomeWired || file.Outcome == outcomeUnwired
			a.printDiff(file.Diff)
		}
	}
	a.printDiff(r.ServiceDiff)
	name := "aforesaid " + version.String()
	switch {
	case r.DryRun:
		fmt.Fprintln(a.out, a.out.paint(bold, "Dry run: nothing was changed."))
	case len(r.Errors) > 0:
		fmt.Fprintln(a.out, a.out.paint(marked, name+" is only partly installed."))
	case changed:
		fmt.Fprintln(a.out, a.out.paint(bold, name+" is installed."))
	default:
		fmt.Fprintln(a.out, a.out.paint(bold, name+" is installed. No setting needed changing."))
	}
	rows := [][]cell{
		{{}, {text: "Programs", style: dim}, {text: r.describePrograms()}},
		{{}, {text: "Daemon", style: dim}, {text: r.describeDaemon()}},
	}
	if r.Status != nil {
		history := totals(*r.Status)
		if isEmpty(*r.Status) {
			history = "none yet; sessions are picked up as they are written"
		}
		rows = append(rows, []cell{{}, {text: "History", style: dim}, {text: history}})
	}
	a.printSection("", rows)
	a.printSection("Agents", r.agentRows())
	if r.DryRun {
		return nil
	}
	if steps := r.remainingSteps(); len(steps) > 0 {
		fmt.Fprintln(a.out, "\n"+a.out.paint(bold, "Still to do"))
		for _, step := range steps {
			a.out.block("  ", yellow, step[0])
			a.out.block("    ", normal, step[1])
		}
	}
	if r.Status != nil {
		a.printSection("Try", [][]cell{
			{{}, {text: a.commandLine("search WORDS"), style: cyan}, {text: "find what was said"}},
			{{}, {text: a.commandLine("sessions"), style: cyan}, {text: "see what was imported"}},
			{{}, {text: a.commandLine("doctor"), style: cyan}, {text: "check every hook against the daemon"}},
		})
		a.noteWarnings(*r.Status)
	}
	return nil
}

func (a *app) printSection(title string, rows [][]cell) {
	fmt.Fprintln(a.out)
	a.printRows(title, rows)
}

// printRows clips nothing, since the rows hold paths and commands.
func (a *app) printRows(title string, rows [][]cell) {
	if title != "" {
		fmt.Fprintln(a.out, a.out.paint(bold, title))
	}
	unclipped := *a.out
	unclipped.width = 0
	unclipped.table(rows)
}

func (a *app) printDiff(diff string) {
	if diff == "" {
		return
	}
	styles := map[byte]style{'+': green, '-': red, '@': cyan}
	for line := range strings.Lines(plain.Text(diff)) {
		fmt.Fprintln(a.out, a.out.paint(styles[line[0]], strings.TrimSuffix(line, "\n")))
	}
	fmt.Fprintln(a.out)
}

func (r installReport) describePrograms() string {
	where := place(filepath.Dir(r.CLI))
	if dir := place(filepath.Dir(r.Stub)); dir != where {
		where += " and " + dir
	}
	switch {
	case len(r.Copied) == 0:
		return "in " + where
	case r.DryRun:
		return "would be copied to " + place(filepath.Dir(r.Copied[0]))
	case slices.Contains(r.Copied, r.CLI):
		return "copied to " + where
	}
	return "in " + where + "; the hook stub was copied"
}

func (r installReport) describeDaemon() string {
	state := "running"
	if r.DryRun {
		state = "would run"
	} else if r.Status == nil {
		return "not running"
	}
	switch {
	case r.outOfReach():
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

func (r installReport) describeFile(file fileReport) cell {
	switch what := file.contents(); {
	case file.Outcome == outcomeRefused:
		return cell{text: what + " not added", style: red}
	case file.Outcome == outcomeUnchanged:
		return cell{text: what + " in place", style: green}
	case file.Outcome == outcomeUnwired && r.DryRun:
		return cell{text: "would remove " + what, style: yellow}
	case file.Outcome == outcomeUnwired:
		return cell{text: what + " removed"}
	case r.DryRun:
		return cell{text: "would add " + what, style: yellow}
	default:
		return cell{text: what + " added", style: green}
	}
}

func (r installReport) agentRows() (rows [][]cell) {
	for _, agent := range r.Agents {
		title, sessions := cell{text: agentconfig.Title(agent.Agent)}, cell{right: true}
		if agent.Sessions > 0 {
			sessions.text = count(agent.Sessions, "session")
		}
		row := func(state cell, detail string) {
			rows = append(rows, []cell{{}, title, sessions, state, {text: detail, style: dim}})
			title, sessions = cell{}, cell{}
		}
		for _, file := range agent.Files {
			if file.OtherHome != "" {
				serve, them := "its hooks serve ", "them"
				if !file.Hooks {
					serve, them = "its MCP server serves ", "it"
				}
				row(cell{text: "skipped", style: dim}, serve+place(file.OtherHome)+"; --agent "+agent.Agent+" takes "+them+" over")
				continue
			}
			row(r.describeFile(file), place(file.Path))
		}
		switch {
		case len(agent.Files) > 0:
		case !agent.Present && agent.Sessions == 0:
			title.style = dim
			row(cell{text: "not found", style: dim}, "")
		case !agent.HasHooks:
			row(cell{text: "history only"}, "it has no hooks")
		default:
			row(cell{text: "skipped", style: dim}, "")
		}
	}
	return rows
}

// remainingSteps returns a heading and a text for each thing the user must do.
func (r installReport) remainingSteps() (steps [][2]string) {
	wired, anyFile := false, false
	for _, agent := range r.Agents {
		if agent.Advice != "" {
			steps = append(steps, [2]string{agentconfig.Title(agent.Agent), agent.Advice})
		}
		for _, file := range agent.Files {
			anyFile, wired = true, wired || file.Outcome == outcomeWired
		}
	}
	if r.outOfReach() && r.OnDemand {
		steps = append(steps, [2]string{"The service", "Run install again in a login session, to hand the daemon over to it. Until then, hooks start it on demand."})
	}
	if wired {
		steps = append(steps, [2]string{"Open sessions", "Restart them, so that they load the new settings."})
	}
	if !anyFile && !slices.ContainsFunc(r.Agents, func(agent agentReport) bool { return !agent.Selected }) {
		steps = append(steps, [2]string{"No agent with hooks was found", "Run install again once you have one, or name it with --agent."})
	}
	if dir := filepath.Dir(r.CLI); !r.OnPath {
		how := "Add this line to your shell's profile:\nexport PATH='" + strings.ReplaceAll(dir, "'", `'\''`) + `':"$PATH"`
		if runtime.GOOS == "windows" {
			how = "Add it under \"Edit environment variables for your account\"."
		}
		steps = append(steps, [2]string{place(dir) + " is not on your PATH", how})
	}
	return steps
}
