package cli

import "github.com/spf13/cobra"

func (a *app) rememberCommands() []*cobra.Command { return nil }
