package daemon

import (
	"context"

	"aforesaid/internal/config"
	"aforesaid/internal/recall"
	"aforesaid/rpc"
)

func (d *daemon) recallFor(ctx context.Context, event rpc.Event, settings config.Settings) (string, error) {
	if !settings.AutoRecall || settings.AutoRecallK == 0 {
		return "", nil
	}
	session, err := d.sessionOf(ctx, event)
	if err != nil {
		return "", err
	}
	return d.reader.Context(ctx, recall.Prompt{
		Text: event.Prompt, Session: session, Dir: event.Cwd, ProjectOnly: settings.AutoRecallScope == "project",
		Limit: settings.AutoRecallK, Bytes: settings.AutoRecallBytes,
	})
}
