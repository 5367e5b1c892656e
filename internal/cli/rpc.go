package cli

import "github.com/spf13/cobra"

func (a *app) rpcCommands() []*cobra.Command { return nil }
