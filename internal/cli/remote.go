package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func remoteCommand(a *app) *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "remote",
		Short: "Sync with your other machines, or share a project with a team",
		Long: `A remote is an S3 bucket, or a folder that Syncthing, Dropbox or a mount carries.
All that goes there is encrypted first. Nothing leaves this machine until you add one.`,
		Example: `  aforesaid remote add home ~/Sync/aforesaid --key-file ~/aforesaid.key
  aforesaid remote add team s3://acme-memory/billing --project . --key-file ~/billing.key
  aforesaid remote sync`,
		SuggestFor: []string{"remotes"},
	}, remoteAddCommand(a), remoteListCommand(a), remoteSyncCommand(a), remoteRemoveCommand(a))
}

// awsEnvironment goes to the daemon, which as a service has another.
func awsEnvironment() map[string]string {
	variables := map[string]string{}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			variables[name] = value
		}
	}
	return variables
}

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
	cmd.Flags().StringVar(&params.Machine, "machine", "", "the `NAME` that other machines call this one (default: the host's)")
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
	out.Println("Whoever has the key can read and keep all of it, and can write under any name.")
}

// troubleOf passes on the remotes' notices, and returns their trouble.
func troubleOf(c *invocation, remotes []rpc.Remote) (err error) {
	for _, remote := range remotes {
		for _, notice := range remote.Notices {
			c.warn(plain.Line(remote.Warning(notice)))
		}
		if remote.Trouble != "" {
			err = errors.Join(err, errors.New(remote.Warning(remote.Trouble)))
		}
	}
	return err
}

func remoteSyncCommand(a *app) *cobra.Command {
	return a.clientAction(&cobra.Command{
		Use:   "sync [NAME]",
		Short: "Send and receive now",
		Long: `Return once all is sent, received and searchable. The daemon does the same in the
background. It keeps this shell's AWS credentials, if there are any, until it stops.`,
		Example: `  aforesaid remote sync`,
		Args:    cobra.MaximumNArgs(1),
	}, func(c *invocation) error {
		result, err := callWithProgress(c, rpc.RemoteSync, rpc.RemoteSyncParams{Name: strings.Join(c.args, ""), Environment: awsEnvironment()})
		err = c.report(result, err, func() {
			if len(result.Remotes) == 0 {
				printNoRemotes(c)
			}
			for _, remote := range result.Remotes {
				if remote.Trouble == "" {
					c.out.Printf("%s is in sync.\n", remote.Name)
				}
			}
		})
		return cmp.Or(err, troubleOf(c, result.Remotes))
	})
}

func printNoRemotes(c *invocation) {
	c.out.Printf("There are no remotes, so nothing leaves this machine. '%s' adds one.\n", c.commandLine("remote add"))
}

func remoteListCommand(a *app) *cobra.Command {
	return a.lenientAction(&cobra.Command{
		Use:     "list",
		Short:   "List the remotes, with each one's last success and its trouble",
		Example: `  aforesaid remote list`,
	}, func(c *invocation) error {
		result, err := call(c, rpc.RemoteList, rpc.Empty{})
		return c.report(result, err, func() {
			if len(result.Remotes) == 0 {
				printNoRemotes(c)
				return
			}
			c.out.Table(append([][]cell{term.Header("NAME", "SHARES", "LAST SUCCESS", "WHERE")}, remoteRows(result.Remotes)...))
			if trouble := troubleOf(c, result.Remotes); trouble != nil {
				c.warn(plain.Text(trouble.Error()))
			}
		})
	})
}

func remoteRows(remotes []rpc.Remote) (rows [][]cell) {
	for _, remote := range remotes {
		shares, success := "everything", cell{Text: "never synced", Style: term.Yellow}
		if team := remote.Team; team != nil {
			shares = "project " + cmp.Or(plain.Line(team.Project), "(purged)")
		}
		if !remote.LastSuccess.IsZero() {
			success = cell{Text: "synced " + term.Age(remote.LastSuccess, time.Now())}
		}
		if remote.Trouble != "" {
			success.Style = term.Yellow
		}
		rows = append(rows, []cell{{Text: remote.Name}, {Text: shares}, success, {Text: term.Path(remote.URL)}})
	}
	return rows
}

func remoteRemoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Stop syncing with a remote",
		Long: `Stop syncing with a remote. Nothing is deleted: what was sent stays there, what
was received stays here, and the key file is left alone.`,
		Example: `  aforesaid remote remove home`,
		Args:    cobra.MatchAll(needText("the name of a remote"), cobra.ExactArgs(1)),
	}
	cmd.Flags().BoolP("yes", "y", false, "has no effect, since nothing is deleted")
	return a.lenientAction(cmd, func(c *invocation) error {
		remote, err := call(c, rpc.RemoteRemove, rpc.RemoteRemoveParams{Name: c.args[0]})
		return c.report(remote, err, func() {
			c.out.Printf("Removed %s. What was sent stays at %s, and later forgets will not reach it.\n", remote.Name, term.Path(remote.URL))
		})
	})
}
