package rpc

import "time"

// Remote is a storage through which this home syncs.
type Remote struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Machine is this machine's name there.
	Machine string `json:"machine"`
	// Team is set for a remote that shares one project with other people.
	Team *Share `json:"team,omitempty"`
	// LastSuccess is the end of the latest sync that met no trouble.
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Trouble is why the latest sync failed, or was not complete.
	Trouble string `json:"trouble,omitempty"`
	// Notices need no action on this machine.
	Notices []string `json:"notices,omitempty"`
}

// Share is the part of one project that goes to other people.
type Share struct {
	// Project is a name, an id or an absolute directory. In a result it is the name.
	Project string `json:"project"`
	// Person is the name under which they see it. It defaults to that of the user's account.
	Person string `json:"person,omitempty"`
	// Conversations sends whole sessions. Without it only notes, summaries and titles go.
	Conversations bool `json:"conversations,omitempty"`
}

// SharePreview counts what a share has now.
type SharePreview struct {
	Notes     int `json:"notes"`
	Summaries int `json:"summaries"`
	Titles    int `json:"titles"`
	Exchanges int `json:"exchanges"`
	// Sample has the start of the first few of each.
	Sample []string `json:"sample"`
}

// RemoteAddParams describes a new remote.
type RemoteAddParams struct {
	Name string `json:"name"`
	// URL is the absolute path of a folder, or s3://bucket/prefix.
	URL string `json:"url"`
	// KeyFile is absolute, and is created if it does not exist. The default is in the home.
	KeyFile string `json:"key_file,omitempty"`
	// Machine defaults to its name on an earlier remote, or else the host's.
	Machine string `json:"machine,omitempty"`
	Team    *Share `json:"team,omitempty"`
	// Environment has the caller's AWS_ variables. Those with credentials are not stored.
	Environment map[string]string `json:"environment,omitempty"`
	// Confirm adds it. Without it the result is a preview.
	Confirm bool `json:"confirm,omitempty"`
}

// RemoteAddResult is a remote that was added, or would be.
type RemoteAddResult struct {
	Done    bool   `json:"done"`
	Remote  Remote `json:"remote"`
	KeyFile string `json:"key_file"`
	// NewKey is set if that file was made, or would be.
	NewKey bool `json:"new_key"`
	// Machines counts those that have written there already.
	Machines int `json:"machines"`
	// ProjectThere is what a teammate calls the project that is shared there.
	ProjectThere string `json:"project_there,omitempty"`
	// OtherRepository is that project's git remote, if this one is not a clone of it.
	OtherRepository string `json:"other_repository,omitempty"`
	// Preview is set for a team's remote, unless Done.
	Preview *SharePreview `json:"preview,omitempty"`
}

// RemoteSyncParams names the remote to sync with.
type RemoteSyncParams struct {
	// Name is empty for all.
	Name string `json:"name,omitempty"`
	// SkipMissing stops all machines from waiting for segments that are gone for good.
	SkipMissing bool `json:"skip_missing,omitempty"`
	// Environment may have AWS credentials, which the daemon uses until they fail or it stops.
	Environment map[string]string `json:"environment,omitempty"`
}

// RemoteRemoveParams names the remote to remove.
type RemoteRemoveParams struct {
	Name string `json:"name"`
}

// RemoteListResult lists remotes, the person's own first.
type RemoteListResult struct {
	Remotes []Remote `json:"remotes"`
}

// Warning returns the line of a status that tells of the remote's trouble, or of a notice.
func (r Remote) Warning(text string) string { return "remote " + r.Name + ": " + text }
