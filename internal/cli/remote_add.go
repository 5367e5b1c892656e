package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func remoteAddCommand(a *app) *cobra.Command {
	params := rpc.RemoteAddParams{Environment: awsEnvironment()}
	cmd := &cobra.Command{
		Use:   "add NAME URL",
		Short: "Start syncing through a folder or an S3 bucket",
		Long: `Start syncing through a folder, or through s3://bucket/prefix with the usual AWS
settings and credentials. On the first machine the key file is created. On each
further one, run the same command with a copy of that file.

With --project the remote is a team's, and only that project's notes, summaries
and titles go there.`,
		Example: `  aforesaid remote add home ~/Sync/aforesaid --key-file ~/aforesaid.key
  aforesaid remote add team s3://acme-memory/billing --project . --key-file ~/billing.key`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || strings.TrimSpace(args[1]) == "" {
				return errors.New("add needs a name for the remote, and a folder or an s3:// address")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&params.KeyFile, "key-file", "", "the `FILE` with the key, which is created if it does not exist (default: in the home)")
	cmd.Flags().StringVar(&params.Machine, "machine", "", "the `NAME` that other machines call this one (default: as on another remote, or the host's)")
	share, consent := shareFlags(cmd), consentFlags(cmd)
	return a.clientAction(cmd, func(c *invocation) (err error) {
		if params.Name, params.URL = c.args[0], c.args[1]; !strings.Contains(params.URL, "://") {
			params.URL, err = absolute(params.URL)
		}
		if params.KeyFile != "" && err == nil {
			params.KeyFile, err = absolute(params.KeyFile)
		}
		if err == nil {
			params.Team, err = share.wanted(c)
		}
		if err != nil {
			return err
		}
		return addRemote(c, params, *consent)
	})
}

func addRemote(c *invocation, params rpc.RemoteAddParams, consent consent) error {
	preview, err := callWithProgress(c, rpc.RemoteAdd, params)
	if err != nil {
		return err
	}
	if goAhead, err := c.propose(consent, preview, "Add this remote?", func(out *term.Screen) { printRemotePreview(out, preview) }); !goAhead {
		return err
	}
	params.Confirm = true
	added, err := callWithProgress(c, rpc.RemoteAdd, params)
	if err != nil {
		return err
	}
	if added.NewKey {
		c.note("Made the key %s. Keep a copy in a safe place: without it nobody can read the remote.", term.Path(added.KeyFile))
	}
	if strings.HasPrefix(params.URL, "s3://") && params.Environment["AWS_ACCESS_KEY_ID"] != "" && params.Environment["AWS_PROFILE"] == "" {
		c.note("This shell's AWS credentials are not stored. For syncing after a restart, put them in ~/.aws/credentials.")
	}
	synced, err := callWithProgress(c, rpc.RemoteSync, rpc.RemoteSyncParams{Name: params.Name})
	if err == nil {
		added.Remote = synced.Remotes[0]
		err = c.report(added, nil, func() { c.out.Printf("Added %s. The daemon keeps it in sync from now on.\n", added.Remote.Name) })
	}
	if err = cmp.Or(err, troubleOf(c, synced.Remotes)); err != nil {
		return fmt.Errorf("the remote was added, but its first sync is not complete: %w", err)
	}
	return nil
}

func printRemotePreview(out *term.Screen, preview rpc.RemoteAddResult) {
	remote, field := preview.Remote, out.Fields(8)
	where := "which is new"
	if preview.Machines > 0 {
		where = "where " + term.Count(preview.Machines, "machine") + " wrote before"
	}
	field("Remote", term.Path(remote.URL)+", "+where)
	if field("Machine", plain.Line(remote.Machine)); remote.Team == nil {
		field("Sends", "all your memories, notes and rules, encrypted, and what you forget")
		return
	}
	counts := preview.Preview
	sessions := term.Count(counts.Titles, "session title")
	if remote.Team.Conversations {
		sessions = term.Count(counts.Exchanges, "whole exchange")
	}
	field("Project", plain.Line(remote.Team.Project)+", under the name "+plain.Line(remote.Team.Person))
	field("Sends", term.Count(counts.Notes, "note")+", "+term.Count(counts.Summaries, "summary")+" and "+sessions+", and all later ones")
	for _, line := range counts.Sample {
		out.Block("  ", term.Dim, plain.Line(line))
	}
	if there := plain.Line(preview.ProjectThere); preview.OtherRepository != "" {
		out.Println(out.Paint(term.Yellow, "The others share a project called "+there+" there, from "+plain.Line(preview.OtherRepository)+
			". This one is not a clone of that, and will be mixed with it."))
	} else if there != "" && there != remote.Team.Project {
		out.Println(out.Paint(term.Yellow, "The others share a project called "+there+" there. If that is another, this one will be mixed with it."))
	}
	out.Println("Whoever has the key can read and keep all of it, and can write under any name.")
}
