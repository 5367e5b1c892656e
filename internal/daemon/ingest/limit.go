package ingest

import (
	"cmp"
	"io/fs"
	"os"

	"aforesaid/internal/base/look"
	"aforesaid/internal/project"
)

// limited gives a call about a file in ingest_dirs a time limit, since the watcher
// has one goroutine for all folders. Its error is that of look.At.
func limited[T any](f *Files, path string, call func() T) (T, error) {
	for dir, name := range f.limitedDirs.Range {
		if project.Within(dir.(string), path) {
			return look.At(nil, name.(string), "watch", call)
		}
	}
	return call(), nil
}

func (f *Files) limit(path string, call func()) error {
	_, err := limited(f, path, func() bool { call(); return true })
	return err
}

func (f *Files) stat(path string) (fs.FileInfo, error) {
	type result struct {
		info fs.FileInfo
		err  error
	}
	found, err := limited(f, path, func() (r result) {
		r.info, r.err = os.Stat(path)
		return r
	})
	return found.info, cmp.Or(err, found.err)
}
