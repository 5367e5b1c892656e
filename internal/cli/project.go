package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/install/doctor"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) projectCommand() *cobra.Command {
	cmd := needSubcommand(&cobra.Command{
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
	})
	cmd.AddCommand(a.projectListCommand(), a.projectShowCommand(), a.projectMoveCommand(), a.projectPurgeCommand())
	return cmd
}

func (a *app) projectListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List projects, most recently used first",
		Example: `  aforesaid project list
  aforesaid project list --json | jq -r '.projects[].root'`,
		Args: noArguments,
		RunE: a.clientAction(a.listProjects),
	}
	a.noWaitFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) listProjects(ctx context.Context, client *rpc.Client, _ []string) error {
	status, err := a.awaitImport(ctx, client)
	if err != nil {
		return err
	}
	list, err := call(ctx, client, rpc.ProjectList, rpc.Empty{})
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(list)
	}
	defer a.noteWarnings(status)
	if len(list.Projects) == 0 {
		a.printEmptyHistory(status)
		return nil
	}
	rows := [][]cell{{
		{"PROJECT", dim, false}, {"WORKSPACE", dim, false}, {"ID", dim, false}, {"SESSIONS", dim, true},
		{"EXCHANGES", dim, true}, {"UPDATED", dim, false}, {"FOLDER", dim, false},
	}}
	for _, p := range list.Projects {
		rows = append(rows, []cell{
			{text: plain.Line(p.Name), style: cyan}, {text: plain.Line(p.Workspace)}, {text: plain.Line(p.ID)},
			{text: number(p.Sessions), right: true}, {text: number(p.Exchanges), right: true},
			{text: age(p.Updated, time.Now())}, {text: place(p.Root)},
		})
	}
	a.out.table(rows)
	return nil
}

func (a *app) projectShowCommand() *cobra.Command {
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
	a.jsonFlag(cmd)
	// Broken settings hold capture, which is for this command to report.
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.withClient(ctx, args, func(ctx context.Context, client *rpc.Client, args []string) error {
			if len(args) == 0 {
				args = []string{"."}
			}
			return a.showProject(ctx, client, args[0], slices.Concat(args[1:], *given))
		})
	})
	return cmd
}

func (a *app) showProject(ctx context.Context, client *rpc.Client, dir string, given []string) (err error) {
	if !isFolder(dir) {
		list, err := call(ctx, client, rpc.ProjectList, rpc.Empty{})
		if err != nil {
			return err
		}
		if named := projectsCalled(list.Projects, dir); len(named) == 1 {
			dir = named[0].Root
		}
	}
	if dir, err = folderPath(dir); err != nil {
		return err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; to test a file against the rules, give it after --path", place(dir))
	} else if os.IsNotExist(err) {
		a.note("%s", a.err.paint(yellow, place(dir)+" does not exist."))
	}
	for i, path := range given {
		given[i] = paths.Expand(path)
	}
	shown, err := call(ctx, client, rpc.ProjectShow, rpc.ProjectShowParams{Dir: dir, Paths: given})
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(shown)
	}
	a.printStanding(shown)
	return nil
}

func (a *app) printStanding(shown rpc.ProjectShowResult) {
	field := func(name, value string) {
		fmt.Fprintf(a.out, "%s %s\n", a.out.paint(dim, fmt.Sprintf("%-10s", name)), value)
	}
	p := shown.Project
	field("Project", a.out.paint(cyan, plain.Line(p.Name)))
	field("Workspace", plain.Line(p.Workspace))
	field("ID", cmp.Or(plain.Line(p.ID), "none until something is stored"))
	field("Folder", place(p.Root))
	field("Stored", holdings(p))
	field("Strategy", plain.Line(shown.Strategy))
	field("Scope from", cmp.Or(place(shown.ScopeMarker), "no marker"))
	field("Rules from", cmp.Or(place(shown.CaptureMarker), "no marker"))
	if shown.Capture == "on" {
		field("Capture", a.out.paint(green, "on"))
	} else {
		field("Capture", a.out.paint(yellow, plain.Line(shown.Capture))+": "+plain.Line(shown.Reason))
	}
	name := "Ignored"
	for _, rule := range shown.IgnorePaths {
		field(name, place(rule))
		name = ""
	}
	if len(shown.Paths) > 0 {
		fmt.Fprintln(a.out)
	}
	for _, verdict := range shown.Paths {
		if verdict.Ignored {
			fmt.Fprintf(a.out, "%s: %s by %s\n", place(verdict.Path), a.out.paint(yellow, "ignored"), place(verdict.Rule))
		} else {
			fmt.Fprintf(a.out, "%s: no rule matches\n", place(verdict.Path))
		}
	}
}

func holdings(p rpc.Project) string {
	return count(p.Sessions, "session") + ", " + count(p.Exchanges, "exchange")
}

// findProject turns an argument into what the daemon takes: a name, an id or an
// absolute directory. A mistyped name must not pass for a subfolder that is
// gone, which would stand for the repository around it.
func findProject(ctx context.Context, client *rpc.Client, arg string) (string, error) {
	dir, err := folderPath(arg)
	if first, _, _ := strings.Cut(filepath.ToSlash(arg), "/"); first == "." || first == ".." || filepath.IsAbs(paths.Expand(arg)) {
		return dir, err
	}
	list, err := call(ctx, client, rpc.ProjectList, rpc.Empty{})
	if err != nil || len(projectsCalled(list.Projects, arg)) > 0 {
		return arg, err
	}
	if isFolder(dir) || dir != "" && slices.ContainsFunc(list.Projects, func(p rpc.Project) bool { return p.Root == dir }) {
		return dir, nil
	}
	return arg, nil
}

func projectsCalled(projects []rpc.Project, name string) []rpc.Project {
	return slices.DeleteFunc(slices.Clone(projects), func(p rpc.Project) bool {
		return name != p.ID && name != p.Name && name != p.Workspace+"/"+p.Name
	})
}

func folderPath(arg string) (string, error) {
	dir, err := filepath.Abs(paths.Expand(arg))
	if err != nil {
		return "", fmt.Errorf("find this folder: %w", err)
	}
	return dir, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// shellWord quotes a name for a suggested command, if it needs that.
func shellWord(name string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	if name = plain.Line(name); strings.Trim(name, safe) == "" {
		return name
	}
	return doctor.Quote(name)
}
