package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"aforesaid/internal/web"
	"aforesaid/internal/web/demo"
)

func webCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Browse your history in a local page",
		Long: `Serve a page for searching and reading your history, until interrupted.

It listens on 127.0.0.1 only. The link that it prints holds a token, which is
good until the command ends. Whoever has it on this machine can read and erase
your history.`,
		Example: `  aforesaid web
  aforesaid web --no-open --port 8123`,
		SuggestFor: []string{"ui", "browse", "open", "dashboard"},
	}
	flags := addPageFlags(a, cmd)
	return a.action(cmd, withValidSettings(func(c *invocation) error {
		if _, err := c.daemon.EnsureWorking(c.ctx); err != nil {
			return err
		}
		ctx, stop := untilInterrupted(c.ctx)
		defer stop()
		return servePage(ctx, a, c.daemon.Home.String(), flags, "Ctrl-C stops the page. The daemon carries on.")
	}))
}

func demoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Look around an invented history first",
		Long: `Open the page on a small invented history, until interrupted.

The demo has a temporary home and a daemon of its own, and removes both at the
end. It neither reads nor changes your history or your agents' folders.`,
		Example: `  aforesaid demo
  aforesaid demo --no-open`,
	}
	flags := addPageFlags(a, cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.homeFlag != "" {
			return errors.New("demo makes its own home; leave out --home, or use web")
		}
		if err := runDemo(cmd.Context(), a, flags); err != nil {
			return failure{err}
		}
		return nil
	}
	return cmd
}

func runDemo(ctx context.Context, a *app, flags *pageFlags) (err error) {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	exe, err := os.Executable()
	if err != nil {
		return err
	}
	sample, err := demo.Start(ctx, exe)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the demo could not start: %w", err)
	}
	defer func() { err = errors.Join(err, sample.Close()) }()
	return servePage(ctx, a, sample.Home, flags, "This history is invented. Ctrl-C stops the demo and deletes it.")
}

type pageFlags struct {
	port   int
	noOpen bool
}

func addPageFlags(a *app, cmd *cobra.Command) *pageFlags {
	flags := &pageFlags{}
	cmd.Flags().IntVar(&flags.port, "port", 0, "listen on port `N` (default: any free one)")
	cmd.Flags().BoolVar(&flags.noOpen, "no-open", false, "print the link, and open no browser")
	a.jsonFlag(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if flags.port < 0 || flags.port > 65535 {
			return fmt.Errorf("--port is %d; use a number from 1 to 65535", flags.port)
		}
		return noArguments(cmd, args)
	}
	return flags
}

// untilInterrupted also outlives a closed terminal or pipe, so that what is
// temporary gets removed.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func servePage(ctx context.Context, a *app, home string, flags *pageFlags, advice string) error {
	server, err := web.Listen(ctx, home, flags.port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out for any free one", err)
	}
	defer server.Close()
	err = a.report(map[string]string{"url": server.URL()}, nil, func() { a.out.Println(server.URL()) })
	if err := cmp.Or(err, a.out.Flush()); err != nil {
		return err
	}
	a.hint(advice)
	if !flags.noOpen && !a.json && a.out.Width > 0 && web.HasDisplay() {
		if remove, err := server.Open(); err != nil {
			a.note("Could not open a browser (%v). Open the link yourself.", err)
		} else {
			defer remove()
		}
	}
	return server.Serve(ctx)
}
