package api

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"

	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/config"
	"aforesaid/internal/daemon/ingest"
	"aforesaid/internal/delivery"
	"aforesaid/internal/launch"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/remotes"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// A Process is the daemon's own. Its program is identified at start, because an upgrade replaces the file.
type Process struct {
	Home           paths.Home
	program, build string
}

// ThisProcess describes the daemon of home.
func ThisProcess(home paths.Home) Process {
	program, _ := os.Executable() // status then leaves both empty
	return Process{home, program, launch.Build(program)}
}

// Describe returns the part of a status that needs no database.
func (p Process) Describe() rpc.StatusResult {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	return rpc.StatusResult{
		Version: version.String(), PID: os.Getpid(), Home: p.Home.String(), Executable: p.program, Build: p.build,
		Goroutines: runtime.NumGoroutine(), HeapBytes: heap[0].Value.Uint64(), Delivery: delivery.Counts(p.Home.String()),
		Pauses: []rpc.Pause{}, Sources: []rpc.Source{},
	}
}

// Status serves the status method.
type Status struct {
	Process
	Progress
	Config  *config.Source
	Vectors *vectors.Service
	Hooks   *Hooks
	Remotes *remotes.Service
	// Warnings are those of the parts that have nothing else to report.
	Warnings func() []string
}

// Register adds the method to server.
func (a Status) Register(server *rpc.Server) { rpc.Status.Handle(server, a.status) }

func (a Status) status(ctx context.Context, _ rpc.Empty) (rpc.StatusResult, error) {
	a.Vectors.Refresh()
	result := a.Describe()
	result.Delivery.Delivered.Count = int(a.Hooks.delivered.Load())
	// In the order that work flows, so that none slips between two readings.
	scanned := a.Files.Scanned()
	result.Import = a.Files.Progress()
	if _, err := a.Config.Current(); err != nil {
		result.Warnings = ingest.FirstFew(strings.Split(err.Error(), "\n"))
	}
	result.Sources = a.Files.Sources()
	_ = a.DB.Damage() // the view reports it
	err := a.DB.View(ctx, func(v store.View) error {
		return cmp.Or(a.Files.Report(v, &result), reportTotals(v, &result), a.reportDrift(v, &result), a.reportModels(v, &result), a.reportIndex(v, &result))
	})
	result.Import.Active = result.Import.Active || !scanned || result.Import.Unindexed > 0
	result.Warnings = append(append([]string{}, result.Warnings...), a.Warnings()...)
	reportStalls(&result)
	return result, cmp.Or(err, a.reportRemotes(ctx, &result))
}

func warn(result *rpc.StatusResult, format string, args ...any) {
	result.Warnings = append(result.Warnings, fmt.Sprintf(format, args...))
}

// reportStalls names the folders that no other warning has.
func reportStalls(result *rpc.StatusResult) {
	var lines []string
	for _, folder := range look.Stalled() {
		line := (&look.Stall{Folder: folder}).Error()
		if !slices.ContainsFunc(result.Warnings, func(warning string) bool { return strings.Contains(warning, line) }) {
			lines = append(lines, line)
		}
	}
	result.Warnings = append(result.Warnings, ingest.FirstFew(lines)...)
}

func reportTotals(v store.View, result *rpc.StatusResult) error {
	totals, err := v.Totals()
	if err != nil {
		return err
	}
	result.Sessions, result.Exchanges, result.Observations = totals.Sessions, totals.Exchanges, totals.Observations
	result.Pauses, err = wirePauses(v)
	return err
}

func (a Status) reportDrift(v store.View, result *rpc.StatusResult) (err error) {
	result.Drifted, err = a.Hooks.Turns.Drifted(v)
	var lines []string
	for _, path := range result.Drifted {
		lines = append(lines, path+": the format has drifted: prompts are submitted and the file grows, but no message is recognised; a newer aforesaid may read it")
	}
	result.Warnings = append(result.Warnings, ingest.FirstFew(lines)...)
	return err
}

func (a Status) reportModels(v store.View, result *rpc.StatusResult) (err error) {
	result.Reranker = a.Vectors.RerankerStatus()
	result.Semantic, err = a.Vectors.Status(v)
	if s := result.Semantic; s != nil && s.State == rpc.ModelFailing {
		meanwhile := "recall goes by words alone"
		if s.Previous != "" {
			meanwhile = s.Previous + " answers"
		}
		warn(result, "%s (%s); %s until a later try succeeds", rpc.EmbedderWarning, s.Error, meanwhile)
	}
	return err
}

func (a Status) reportIndex(v store.View, result *rpc.StatusResult) error {
	state, err := a.Index.State(v)
	result.Import.Unindexed = state.Behind
	if state.Failure != nil {
		warn(result, "new memories are not searchable yet (%v); nothing is lost, and it will try again", state.Failure)
	}
	if state.Damage != nil {
		warn(result, "the search index was damaged (%v) and is rebuilt from the database; nothing is lost", state.Damage)
		result.Harmless = append(result.Harmless, result.Warnings[len(result.Warnings)-1])
	}
	return err
}
