package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"aforesaid/internal/base/disk"
)

// ErrMissing is matched when a remote's folder is not there.
var ErrMissing = errors.New("is missing; mount its disk, or create it to have everything sent again")

// folder is a storage that a mount or a program such as Syncthing carries. What
// is in it is encrypted, so it has the usual permissions, and other users' machines can read it.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// within leaves work behind if a mount does not answer.
func within[T any](ctx context.Context, f folder, work func() (T, error)) (none T, err error) {
	const patience = 2 * time.Minute
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	case <-time.After(patience):
		return none, fmt.Errorf("%s does not answer; check that it is mounted", filepath.Dir(string(f)))
	}
}

func (f folder) change(ctx context.Context, work func() error) error {
	_, err := within(ctx, f, func() (struct{}, error) { return struct{}{}, work() })
	if disk.Unwritable(err) {
		return fmt.Errorf("%w; check the folder's permissions and its free space", err)
	}
	return err
}

func (f folder) Create(ctx context.Context) error {
	return f.change(ctx, func() error { return os.MkdirAll(string(f), 0o777) }) //nolint:gosec // see folder
}

func (f folder) List(ctx context.Context) ([]File, error) {
	return within(ctx, f, func() (files []File, err error) {
		machines, err := disk.ReadDir(string(f))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s %w", f, ErrMissing)
		}
		for _, machine := range machines {
			if !machine.IsDir() {
				continue
			}
			entries, readErr := disk.ReadDir(f.path(machine.Name()))
			if !errors.Is(readErr, fs.ErrNotExist) {
				err = cmp.Or(err, readErr)
			}
			for _, entry := range entries {
				if info, gone := entry.Info(); gone == nil && info.Mode().IsRegular() {
					files = append(files, File{machine.Name() + "/" + entry.Name(), info.Size()})
				}
			}
		}
		return files, err
	})
}

func (f folder) Get(ctx context.Context, name string) ([]byte, error) {
	return within(ctx, f, func() ([]byte, error) {
		content, _, err := disk.ReadSmall(f.path(name), MaxFile)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = ErrGone
		case errors.Is(err, disk.ErrTooLarge):
			err = ErrTooLarge
		}
		return content, err
	})
}

func (f folder) Put(ctx context.Context, name string, content []byte) error {
	return f.change(ctx, func() error {
		dir := filepath.Dir(f.path(name))
		if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) { //nolint:gosec // see folder
			return err
		}
		entries, err := disk.ReadDir(dir)
		for _, entry := range entries {
			if disk.IsTemp(entry.Name()) { // a killed write, which may hold what has been forgotten since
				err = cmp.Or(err, disk.Remove(filepath.Join(dir, entry.Name())))
			}
		}
		if err != nil {
			return err
		}
		return disk.Replace(f.path(name), disk.ReplaceOptions{}, func(temp *os.File) error {
			_ = temp.Chmod(0o644) // some mounts have no modes
			_, err := temp.Write(content)
			return err
		})
	})
}

func (f folder) Delete(ctx context.Context, name string) error {
	return f.change(ctx, func() error { return disk.Remove(f.path(name)) })
}
