package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
)

// addSection adds commands under one heading of the help.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addBuiltins adds cobra's own commands. Left as they are, they have no
// examples and succeed when given a name that does not exist.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  aforesaid help search"
			cmd.Args = func(_ *cobra.Command, args []string) error {
				topic, rest, err := root.Find(args)
				if err == nil && len(rest) > 0 {
					err = unknownCommand(topic, rest[0])
				}
				return err
			}
		case "completion":
			withSubcommands(cmd)
			cmd.Example = "  source <(aforesaid completion bash)\n  aforesaid completion fish | source"
			for _, shell := range cmd.Commands() {
				shell.Example = "  " + shell.CommandPath() + " > aforesaid." + shell.Name()
			}
		}
	}
}

// withSubcommands adds them to a group, and makes a missing or unknown one wrong usage.
func withSubcommands(group *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	group.AddCommand(subcommands...)
	group.Args = cobra.ArbitraryArgs
	group.SuggestionsMinimumDistance = 2
	group.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknownCommand(cmd, args[0])
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("%s needs a command: %s", cmd.Name(), strings.Join(names, ", "))
	}
	return group
}

func unknownCommand(parent *cobra.Command, name string) error {
	hint := ""
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		hint = "; did you mean " + strings.Join(near, " or ") + "?"
	}
	return fmt.Errorf("unknown command %q for %q%s", name, parent.CommandPath(), hint)
}

func usageLine(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " COMMAND [flags]"
	}
	return cmd.UseLine()
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, but got %q", cmd.Name(), args[0])
	}
	return nil
}

// needText wants arguments that are not all blank.
func needText(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if strings.TrimSpace(strings.Join(args, "")) == "" {
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		}
		return nil
	}
}

func (a *app) jsonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return cmd
}

const (
	scopeAll     = "all"
	scopeProject = "project"
)

// scopeFlag takes its default from value, as the next two do.
func scopeFlag(cmd *cobra.Command, value *string) {
	allowed := []string{scopeAll, scopeProject}
	cmd.Flags().Var(choice{value, allowed}, "scope", "every project, or only this folder's")
	completeFlag(cmd, "scope", allowed)
}

func choiceFlag(cmd *cobra.Command, value *string, name, usage string, allowed []string) {
	cmd.Flags().Var(choice{value, allowed}, name, usage+": "+strings.Join(allowed, ", "))
	completeFlag(cmd, name, allowed)
}

func limitFlag(cmd *cobra.Command, value *int, what string) {
	cmd.Flags().VarP((*positive)(value), "limit", "k", "show at most N "+what)
}

func completeFlag(cmd *cobra.Command, name string, values []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("use " + strings.Join(c.allowed, " or "))
	}
	*c.value = value
	return nil
}

// positive is a flag that takes a whole number above zero.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "N" }

func (p *positive) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return errors.New("use a whole number above zero")
	}
	*p = positive(n)
	return nil
}

// notBlank refuses flags that were given empty, as by an unset shell variable,
// since leaving one out widens what a command does.
func notBlank(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// absolute resolves a path that the user gave.
func absolute(path string) (string, error) {
	path, err := filepath.Abs(paths.Expand(path))
	if err != nil {
		return "", fmt.Errorf("find this folder: %w", err)
	}
	return path, nil
}

// workingDir is for commands that need this folder's project.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find this folder's project: %w", err)
	}
	return dir, nil
}
