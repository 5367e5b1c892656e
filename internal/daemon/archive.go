package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/memory"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/recall"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

func (d *daemon) exportArchive(ctx context.Context, p rpc.ExportParams) (result rpc.ExportResult, err error) {
	if result.Path = paths.Expand(p.Path); !filepath.IsAbs(result.Path) {
		return result, invalid("path is %.200q; give the absolute path of the archive to write", p.Path)
	}
	path, err := d.exportTarget(result.Path)
	if err != nil {
		return result, err
	}
	if err := cmp.Or(d.readAll(ctx), d.ledger.Flush(ctx)); err != nil {
		return result, err
	}
	result.Records, result.Bytes, err = archive.WriteFile(path, func(put func(archive.Record) error) error { return d.memory.Export(ctx, put) })
	if err != nil {
		return result, fmt.Errorf("cannot export to %s: %w", result.Path, err)
	}
	return result, nil
}

// exportTarget follows links. A copy in the home would keep what forget erases.
func (d *daemon) exportTarget(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		if target, err = filepath.EvalSymlinks(filepath.Dir(path)); err != nil {
			return "", rpc.Errorf(rpc.CodeNotFound, "cannot export into %s: %v; choose a folder that exists", filepath.Dir(path), cmp.Or(errors.Unwrap(err), err))
		}
		target = filepath.Join(target, filepath.Base(path))
	}
	home, err := os.Stat(d.home.String())
	if err != nil {
		return "", err
	}
	for at := target; at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Stat(at); err == nil && os.SameFile(info, home) {
			return "", invalid("%s is inside aforesaid's home, which must hold no copy that forget cannot reach; choose another folder", path)
		}
	}
	return target, nil
}

func (d *daemon) importArchive(ctx context.Context, p rpc.ImportParams) (rpc.ImportResult, error) {
	result := rpc.ImportResult{Sample: []rpc.Hit{}, Pauses: []rpc.Pause{}}
	options := memory.Import{DryRun: p.DryRun, Confirm: p.Confirm}
	for _, m := range p.Map {
		to := paths.Expand(m.To)
		if resolved, err := filepath.EvalSymlinks(to); err == nil { // as projects are known
			to = resolved
		}
		if err := options.Paths.Add(m.From, to); err != nil {
			return result, invalid("%v", err)
		}
	}
	file, err := openArchive(paths.Expand(p.Path))
	if err != nil {
		return result, err
	}
	defer file.Close()
	// The preview must see all that the archive could erase.
	if err := cmp.Or(d.readAll(ctx), d.ledger.Flush(ctx)); err != nil {
		return result, err
	}
	imported, err := d.memory.Import(ctx, file, options)
	if err != nil {
		err = importFailure(file.Name(), imported, err)
	}
	if imported.Begun { // also after a failure, which may have followed the erasure
		err = cmp.Or(err, d.follower.Wait(ctx), d.awaitScrub(ctx))
	}
	result.Done, result.Records, result.Erased = imported.Done, imported.Records, imported.Erased
	result.Added, result.Present, result.LeftOut = imported.Added, imported.Present, imported.LeftOut
	result.MissingRoots = append([]string{}, imported.MissingRoots...)
	for _, m := range imported.Sample {
		result.Sample = append(result.Sample, wireHit(recall.Opening(m)))
	}
	if imported.Done && err == nil {
		d.calibrate(ctx)
		result.Pauses, err = store.Read(ctx, d.db, wirePauses)
	}
	return result, err
}

func openArchive(path string) (*os.File, error) {
	if !filepath.IsAbs(path) {
		return nil, invalid("path is %.200q; give the absolute path of an archive", path)
	}
	if info, err := os.Stat(path); err != nil {
		return nil, rpc.Errorf(rpc.CodeNotFound, "cannot read %s: %v; check the path", path, errors.Unwrap(err))
	} else if !info.Mode().IsRegular() {
		return nil, invalid("%s is not a regular file; give the file that `aforesaid export` wrote", path)
	}
	return os.Open(path)
}

func importFailure(path string, imported memory.Imported, err error) error {
	switch {
	case imported.Begun:
		return fmt.Errorf("%s is only partly imported, and importing it again finishes the work: %w", path, err)
	case errors.As(err, new(*archive.Error)):
		return invalid("nothing was imported: %s, %v", path, err)
	case errors.Is(err, memory.ErrIdleMapping):
		return invalid("nothing was imported: %v", err)
	case errors.Is(err, memory.ErrPaused), memory.Held(err):
		return rpc.Errorf(rpc.CodeUnavailable, "nothing was imported: %v", err)
	}
	return fmt.Errorf("nothing was imported: %w", err)
}
