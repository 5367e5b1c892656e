package paths

import (
	"regexp"
	"strings"
)

// An Entry is a file or folder in the home. Declaring it here is the only way
// to get its path, so a purge knows of all that the program can write.
type Entry struct {
	name string
	// files and folders are patterns for what may follow the name, in the paths that are ours.
	files, folders string
	isFolder       bool
}

// The vault names its folders and our files by ids.
const (
	id          = `[0-9a-hjkmnp-tv-z]{12}`
	vaultFolder = `(/notes|/[0-9a-f]{10}(/` + id + `(/notes|/sessions)?)?)?`
)

// All that a home can hold.
var (
	Settings = Entry{name: "config.toml"} // many programs have one, so a purge goes by its content
	Database = file("memory.db", `(\.format-\d+\.bak(\.tmp)?|\.damaged-(\d+|new|copy))?(-wal|-shm|-journal)?`)
	Index    = folder("index", `/(current|\d+/([0-9a-f]{12}\.(seg|snp)|bluge\.pid))`, `(/\d+)?`)
	Vault    = folder("vault", vaultFolder+`/(`+id+`\.md|\.writing-[^/]*)`, vaultFolder)
	Keys     = folder("keys", `/[^/]+\.key`, "")
	Models   = folder("models", "", "") // package models lists the files that it downloads

	Logs      = folder("logs", `/daemon-[\dT.-]+\.log`, "")
	DaemonLog = file("logs/daemon.log", "")
	StderrLog = file("logs/stderr.log", "")

	Run            = folder("run", "", "")
	Socket         = file("run/rpc.sock", "")
	DaemonLock     = file("run/daemon.lock", "")
	InstallLock    = file("run/install.lock", "")
	SupervisorLock = file("run/supervisor.lock", "")
	ServiceStamp   = file("run/service", "")
	StartStamp     = file("run/demanded", "")

	Spool             = folder("spool", `/(\d{19}-\d+-[^/]+|[a-z]+\.(count|last))`, "")
	Pauses            = file("spool/paused.json", "")
	SessionsSeenOff   = folder("spool/off", `/[0-9a-f]{24}`, "")
	ForgottenSessions = folder("spool/forgotten", `/[0-9a-f]{24}`, "")

	InstallRecord     = file("install.json", "")
	AgentConfigRecord = file("wiring.json", "")
	Backups           = folder("backups", `/[a-z]+-[0-9a-f]{16}-[^/]+`, "")
	TranscriptRoots   = file("roots.json", "")
	OnDemand          = file("on-demand", "")
	OnDemandStopped   = file("on-demand.stopped", "")
	ScheduledTask     = file("task.xml", "")
)

var declared []Entry

func file(name, suffixes string) Entry {
	return declare(Entry{name: name, files: suffixes})
}

func folder(name, files, folders string) Entry {
	return declare(Entry{name: name, files: files, folders: folders, isFolder: true})
}

func declare(entry Entry) Entry {
	declared = append(declared, entry)
	return entry
}

// Patterns match the files and the folders that we make, by their slash paths
// within a home. The home may be a folder that other programs use too.
func Patterns() (files, folders *regexp.Regexp) {
	var filePatterns, folderPatterns []string
	for _, entry := range declared {
		name := regexp.QuoteMeta(entry.name)
		if entry.isFolder {
			folderPatterns = append(folderPatterns, name+entry.folders)
		}
		if !entry.isFolder || entry.files != "" {
			filePatterns = append(filePatterns, name+entry.files)
		}
	}
	anyFolder := "(" + strings.Join(folderPatterns, "|") + ")"
	// An atomic write that is interrupted leaves its temporary file.
	filePatterns = append(filePatterns, "("+anyFolder+`/)?\.aforesaid-\d+\.tmp`)
	return regexp.MustCompile("^(" + strings.Join(filePatterns, "|") + ")$"), regexp.MustCompile("^" + anyFolder + "$")
}
