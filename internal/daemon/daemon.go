// Package daemon wires the parts together, maps RPC methods onto them and owns
// the goroutines.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/version"
	"aforesaid/internal/config"
	"aforesaid/internal/launch"
	"aforesaid/internal/memory"
	"aforesaid/internal/recall"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/recall/vectors"
	"aforesaid/internal/store"
	"aforesaid/internal/store/ledger"
	"aforesaid/rpc"
)

type daemon struct {
	home     paths.Home
	settings *config.Source
	server   *rpc.Server
	stop     context.CancelFunc
	program  program

	db        *store.DB
	memory    *memory.Writer
	reader    *recall.Reader
	follower  *indexer.Indexer
	semantic  *vectors.Service
	sources   *sources
	importer  *importer
	drainer   *drainer
	ledger    *ledger.Ledger
	notes     notes
	pages     pages
	lifecycle lifecycle
	drift     drift
	// starting has the folder of a session that has just begun.
	starting chan string
	// calibrating keeps a second caller from repeating the work of the first.
	calibrating sync.Mutex
	// scrubbing admits one scrub at a time; unscrubbed asks for another.
	scrubbing  sync.Mutex
	unscrubbed chan struct{}
	// delivered counts the hook events that were handled.
	delivered atomic.Int64
	// rolledBack is set if the record has lost commits since the last run.
	rolledBack bool
}

// run serves home until ctx ends, a client asks it to stop, or there is an outage.
func run(ctx context.Context, home paths.Home, program program) (err error) {
	if err := disk.PrivateDir(string(home)); err != nil {
		return err
	}
	// The lock comes before anything else is opened, and is released last.
	server, err := rpc.Listen(string(home))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	closeLog, err := openLog(home)
	if err != nil {
		return err
	}
	defer closeLog()
	slog.Info("starting", "version", version.String(), "pid", os.Getpid())
	defer func() { slog.Info("stopped", "error", err) }()

	db, err := openRecord(home)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ix, err := openIndex(home)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ix.Close()) }()

	d := &daemon{
		home: home, settings: config.NewSource(home), server: server, program: program,
		db: db, reader: recall.New(db, ix), follower: indexer.New(db, ix),
		ledger: ledger.New(db), starting: make(chan string, 1), unscrubbed: make(chan struct{}, 1),
	}
	d.memory = memory.New(db, d.currentSettings)
	d.openNotes()
	d.openPages()
	d.importer = newImporter(d.memory)
	d.drainer = newDrainer(string(home), d.storeSpooled)
	if d.sources, err = newSources(ctx, home, db, d.importer); err != nil {
		return outage{err}
	}
	return d.serve(ctx)
}

func (d *daemon) serve(ctx context.Context) error {
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	spareThreads()
	d.semantic = vectors.New(ctx, vectors.Options{Home: d.home, DB: d.db, Rules: d.memory, Settings: d.currentSettings, Importing: d.importer.busy})
	defer d.semantic.Close()
	d.register()
	d.registerRecord(ctx)
	launch.MarkStarted(string(d.home))
	d.applySettings()

	group, ctx := errgroup.WithContext(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	for _, work := range []func(context.Context){
		d.importer.run, d.follower.Run, d.followSettings, d.drainer.watch, d.drainer.run, d.ledger.Run, d.keepRecallReady, d.finishErasures,
		d.followNotes, d.followPages, d.keepTurns, d.returnMemory,
	} {
		workers.Go(func() { work(ctx) })
	}
	group.Go(func() error { return d.sources.watcher.Run(ctx) })
	group.Go(func() error { return d.guardRecord(ctx) })
	group.Go(func() error { return d.server.Serve(ctx) })
	return group.Wait()
}

// followSettings notices new folders to watch, and a new embedder. All other
// settings are read when they are used.
func (d *daemon) followSettings(ctx context.Context) {
	tick := time.NewTicker(2 * time.Second)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			d.applySettings()
			d.importer.releaseMended(!d.currentSettings().PrivacyUnknown)
			d.drainer.releaseMended(!d.currentSettings().PrivacyUnknown)
		}
	}
}

// currentSettings leaves it to status to report a mistake in them.
func (d *daemon) currentSettings() config.Settings {
	settings, _ := d.settings.Current()
	return settings
}

func (d *daemon) applySettings() {
	d.sources.configure(d.currentSettings())
	d.semantic.Refresh()
}

// readAll returns once all that is on disk now is stored.
func (d *daemon) readAll(ctx context.Context) error {
	d.applySettings()
	if !d.drainer.drain(ctx) {
		d.drainer.nudge()
	}
	if err := d.sources.scan(ctx); err != nil {
		return err
	}
	if err := d.importer.wait(ctx); err != nil {
		return err
	}
	return d.syncNotes(ctx)
}

// catchUp is readAll, with all of it searchable, erasures finished and recall calibrated.
func (d *daemon) catchUp(ctx context.Context) error {
	d.follower.Verify()
	for _, step := range []func(context.Context) error{d.readAll, d.follower.Wait, d.awaitScrub, d.syncPages} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.semantic.RecheckRules()
	d.calibrate(ctx)
	return ctx.Err()
}
