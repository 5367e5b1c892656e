package rpc

import (
	"cmp"
	"reflect"
	"slices"
)

//go:generate go run ../internal/daemon/api/openrpc/typescript protocol.d.ts

// Protocol is the number of the protocol this package speaks. Within one
// number, methods and fields are only ever added.
const Protocol = 1

// The daemon's methods. The OpenRPC document and the TypeScript types are made
// from these lines, and docs/reference/protocol.md says more of each.
var (
	Initialize      = newMethod[Empty, InitializeResult]("initialize", "Reports the version and capabilities. No other call needs it.")
	Status          = newMethod[Empty, StatusResult]("status", "Returns totals, progress and warnings.")
	DaemonStop      = newMethod[Empty, StopResult]("daemon/stop", "Stops the daemon.")
	IngestSync      = newMethod[Empty, StatusResult]("ingest/sync", "Returns once all that is on disk now is searchable.")
	IngestPath      = newMethod[IngestParams, IngestResult]("ingest/path", "Reads a file or folder once.")
	IndexRebuild    = newMethod[Empty, StatusResult]("index/rebuild", "Makes the search index again.")
	SessionList     = newMethod[SessionListParams, SessionListResult]("session/list", "Lists sessions, by default newest first.")
	MemorySearch    = newMethod[SearchParams, SearchResult]("memory/search", "Finds memories, best first.")
	MemoryGet       = newMethod[GetParams, Memory]("memory/get", "Returns a whole memory.")
	MemoryRemember  = newMethod[RememberParams, RememberResult]("memory/remember", "Writes a note.")
	RuleList        = newMethod[RuleParams, RuleListResult]("rule/list", "Lists the person's rules.")
	RuleSuggest     = newMethod[RuleParams, RuleSuggestResult]("rule/suggest", "Lists the rules that the person might want, best first.")
	RuleAccept      = newStrictMethod[RuleAcceptParams, RememberResult]("rule/accept", "Makes a rule of a suggestion.")
	RuleDismiss     = newStrictMethod[RuleDismissParams, Empty]("rule/dismiss", "Keeps a suggestion from being made again.")
	RecallUsage     = newMethod[UsageParams, UsageResult]("recall/usage", "Sums what prompts were given.")
	RecallLog       = newMethod[RecallLogParams, RecallLogResult]("recall/log", "Lists what the latest prompts were given.")
	RecallExplain   = newMethod[ExplainParams, ExplainResult]("recall/explain", "Says what a prompt would be given, and why.")
	ProjectList     = newMethod[Empty, ProjectListResult]("project/list", "Lists the projects.")
	ProjectShow     = newMethod[ProjectShowParams, ProjectShowResult]("project/show", "Returns the project and the rules in force in a directory.")
	ProjectMove     = newStrictMethod[MoveParams, MoveResult]("project/move", "Previews or gives a project a new place or name.")
	ProjectPurge    = newStrictMethod[PurgeParams, Erasure]("project/purge", "Previews or erases a project.")
	MemoryForget    = newStrictMethod[ForgetParams, Erasure]("memory/forget", "Previews or erases memories.")
	MemoryMute      = newStrictMethod[MuteParams, MuteResult]("memory/mute", "Stops a memory from being recalled, or lets it be again.")
	CapturePause    = newStrictMethod[PauseParams, PauseResult]("capture/pause", "Stops capture and recall for everything, a project or a session.")
	CaptureResume   = newStrictMethod[PauseParams, PauseResult]("capture/resume", "Ends a pause.")
	HandoffGet      = newMethod[HandoffParams, HandoffResult]("handoff/get", "Returns what a new session in a directory would be told.")
	SessionHandoff  = newMethod[SessionHandoffParams, HandoffResult]("session/handoff", "Returns where one session's work was left.")
	HandoffPut      = newMethod[HandoffPutParams, HandoffPutResult]("handoff/put", "Stores a handoff for the next session.")
	ArchiveExport   = newMethod[ExportParams, ExportResult]("archive/export", "Writes everything to an archive.")
	ArchiveShare    = newStrictMethod[ShareParams, ExportResult]("archive/share", "Writes to an archive what a team would be sent of one project.")
	ArchiveImport   = newStrictMethod[ImportParams, ImportResult]("archive/import", "Merges an archive in.")
	RemoteAdd       = newStrictMethod[RemoteAddParams, RemoteAddResult]("remote/add", "Previews or adds a remote.")
	RemoteList      = newMethod[Empty, RemoteListResult]("remote/list", "Lists the remotes, with each one's last success and its trouble.")
	RemoteSync      = newMethod[RemoteSyncParams, RemoteListResult]("remote/sync", "Returns once all is sent, received and searchable, or a remote has trouble.")
	RemoteRemove    = newStrictMethod[RemoteRemoveParams, Remote]("remote/remove", "Stops syncing with a remote.")
	MemoryByFile    = newMethod[FileParams, FileResult]("memory/file", "Lists the memories whose tools read or changed a file.")
	SessionTimeline = newMethod[TimelineParams, TimelineResult]("session/timeline", "Returns a page of a session's memories, oldest first.")
	SessionActivity = newMethod[ActivityParams, ActivityResult]("session/activity", "Counts exchanges by day and agent.")
	Subscribe       = newMethod[SubscribeParams, Empty]("memory/subscribe", "Starts this connection's notices.")
	Unsubscribe     = newMethod[Empty, Empty]("memory/unsubscribe", "Ends this connection's notices.")
	Shutdown        = newMethod[Empty, Empty]("shutdown", "Ends this client's notices before it exits. The daemon goes on.")
	Discover        = newMethod[Empty, map[string]any]("rpc.discover", "Returns this document.")
	HookEvent       = newMethod[Event, EventResult]("hook/event", "Takes an agent's hook event, and returns what to tell the agent.")
	DatabaseCheck   = newMethod[Empty, Empty]("database/check", "Reads the whole database, and fails if it is damaged.")
	DatabaseRecover = newStrictMethod[Empty, RecoverResult]("database/recover", "Saves what can be read of a damaged database, and keeps the original.")
)

