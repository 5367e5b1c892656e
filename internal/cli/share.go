package cli

import (
	"errors"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/rpc"
)

// sharing holds the flags of a command that can give one project to other people.
type sharing struct {
	rpc.Share
	cmd *cobra.Command
}

func shareFlags(cmd *cobra.Command) *sharing {
	flags := &sharing{cmd: cmd}
	cmd.Flags().StringVar(&flags.Project, "project", "", "share only this `PROJECT`, given by name or folder, with other people")
	cmd.Flags().BoolVar(&flags.Conversations, "conversations", false, "with --project, share whole conversations, not only notes, summaries and titles")
	cmd.Flags().StringVar(&flags.Person, "name", "", "with --project, the `NAME` that they see (default: git's user.name)")
	cmd.PreRunE = func(*cobra.Command, []string) error { return flags.check() }
	return flags
}

// check refuses what would otherwise share everything, such as an empty shell variable.
func (s *sharing) check() error {
	flags := s.cmd.Flags()
	if strings.TrimSpace(s.Project) == "" && (flags.Changed("project") || flags.Changed("conversations") || flags.Changed("name")) {
		return errors.New("--project needs a project's name or folder, and --conversations and --name go only with it")
	}
	return nil
}

// wanted returns nil without --project.
func (s *sharing) wanted(c *invocation) (_ *rpc.Share, err error) {
	if s.Project == "" {
		return nil, nil //nolint:nilnil // nothing is shared
	}
	share := s.Share
	if share.Person == "" {
		name, _ := exec.CommandContext(c.ctx, "git", "config", "user.name").Output() // the daemon has a default
		share.Person = strings.TrimSpace(string(name))
	}
	share.Project, err = findProject(c, share.Project)
	return &share, err
}
