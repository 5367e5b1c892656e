// Package download fetches pinned files from Hugging Face. A file appears under
// its own name only when it is whole and has the right checksum.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
)

// ErrDamaged means that a file is not the one that was pinned.
var ErrDamaged = errors.New("its checksum is wrong")

// Repo is some files of one commit of a model.
type Repo struct {
	Name, Revision string
	Files          []File
}

// File lies at the top of its repository.
type File struct {
	Name   string
	Size   int64
	SHA256 string
}

// Progress is told how many bytes are on disk, of how many.
type Progress func(done, total int64)

// Size is the sum of the files' sizes.
func (r Repo) Size() (total int64) {
	for _, file := range r.Files {
		total += file.Size
	}
	return total
}

// Present reports whether dir has each file at its size. It reads none of them.
func (r Repo) Present(dir string) bool {
	for _, file := range r.Files {
		if info, err := os.Stat(filepath.Join(dir, file.Name)); err != nil || info.Size() != file.Size {
			return false
		}
	}
	return true
}

// Verify reads every file in dir, and checks it.
func (r Repo) Verify(dir string) error {
	for _, file := range r.Files {
		if err := file.verify(filepath.Join(dir, file.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (f File) verify(path string) error {
	sum, err := disk.Checksum(path)
	if err == nil && sum != f.SHA256 {
		return fmt.Errorf("%s: %w", path, ErrDamaged)
	}
	return err
}

// Fetch downloads the files that are missing or damaged in dir. It resumes where an
// earlier call stopped, and waits its turn if another is running. progress may be nil.
func (r Repo) Fetch(ctx context.Context, dir string, route Route, progress Progress) error {
	return r.fetch(ctx, dir, progress, server{route.endpoint(), Backoff, time.Minute, route.Transport()})
}

func (r Repo) fetch(ctx context.Context, dir string, progress Progress, from server) error {
	if progress == nil {
		progress = func(int64, int64) {}
	}
	if r.Verify(dir) == nil {
		progress(r.Size(), r.Size())
		return nil
	}
	unlock, err := disk.AwaitLock(ctx, filepath.Join(dir, ".lock"), math.MaxInt64)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer unlock()
	var done int64
	for _, file := range r.Files {
		path := filepath.Join(dir, file.Name)
		if err := file.verify(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged) {
			address := "/" + r.Name + "/resolve/" + r.Revision + "/" + file.Name
			if err := from.download(ctx, address, path, file, func(n int64) { progress(done+n, r.Size()) }); err != nil {
				return cmp.Or(ctx.Err(), fmt.Errorf("downloading %s of %s: %w", file.Name, r.Name, err))
			}
		} else if err != nil {
			return err
		}
		done += file.Size
		progress(done, r.Size())
	}
	return nil
}
