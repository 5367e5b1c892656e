package cli

import (
	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func muteCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "mute ID",
		Short: "Stop a memory from being recalled",
		Long: `Stop a memory from being given to agents, without erasing it.

Search still finds it, and marks it as muted. Its copies in forked sessions are
muted too. The ID is the one that a citation, why or a search result shows.`,
		Example: `  aforesaid mute f13ftaw89p14`,
		Args:    cobra.MatchAll(needText("the ID of a memory"), cobra.ExactArgs(1)),
	}, func(c *invocation) error { return setMuted(c, true) })
}

func unmuteCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:     "unmute ID",
		Short:   "Let a muted memory be recalled again",
		Long:    "Let a muted memory, and its copies in forked sessions, be given to agents again.",
		Example: `  aforesaid unmute f13ftaw89p14`,
		Args:    cobra.MatchAll(needText("the ID of a memory"), cobra.ExactArgs(1)),
	}, func(c *invocation) error { return setMuted(c, false) })
}

func setMuted(c *invocation, muted bool) error {
	params := rpc.MuteParams{ID: c.args[0], Muted: &muted}
	result, err := call(c, rpc.MemoryMute, params)
	if control.HasCode(err, rpc.CodeNotFound) {
		// It may be in a part of the history that is still being read.
		if err = awaitImport(c); err == nil {
			result, err = call(c, rpc.MemoryMute, params)
		}
	}
	return c.report(result, err, func() {
		id := plain.Line(result.ID)
		switch {
		case muted && result.Changed:
			c.out.Printf("Muted %s. Search still finds it; '%s' undoes this.\n", id, c.commandLine("unmute "+id))
		case muted:
			c.out.Printf("%s is muted already.\n", id)
		case result.Changed:
			c.out.Printf("Unmuted %s. It can be recalled again.\n", id)
		default:
			c.out.Printf("%s is not muted.\n", id)
		}
		c.out.Block("  ", term.Dim, plain.Line(result.Title))
	})
}
