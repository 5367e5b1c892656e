// Package daemon opens a home, connects the parts that serve it, and runs them.
// The work itself is in api (RPC methods), turn (hook events), ingest (changed
// files) and upkeep (background jobs).
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"aforesaid/index"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/look"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/config"
	"aforesaid/internal/daemon/api"
	"aforesaid/internal/daemon/ingest"
	"aforesaid/internal/daemon/turn"
	"aforesaid/internal/daemon/upkeep"
	"aforesaid/internal/delivery"
	"aforesaid/internal/launch"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/remotes"
	"aforesaid/internal/store"
	"aforesaid/internal/store/ledger"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

// run serves home until ctx ends, a client asks it to stop, or there is an outage.
func run(ctx context.Context, process api.Process) (err error) {
	home := process.Home
	if err := disk.PrivateDir(home.String()); err != nil {
		return err
	}
	// The lock comes before anything else is opened, and is released last.
	server, err := rpc.Listen(home.String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	log, err := openLog(home)
	if err != nil {
		return err
	}
	defer log.Close()
	slog.Info("starting", "version", version.String(), "pid", os.Getpid())
	defer func() { slog.Info("stopped", "error", err) }()

	db, err := openDatabase(home)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ix, err := index.Open(home.Path(paths.Index))
	if err != nil {
		return outage{err}
	}
	defer func() { err = errors.Join(err, ix.Close()) }()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, err := connect(ctx, home, db, ix)
	if err != nil {
		return outage{err}
	}
	defer p.vectors.Close()
	p.register(server, process, stop, func() error { return clearLog(log) })
	launch.MarkStarted(home.String())
	return p.serve(ctx, server)
}

// parts are the daemon's components. None of them refers to this struct.
type parts struct {
	home     paths.Home
	config   *config.Source
	db       *store.DB
	policy   *policy.Policy
	writer   *memory.Writer
	reader   *recall.Reader
	index    *indexer.Indexer
	vectors  *vectors.Service
	ledger   *ledger.Ledger
	files    *ingest.Files
	notes    *ingest.Notes
	turns    *turn.Handler
	pages    *upkeep.Pages
	scrubber *upkeep.Scrubber
	warmer   *upkeep.Warmer
	remotes  *remotes.Service

	pausesChanged worker.Broadcast
	// rolledBack is set if the database has lost commits since the last run.
	rolledBack bool
}

func connect(ctx context.Context, home paths.Home, db *store.DB, ix *index.Index) (p *parts, err error) {
	p = &parts{home: home, config: config.NewSource(home), db: db, index: indexer.New(db, ix), ledger: ledger.New(db)}
	notes := vault.Dir(home.Path(paths.Vault))
	p.policy = policy.New(db, p.settings, func(session string) time.Time { return delivery.SeenOff(home.String(), session) })
	p.writer = memory.NewWriter(db, p.policy, notes, func(pauses []delivery.Paused) error {
		p.vectors.RecheckRules()
		p.vectors.Interrupt()
		p.pausesChanged.Send()
		return delivery.SetPauses(home.String(), pauses)
	})
	if p.files, err = ingest.NewFiles(ctx, home, db, p.writer); err != nil {
		return nil, err
	}
	p.remotes = remotes.New(p.target(), func(ctx context.Context) error { return p.scrubber.Scrub(ctx) })
	p.notes = ingest.NewNotes(notes, db, p.writer)
	p.vectors = vectors.New(ctx, vectors.Options{Home: home, DB: db, Rules: p.policy, Settings: p.settings, Importing: p.imports().Any})
	p.reader = recall.New(db, ix, p.index, p.vectors)
	p.warmer = upkeep.NewWarmer(p.reader)
	p.pages = upkeep.NewPages(db, string(notes), p.index, p.imports().Any)
	p.turns = turn.New(turn.Parts{
		Home: home, Settings: p.settings, DB: db, Policy: p.policy, Writer: p.writer, Reader: p.reader, Ledger: p.ledger,
		Watch: p.files.Watch, Database: p.files.Database,
		Prepare: func(dir string) {
			p.vectors.Warm()
			p.warmer.Prepare(dir)
		},
	})
	drainSpool := func(ctx context.Context) error {
		p.turns.Drain(ctx) // tombstones discard what matches
		return look.In(ctx).Err()
	}
	// The database follows the steps that write to it. The indexer is at work meanwhile.
	p.scrubber = upkeep.NewScrubber(db, drainSpool, p.vectors.Scrub, p.writer.ScrubNotes, upkeep.Together(p.pages.Scrub, db.Scrub), p.index.Wait)

	if now, err := store.Read(ctx, db, store.View.Position); err == nil && p.index.Ahead(now) {
		slog.Warn("the database is older than the index")
		p.rolledBack = true
	}
	return p, nil
}

func (p *parts) register(server *rpc.Server, process api.Process, stop func(), clearLog func() error) {
	progress := api.Progress{DB: p.db, Files: p.files, Index: p.index}
	hooks := &api.Hooks{Turns: p.turns}
	hooks.Register(server)
	api.Protocol{Stop: stop, DB: p.db}.Register(server)
	api.Search{Reader: p.reader, Settings: p.settings}.Register(server)
	api.Browse{Reader: p.reader}.Register(server)
	api.Usage{DB: p.db, Policy: p.policy, Ledger: p.ledger, Reader: p.reader, Settings: p.settings}.Register(server)
	api.Notes{DB: p.db, Writer: p.writer, Reader: p.reader, Index: p.index, Vault: p.notes}.Register(server)
	api.Projects{DB: p.db, Policy: p.policy, Writer: p.writer, Index: p.index, ReadAll: p.readAll}.Register(server)
	api.Rules{DB: p.db, Writer: p.writer, Index: p.index}.Register(server)
	api.Mutes{Writer: p.writer, Reader: p.reader, Index: p.index}.Register(server)
	api.Erasures{
		Home: process.Home, DB: p.db, Writer: p.writer, Reader: p.reader, Scrubber: p.scrubber, ReadAll: p.readAll, ClearLog: clearLog,
	}.Register(server)
	api.Archives{
		Home: process.Home, Target: p.target(), Progress: progress, ReadAll: p.readAll, Finish: p.finish,
	}.Register(server)
	api.Remotes{Home: process.Home, Service: p.remotes, Progress: progress, ReadAll: p.readAll, Finish: p.finish}.Register(server)
	api.Subscriptions{Progress: progress, Ledger: p.ledger, PausesChanged: &p.pausesChanged}.Register(server)
	status := api.Status{
		Process: process, Progress: progress, Config: p.config, Vectors: p.vectors, Hooks: hooks, Remotes: p.remotes, Warnings: p.warnings,
	}
	status.Register(server)
	api.Ingestion{Status: status, Policy: p.policy, Sync: p.sync}.Register(server)
}

func (p *parts) serve(ctx context.Context, server *rpc.Server) error {
	upkeep.SpareThreads()
	p.applySettings(ctx)
	if err := p.writer.Start(ctx); err != nil {
		slog.Warn("cannot bring projects and pauses up to date", "error", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	for _, work := range []func(context.Context){
		p.files.Run, p.notes.Run, p.turns.Run, p.index.Run, p.ledger.Run, p.pages.Run, p.scrubber.Run, p.warmer.Run, p.remotes.Run, p.followSettings,
	} {
		workers.Go(func() { work(ctx) })
	}
	workers.Go(func() { upkeep.Correct(ctx, p.db, p.writer) })
	workers.Go(func() { upkeep.ReturnMemory(ctx, p.db, p.imports()) })
	workers.Go(func() { _ = p.sync(ctx) }) // status reports a failure
	group.Go(func() error { return watchForDamage(ctx, p.db, p.rolledBack) })
	group.Go(func() error { return server.Serve(ctx) })
	return group.Wait()
}

func (p *parts) target() archive.Target {
	return archive.Target{DB: p.db, Policy: p.policy, Writer: p.writer}
}

func (p *parts) imports() upkeep.Imports {
	return upkeep.Imports{Reading: p.files.Busy, Receiving: p.remotes.Busy}
}

// settings leaves it to status to report a mistake in them.
func (p *parts) settings() config.Settings {
	settings, _ := p.config.Current()
	return settings
}

// applySettings notices new folders to watch, a new embedder and lifted exclusions. All
// other settings are read when they are used.
func (p *parts) applySettings(ctx context.Context) {
	if err := p.noticeSurroundings(ctx); err != nil && ctx.Err() == nil {
		slog.Debug("cannot record the rules in force", "error", err) // it is tried again in a moment
	}
	p.files.Configure(p.settings())
	p.vectors.Refresh()
}

func (p *parts) noticeSurroundings(ctx context.Context) error {
	settings := p.settings()
	now := memory.Surroundings{Exclude: settings.Exclude, ExcludeUnknown: settings.PrivacyUnknown}
	if user, err := os.UserHomeDir(); err == nil {
		now.UserHome = disk.Resolve(user)
	}
	if info, err := os.Stat(p.home.Path(paths.Settings)); err == nil {
		now.Edited = info.ModTime()
	}
	return p.writer.Notice(ctx, now)
}

func (p *parts) followSettings(ctx context.Context) {
	for worker.Sleep(ctx, worker.UntilTick(2*time.Second)) == nil {
		p.applySettings(ctx)
		p.files.RetryFixed(p.policy.IsFixed)
		p.turns.RetryFixed()
		p.notes.RetryFixed(p.policy.IsFixed)
	}
}

// readAll returns once all that is on disk now, or in the ledger's memory, is stored.
func (p *parts) readAll(ctx context.Context) error {
	p.applySettings(ctx)
	p.turns.Drain(ctx)
	if err := p.files.Sync(ctx); err != nil {
		return err
	}
	if err := p.notes.Sync(ctx); err != nil {
		return err
	}
	return p.ledger.Flush(ctx)
}

// finish returns once all that is stored is searchable and erasures are complete.
func (p *parts) finish(ctx context.Context) error {
	if err := p.writer.Correct(ctx); err != nil {
		return err
	}
	if err := p.writer.RedactAgain(ctx); err != nil {
		return err
	}
	if err := p.index.Wait(ctx); err != nil {
		return err
	}
	if err := p.scrubber.Scrub(ctx); err != nil {
		return err
	}
	p.pages.Sync(ctx)
	p.vectors.RecheckRules()
	return ctx.Err()
}

func (p *parts) sync(ctx context.Context) error {
	p.index.Verify()
	if err := p.readAll(ctx); err != nil {
		return err
	}
	return p.finish(ctx)
}

func (p *parts) warnings() []string {
	lines := slices.Concat(p.turns.Warnings(), p.notes.Warnings(), p.pages.Warnings())
	if p.rolledBack {
		lines = append(lines, "the database was older than the index at start: a backup was restored, or memory.db-wal was lost; "+
			"transcripts are read again, so repeat any forget, purge or pause made since")
	}
	return lines
}
