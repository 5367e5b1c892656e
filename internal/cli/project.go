package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func projectCommand(a *app) *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "project",
		Short: "List, inspect, move and erase projects",
		Long: `A project is a repository with its subfolders and worktrees, or a plain
folder. A .aforesaid.toml marker can name it and limit what is captured.

PROJECT is a name, an id or a folder, which may be gone. A bare word is a
name first; write ./word for the folder.`,
		Example: `  aforesaid project list
  aforesaid project show . private/keys.txt
  aforesaid project move ~/old/billing ~/work/billing
  aforesaid project purge billing`,
		SuggestFor: []string{"projects", "purge"},
	}, projectListCommand(a), projectShowCommand(a), projectMoveCommand(a), projectPurgeCommand(a))
}

func projectListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List projects, most recently used first",
		Example: `  aforesaid project list
  aforesaid project list --json | jq -r '.projects[].root'`,
	}
	return a.historyAction(cmd, listProjects)
}

func listProjects(c *invocation) error {
	list, err := call(c, rpc.ProjectList, rpc.Empty{})
	return c.report(list, err, func() {
		if len(list.Projects) == 0 {
			printEmptyHistory(c, c.status)
		} else {
			printProjects(c, list.Projects)
		}
		noteWarnings(c, c.status)
	})
}

func printProjects(c *invocation, projects []rpc.Project) {
	rows := [][]cell{term.Header("PROJECT", "WORKSPACE", "ID", "SESSIONS", "EXCHANGES", "UPDATED", "FOLDER")}
	for _, p := range projects {
		rows = append(rows, []cell{
			{Text: plain.Line(p.Name), Style: term.Cyan}, {Text: plain.Line(p.Workspace)}, {Text: plain.Line(p.ID)},
			{Text: term.Number(p.Sessions), Right: true}, {Text: term.Number(p.Exchanges), Right: true},
			{Text: term.Age(p.Updated, time.Now())}, {Text: term.Path(p.Root)},
		})
	}
	c.out.Table(rows)
}

func projectShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [DIR] [PATH...]",
		Short: "Show the project, markers and rules in force in a folder",
		Long: `Show the project that a folder belongs to, the markers that decide so, and
whether work there is captured. DIR defaults to this folder.

For each PATH, absolute or relative to DIR, it says whether a tool call that
names it would be dropped, and by which rule.`,
		Example: `  aforesaid project show
  aforesaid project show ~/work/billing private/keys.txt src/main.go
  aforesaid project show --path .env`,
	}
	given := cmd.Flags().StringArray("path", nil, "test this `PATH` against the rules; may be repeated")
	// Broken settings hold capture, which is for this command to report.
	return a.lenientAction(cmd, func(c *invocation) error {
		if len(c.args) == 0 {
			return showProject(c, ".", *given)
		}
		return showProject(c, c.args[0], slices.Concat(c.args[1:], *given))
	})
}

func showProject(c *invocation, dir string, given []string) (err error) {
	if !disk.IsDir(dir) {
		list, err := call(c, rpc.ProjectList, rpc.Empty{})
		if err != nil {
			return err
		}
		if named := projectsNamed(list.Projects, dir); len(named) == 1 {
			dir = named[0].Root
		}
	}
	if dir, err = absolute(dir); err != nil {
		return err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; to test a file against the rules, give it after --path", term.Path(dir))
	} else if os.IsNotExist(err) {
		c.warn(term.Path(dir) + " does not exist.")
	}
	for i, path := range given {
		given[i] = paths.Expand(path)
	}
	shown, err := call(c, rpc.ProjectShow, rpc.ProjectShowParams{Dir: dir, Paths: given})
	return c.report(shown, err, func() { printProject(c, shown) })
}

func printProject(c *invocation, shown rpc.ProjectShowResult) {
	field := c.out.Fields(10)
	p := shown.Project
	field("Project", c.out.Paint(term.Cyan, plain.Line(p.Name)))
	field("Workspace", plain.Line(p.Workspace))
	field("ID", cmp.Or(plain.Line(p.ID), "none until something is stored"))
	field("Folder", term.Path(p.Root))
	field("Stored", projectTotals(p))
	field("Strategy", plain.Line(shown.Strategy))
	field("Scope from", cmp.Or(term.Path(shown.ScopeMarker), "no marker"))
	field("Rules from", cmp.Or(term.Path(shown.CaptureMarker), "no marker"))
	if shown.Capture == "on" {
		field("Capture", c.out.Paint(term.Green, "on"))
	} else {
		field("Capture", c.out.Paint(term.Yellow, plain.Line(shown.Capture))+": "+plain.Line(shown.Reason))
	}
	name := "Ignored"
	for _, rule := range shown.IgnorePaths {
		field(name, term.Path(rule))
		name = ""
	}
	if len(shown.Paths) > 0 {
		c.out.Println()
	}
	for _, verdict := range shown.Paths {
		if verdict.Ignored {
			c.out.Printf("%s: %s by %s\n", term.Path(verdict.Path), c.out.Paint(term.Yellow, "ignored"), term.Path(verdict.Rule))
		} else {
			c.out.Printf("%s: no rule matches\n", term.Path(verdict.Path))
		}
	}
}

func projectTotals(p rpc.Project) string {
	return term.Count(p.Sessions, "session") + ", " + term.Count(p.Exchanges, "exchange")
}

// findProject turns an argument into what the daemon takes: a name, an id or an
// absolute directory. A mistyped name must not pass for a subfolder that is
// gone, which would stand for the repository around it.
func findProject(c *invocation, arg string) (string, error) {
	dir, err := absolute(arg)
	if paths.IsRelativeToHere(arg) || filepath.IsAbs(paths.Expand(arg)) {
		return dir, err
	}
	list, err := call(c, rpc.ProjectList, rpc.Empty{})
	if err != nil || len(projectsNamed(list.Projects, arg)) > 0 {
		return arg, err
	}
	if disk.IsDir(dir) || dir != "" && slices.ContainsFunc(list.Projects, func(p rpc.Project) bool { return p.Root == dir }) {
		return dir, nil
	}
	return arg, nil
}

func projectsNamed(projects []rpc.Project, name string) []rpc.Project {
	return slices.DeleteFunc(slices.Clone(projects), func(p rpc.Project) bool {
		return name != p.ID && name != p.Name && name != p.Workspace+"/"+p.Name
	})
}

// shellWord quotes a name for a suggested command, if it needs that.
func shellWord(name string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	name = plain.Line(name)
	if strings.Trim(name, safe) == "" {
		return name
	}
	return term.Quote(name)
}
