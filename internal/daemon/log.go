package daemon

import (
	"log/slog"

	"gopkg.in/natefinch/lumberjack.v2"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// openLog sends slog, and with it the libraries' log output, to a rotating
// file. Nothing logs conversation text: only paths, counts and errors.
func openLog(home paths.Home) (closeLog func(), err error) {
	if err := disk.PrivateDir(home.Path(paths.Logs)); err != nil && !disk.Unwritable(err) { // status can still tell of that
		return nil, err
	}
	file := &lumberjack.Logger{Filename: home.Path(paths.DaemonLog), MaxSize: 2, MaxBackups: 2}
	slog.SetDefault(slog.New(slog.NewTextHandler(file, nil)))
	return func() { _ = file.Close() }, nil // there is nowhere left to report it
}
