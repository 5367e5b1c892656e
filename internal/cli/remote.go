package cli

import (
	"cmp"
	"errors"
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
	params := rpc.RemoteSyncParams{Environment: awsEnvironment()}
	cmd := &cobra.Command{
		Use:   "sync [NAME]",
		Short: "Send and receive now",
		Long: `Return once all is sent, received and searchable. The daemon does the same in the
background. It keeps this shell's AWS credentials, if there are any, until it stops.`,
		Example: `  aforesaid remote sync`,
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&params.SkipMissing, "skip-missing", false, "stop waiting, on every machine, for segments that are gone for good")
	return a.clientAction(cmd, func(c *invocation) error {
		params.Name = strings.Join(c.args, "")
		result, err := callWithProgress(c, rpc.RemoteSync, params)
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

// remotesHere is for a hint, which is left out after a failure.
func remotesHere(c *invocation) []rpc.Remote {
	list, _ := call(c, rpc.RemoteList, rpc.Empty{})
	return list.Remotes
}
