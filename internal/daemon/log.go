package daemon

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/natefinch/lumberjack.v2"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// openLog sends slog, and with it the libraries' log output, to a rotating
// file. Nothing logs conversation text: only paths, counts and errors.
func openLog(home paths.Home) (*lumberjack.Logger, error) {
	if err := disk.PrivateDir(home.Path(paths.Logs)); err != nil && !disk.Unwritable(err) { // status can still tell of that
		return nil, err
	}
	file := &lumberjack.Logger{Filename: home.Path(paths.DaemonLog), MaxSize: 2, MaxBackups: 2}
	slog.SetDefault(slog.New(slog.NewTextHandler(file, nil)))
	return file, nil
}

// clearLog deletes all that has been logged. Rotating gives every line to a file that is no longer open.
func clearLog(file *lumberjack.Logger) error {
	err := file.Rotate()
	dir, name := filepath.Split(file.Filename)
	rotated, _ := fs.Glob(os.DirFS(dir), strings.TrimSuffix(name, ".log")+"-????-??-??T*.log") // the pattern is valid
	for _, old := range rotated {
		err = errors.Join(err, disk.Remove(filepath.Join(dir, old)))
	}
	return err
}
