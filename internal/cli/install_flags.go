package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/install/agentconfig"
)

// wiringFlags are what install and uninstall share.
type wiringFlags struct {
	agents  agentList
	project string
	dryRun  bool
}

func (f *wiringFlags) register(cmd *cobra.Command, agentUsage, projectUsage string) {
	flags := cmd.Flags()
	flags.Var(&f.agents, "agent", agentUsage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(agentconfig.Agents(), cobra.ShellCompDirectiveNoFileComp)))
	flags.StringVar(&f.project, "project", "", projectUsage)
	flags.Lookup("project").NoOptDefVal = "."
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would change, and change nothing")
}

// arguments takes the DIR of "--project DIR": a flag whose value is optional
// gets one only after "=".
func (f *wiringFlags) arguments(cmd *cobra.Command, args []string) error {
	if f.project == "." && len(args) > 0 {
		f.project, args = args[0], args[1:]
	}
	if f.project == "" && cmd.Flags().Changed("project") {
		return errors.New("--project was given an empty folder name")
	}
	if len(args) > 0 && slices.Contains(agentconfig.Agents(), args[0]) {
		return fmt.Errorf("%s takes no arguments; did you mean --agent %s?", cmd.Name(), args[0])
	}
	return noArguments(cmd, args)
}

// projectDir is empty without --project.
func (f *wiringFlags) projectDir(mustExist bool) (string, error) {
	if f.project == "" {
		return "", nil
	}
	dir, err := filepath.Abs(paths.Expand(f.project))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); mustExist && (err != nil || !info.IsDir()) {
		return "", fmt.Errorf("--project: %s is not a folder", dir)
	}
	return dir, nil
}

// agentList is a flag that takes agents' names, repeated or with commas.
type agentList []string

func (l *agentList) String() string { return strings.Join(*l, ",") }
func (l *agentList) Type() string   { return "AGENT" }

func (l *agentList) Set(value string) error {
	for name := range strings.SplitSeq(strings.ToLower(value), ",") {
		if name = strings.TrimSpace(name); !slices.Contains(agentconfig.Agents(), name) {
			return errors.New("use one of " + strings.Join(agentconfig.Agents(), ", "))
		}
		*l = append(*l, name)
	}
	return nil
}
