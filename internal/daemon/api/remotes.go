package api

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/remotes"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

// Remotes serves the methods that sync with other machines.
type Remotes struct {
	Home     paths.Home
	Service  *remotes.Service
	Progress Progress
	// ReadAll stores all that is on disk now. Finish makes it searchable, and completes erasures.
	ReadAll, Finish func(context.Context) error
}

// Register adds the methods to server.
func (a Remotes) Register(server *rpc.Server) {
	rpc.RemoteAdd.Handle(server, a.add)
	rpc.RemoteList.Handle(server, a.list)
	rpc.RemoteRemove.Handle(server, a.remove)
	rpc.RemoteSync.Handle(server, withProgress(a.Progress, a.sync))
}

const longestName = 60

func (a Remotes) add(ctx context.Context, p rpc.RemoteAddParams) (result rpc.RemoteAddResult, err error) {
	request := remotes.Request{KeyFile: cmp.Or(paths.Expand(p.KeyFile), filepath.Join(a.Home.Path(paths.Keys), p.Name+".key")), Environment: p.Environment}
	request.Name, request.URL = p.Name, strings.TrimSuffix(paths.Expand(p.URL), "/")
	if request.MachineName, err = a.machineName(ctx, p.Machine); err != nil {
		return result, err
	}
	if !filepath.IsAbs(request.KeyFile) {
		return result, invalid("key_file is %.200q; give an absolute path", p.KeyFile)
	}
	var status remotes.Status
	var ours []string
	if p.Team != nil {
		if err := a.ReadAll(ctx); err != nil {
			return result, err
		}
		project, repositories, err := a.Service.Writer.ProjectToShare(ctx, p.Team.Project, p.Confirm)
		if err != nil {
			return result, refusal(err)
		}
		// A project with no history is stored only once the remote is added.
		request.Project, request.Person, request.Conversations = cmp.Or(project.Num, -1), personOf(*p.Team), p.Team.Conversations
		status.ProjectName, ours = project.Name, repositories
	}
	plan, err := a.Service.Plan(ctx, request)
	status.Remote = request.Remote
	result = rpc.RemoteAddResult{Remote: wireRemote(status), KeyFile: plan.KeyFile, NewKey: plan.NewKey, Machines: plan.Machines, ProjectThere: plan.ProjectThere}
	if theirs := plan.RepositoriesThere; p.Team != nil && len(theirs) > 0 && !slices.ContainsFunc(theirs, func(r string) bool { return slices.Contains(ours, r) }) {
		result.OtherRepository = theirs[0]
	}
	switch {
	case err != nil:
	case p.Confirm:
		err = a.Service.Add(ctx, plan)
		result.Done = err == nil
	case p.Team != nil:
		var preview archive.Preview
		preview, err = a.Service.Preview(ctx, archive.Share{Project: request.Project, Conversations: request.Conversations})
		result.Preview = &rpc.SharePreview{
			Notes: preview.Notes, Summaries: preview.Summaries, Titles: preview.Titles, Exchanges: preview.Exchanges, Sample: append([]string{}, preview.Sample...),
		}
	}
	if errors.As(err, new(remotes.Refusal)) {
		return result, invalid("the remote was not added: %v", err)
	}
	return result, refusal(err)
}

// machineName keeps to the name that the first remote was given, unless another is wanted.
func (a Remotes) machineName(ctx context.Context, wanted string) (string, error) {
	name, _ := os.Hostname() // there is a last resort
	name, _, _ = strings.Cut(name, ".")
	others, err := a.Service.Statuses(ctx, "")
	if len(others) > 0 {
		name = others[0].MachineName
	}
	return plain.Cut(cmp.Or(plain.Line(wanted), name, "another machine"), longestName), err
}

// personOf is never empty, since an empty name means the person's own.
func personOf(share rpc.Share) string {
	name := plain.Line(share.Person)
	if account, err := user.Current(); err == nil {
		name = cmp.Or(name, account.Name, account.Username)
	}
	return plain.Cut(cmp.Or(name, "a teammate"), longestName)
}

func (a Remotes) list(ctx context.Context, _ rpc.Empty) (rpc.RemoteListResult, error) {
	statuses, err := a.Service.Statuses(ctx, "")
	return rpc.RemoteListResult{Remotes: wireAll(statuses, wireRemote)}, err
}

func (a Remotes) remove(ctx context.Context, p rpc.RemoteRemoveParams) (rpc.Remote, error) {
	if p.Name == "" {
		return rpc.Remote{}, invalid("name is empty; `aforesaid remote list` shows the remotes")
	}
	status, err := a.Service.Remove(ctx, p.Name)
	return wireRemote(status), unknownRemote(err)
}

func (a Remotes) sync(ctx context.Context, p rpc.RemoteSyncParams) (result rpc.RemoteListResult, err error) {
	if err := a.ReadAll(ctx); err != nil {
		return result, err
	}
	statuses, err := a.Service.Sync(ctx, p.Name, remotes.Demand{Now: true, SkipMissing: p.SkipMissing}, p.Environment)
	if err != nil {
		return result, unknownRemote(err)
	}
	return rpc.RemoteListResult{Remotes: wireAll(statuses, wireRemote)}, a.Finish(ctx)
}

func unknownRemote(err error) error {
	if errors.Is(err, remotes.ErrUnknown) {
		return rpc.Errorf(rpc.CodeNotFound, "%v; `aforesaid remote list` shows the remotes", err)
	}
	return err
}

func wireRemote(s remotes.Status) rpc.Remote {
	remote := rpc.Remote{Name: s.Name, URL: s.URL, Machine: s.MachineName, LastSuccess: s.LastSuccess, Notices: s.Notices}
	if s.IsTeam() {
		remote.Team = &rpc.Share{Project: s.ProjectName, Person: s.Person, Conversations: s.Conversations}
	}
	if s.Trouble != nil {
		remote.Trouble = strings.ReplaceAll(s.Trouble.Error(), "\n", "; also, ")
	}
	return remote
}

func (a Status) reportRemotes(ctx context.Context, result *rpc.StatusResult) error {
	statuses, err := a.Remotes.Statuses(ctx, "")
	for _, status := range statuses {
		remote := wireRemote(status)
		result.Remotes = append(result.Remotes, remote)
		if remote.Trouble != "" {
			warn(result, "%s", remote.Warning(remote.Trouble))
		}
		for _, notice := range remote.Notices {
			warn(result, "%s", remote.Warning(notice))
			result.Harmless = append(result.Harmless, remote.Warning(notice))
		}
	}
	return err
}
