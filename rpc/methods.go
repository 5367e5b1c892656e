package rpc

// Protocol is the number of the protocol this package speaks. Within one
// number, methods and fields are only ever added.
const Protocol = 1

// Method ties a method's name to its parameter and result types, for both
// client and server.
type Method[P, R any] struct {
	name string
	// strict refuses unknown fields: a daemon that ignored a newer client's
	// filter would destroy too much.
	strict bool
}

// Name returns the method's name on the wire.
func (m Method[P, R]) Name() string { return m.name }

// The daemon's methods. docs/reference/protocol.md describes each.
var (
	Initialize      = Method[Empty, InitializeResult]{name: "initialize"}
	Status          = Method[Empty, StatusResult]{name: "status"}
	DaemonStop      = Method[Empty, StopResult]{name: "daemon/stop"}
	IngestSync      = Method[Empty, StatusResult]{name: "ingest/sync"}
	IngestPath      = Method[IngestParams, IngestResult]{name: "ingest/path"}
	IndexRebuild    = Method[Empty, StatusResult]{name: "index/rebuild"}
	SessionList     = Method[SessionListParams, SessionListResult]{name: "session/list"}
	MemorySearch    = Method[SearchParams, SearchResult]{name: "memory/search"}
	MemoryGet       = Method[GetParams, Memory]{name: "memory/get"}
	MemoryRemember  = Method[RememberParams, RememberResult]{name: "memory/remember"}
	RecallUsage     = Method[UsageParams, UsageResult]{name: "recall/usage"}
	RecallLog       = Method[RecallLogParams, RecallLogResult]{name: "recall/log"}
	RecallExplain   = Method[ExplainParams, ExplainResult]{name: "recall/explain"}
	ProjectList     = Method[Empty, ProjectListResult]{name: "project/list"}
	ProjectShow     = Method[ProjectShowParams, ProjectShowResult]{name: "project/show"}
	ProjectMove     = Method[MoveParams, MoveResult]{name: "project/move", strict: true}
	ProjectPurge    = Method[PurgeParams, Erasure]{name: "project/purge", strict: true}
	MemoryForget    = Method[ForgetParams, Erasure]{name: "memory/forget", strict: true}
	CapturePause    = Method[PauseParams, PauseResult]{name: "capture/pause", strict: true}
	CaptureResume   = Method[PauseParams, PauseResult]{name: "capture/resume", strict: true}
	HandoffGet      = Method[HandoffParams, HandoffResult]{name: "handoff/get"}
	HandoffPut      = Method[HandoffPutParams, HandoffPutResult]{name: "handoff/put"}
	ArchiveExport   = Method[ExportParams, ExportResult]{name: "archive/export"}
	ArchiveImport   = Method[ImportParams, ImportResult]{name: "archive/import", strict: true}
	MemoryByFile    = Method[FileParams, FileResult]{name: "memory/file"}
	SessionTimeline = Method[TimelineParams, TimelineResult]{name: "session/timeline"}
	SessionActivity = Method[ActivityParams, ActivityResult]{name: "session/activity"}
	Subscribe       = Method[SubscribeParams, Empty]{name: "memory/subscribe"}
	Unsubscribe     = Method[Empty, Empty]{name: "memory/unsubscribe"}
	Shutdown        = Method[Empty, Empty]{name: "shutdown"}
	Discover        = Method[Empty, map[string]any]{name: "rpc.discover"}
	HookEvent       = Method[Event, EventResult]{name: "hook/event"}
)

// Empty is the parameter or result of a method that has none.
type Empty struct{}