// The daemon's notifications.
var (
	WorkProgress = newNotification[ProgressParams]("$/progress", "Sent by the daemon: how far an import has come.")
	MemoryNotice = newNotification[Notice]("memory/notice", "Sent by the daemon to a subscriber: a memory, a checkpoint or an injection.")
)

// Empty is the parameter or result of a method that has none.
type Empty struct{}

// Method ties a method's name to its parameter and result types, for both
// client and server.
type Method[P, R any] struct {
	name   string
	strict bool
}

// Name returns the method's name on the wire.
func (m Method[P, R]) Name() string { return m.name }

// Signature is the name and the types of a method or a notification, which has no Result.
type Signature struct {
	Name           string
	Params, Result reflect.Type
}

// Summary says in one sentence what the method or notification is for.
func (s Signature) Summary() string { return summaries[s.Name] }

// These are filled by the declarations above.
var (
	methods, notifications []Signature
	summaries              = map[string]string{}
)

// Declared returns every method in order of name, and then every notification.
func Declared() []Signature {
	byName := func(a, b Signature) int { return cmp.Compare(a.Name, b.Name) }
	return append(slices.SortedFunc(slices.Values(methods), byName), notifications...)
}

func newMethod[P, R any](name, summary string) Method[P, R] {
	methods = append(methods, Signature{name, reflect.TypeFor[P](), reflect.TypeFor[R]()})
	summaries[name] = summary
	return Method[P, R]{name: name}
}

// newStrictMethod declares a method that refuses unknown fields: a daemon that
// ignored a newer client's filter would destroy too much.
func newStrictMethod[P, R any](name, summary string) Method[P, R] {
	m := newMethod[P, R](name, summary)
	m.strict = true
	return m
}

func newNotification[P any](name, summary string) Notification[P] {
	notifications = append(notifications, Signature{Name: name, Params: reflect.TypeFor[P]()})
	summaries[name] = summary
	return Notification[P]{name}
}
