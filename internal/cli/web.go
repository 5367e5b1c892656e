package cli

import "github.com/spf13/cobra"

func (a *app) webCommands() []*cobra.Command { return nil }
