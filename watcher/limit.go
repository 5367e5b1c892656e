package watcher

import (
	"io/fs"
	"os"
)

// limited calls see for real, under the limit for the entry that is reported as path.
func limited[T any](t *tree, path, real string, see func(string) (T, error)) (T, error) {
	if t.opts.Limit == nil {
		return see(real)
	}
	var value, none T
	var err error
	if late := t.opts.Limit(path, func() { value, err = see(real) }); late != nil {
		t.missed = true
		return none, late
	}
	return value, err
}

func (t *tree) stat(path, real string) (fs.FileInfo, error) { return limited(t, path, real, os.Stat) }

func (t *tree) lstat(path, real string) (fs.FileInfo, error) { return limited(t, path, real, os.Lstat) }

// resolve is Resolve, or else last if path does not answer.
func (t *tree) resolve(path, last string) string {
	real, err := limited(t, path, path, func(path string) (string, error) { return Resolve(path), nil })
	if err != nil {
		return last
	}
	return real
}
