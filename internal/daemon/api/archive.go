package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/memory/archive"
	"aforesaid/internal/memory/policy"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/store"
	"aforesaid/rpc"
)

// Archives serves export and import.
type Archives struct {
	Home     paths.Home
	Target   archive.Target
	Progress Progress
	// ReadAll stores all that is on disk now. Finish makes it searchable, and completes erasures.
	ReadAll, Finish func(context.Context) error
}

// Register adds the methods to server.
func (a Archives) Register(server *rpc.Server) {
	rpc.ArchiveExport.Handle(server, a.exportArchive)
	rpc.ArchiveShare.Handle(server, a.exportShare)
	rpc.ArchiveImport.Handle(server, withProgress(a.Progress, a.importArchive))
}

func (a Archives) exportArchive(ctx context.Context, p rpc.ExportParams) (rpc.ExportResult, error) {
	return a.export(ctx, p.Path, func(path string) (archive.Exported, error) { return archive.Export(ctx, a.Target.DB, path) })
}

func (a Archives) exportShare(ctx context.Context, p rpc.ShareParams) (rpc.ExportResult, error) {
	return a.export(ctx, p.Path, func(path string) (archive.Exported, error) {
		project, err := store.Read(ctx, a.Target.DB, func(v store.View) (store.Project, error) { return registry.Named(v, p.Share.Project) })
		if err != nil {
			return archive.Exported{}, refusal(err)
		}
		return a.Target.ExportShare(ctx, archive.Share{Project: project.Num, Conversations: p.Share.Conversations}, personOf(p.Share), path)
	})
}

func (a Archives) export(ctx context.Context, given string, write func(path string) (archive.Exported, error)) (result rpc.ExportResult, err error) {
	result.Path = paths.Expand(given)
	if !filepath.IsAbs(result.Path) {
		return result, invalid("path is %.200q; give the absolute path of the archive to write", given)
	}
	path, err := a.exportTarget(result.Path)
	if err != nil {
		return result, err
	}
	if err := a.ReadAll(ctx); err != nil {
		return result, err
	}
	exported, err := write(path)
	result.Records, result.Memories, result.Bytes = exported.Records, exported.Memories, exported.Bytes
	if err != nil {
		return result, fmt.Errorf("cannot export to %s: %w", result.Path, err)
	}
	return result, nil
}

// exportTarget follows links. A copy in the home would keep what forget erases.
func (a Archives) exportTarget(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		if target, err = filepath.EvalSymlinks(filepath.Dir(path)); err != nil {
			return "", rpc.Errorf(rpc.CodeNotFound, "cannot export into %s: %v; choose a folder that exists", filepath.Dir(path), cmp.Or(errors.Unwrap(err), err))
		}
		target = filepath.Join(target, filepath.Base(path))
	}
	home, err := os.Stat(a.Home.String())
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

func (a Archives) importArchive(ctx context.Context, p rpc.ImportParams) (rpc.ImportResult, error) {
	result := rpc.ImportResult{Pauses: []rpc.Pause{}}
	options := archive.Options{DryRun: p.DryRun, Confirm: p.Confirm}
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
	if err := a.ReadAll(ctx); err != nil {
		return result, err
	}
	imported, err := a.Target.Import(ctx, file, options)
	if err != nil {
		err = importFailure(file.Name(), imported, err)
	}
	if imported.Begun { // also after a failure, which may have followed the erasure
		err = cmp.Or(err, a.Finish(ctx))
	}
	result.Done, result.Records, result.Erased = imported.Done, imported.Records, imported.Erased
	result.Added, result.Present, result.LeftOut = imported.Added, imported.Present, imported.LeftOut
	result.MissingRoots = append([]string{}, imported.MissingRoots...)
	result.Sample = wireAll(imported.Sample, wireOpening)
	result.Pauses = append(result.Pauses, wireAll(imported.NewPauses, wirePause)...)
	if imported.Done && err == nil {
		result.Pauses, err = store.Read(ctx, a.Target.DB, wirePauses)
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

func importFailure(path string, imported archive.Result, err error) error {
	switch {
	case imported.Begun:
		return fmt.Errorf("%s is only partly imported, and importing it again finishes the work: %w", path, err)
	case errors.As(err, new(*archive.Error)):
		return invalid("nothing was imported: %s, %v", path, err)
	case errors.Is(err, archive.ErrUnusedMapping):
		return invalid("nothing was imported: %v", err)
	case errors.Is(err, archive.ErrPaused), policy.IsHeld(err):
		return rpc.Errorf(rpc.CodeUnavailable, "nothing was imported: %v", err)
	}
	return fmt.Errorf("nothing was imported: %w", err)
}
