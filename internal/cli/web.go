package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"aforesaid/internal/config"
	"aforesaid/internal/web"
	"aforesaid/internal/web/demo"
)

func (a *app) webCommands() []*cobra.Command {
	return []*cobra.Command{a.webCommand(), a.demoCommand()}
}

func (a *app) webCommand() *cobra.Command {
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
	flags := a.pageFlags(cmd)
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		if _, err := config.Load(a.home); err != nil {
			return err
		}
		if _, err := a.connectedPID(ctx); err != nil {
			return err
		}
		ctx, stop := untilInterrupted(ctx)
		defer stop()
		return a.servePage(ctx, a.home.String(), flags, "Ctrl-C stops the page. The daemon carries on.")
	})
	return cmd
}

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Look around an invented history first",
		Long: `Open the page on a small invented history, until interrupted.

The demo has a temporary home and a daemon of its own, and removes both at the
end. It neither reads nor changes your history or your agents' folders.`,
		Example: `  aforesaid demo
  aforesaid demo --no-open`,
	}
	flags := a.pageFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.homeFlag != "" {
			return errors.New("demo makes its own home; leave out --home, or use web")
		}
		if err := a.runDemo(cmd.Context(), flags); err != nil {
			return failure{err}
		}
		return nil
	}
	return cmd
}

func (a *app) runDemo(ctx context.Context, flags *pageFlags) (err error) {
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
	return a.servePage(ctx, sample.Home, flags, "This history is invented. Ctrl-C stops the demo and deletes it.")
}

type pageFlags struct {
	port   int
	noOpen bool
}

func (a *app) pageFlags(cmd *cobra.Command) *pageFlags {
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

func (a *app) servePage(ctx context.Context, home string, flags *pageFlags, advice string) error {
	server, err := web.Listen(ctx, home, flags.port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out for any free one", err)
	}
	defer server.Close()
	if a.json {
		err = a.out.printJSON(map[string]string{"url": server.URL()})
	} else {
		fmt.Fprintln(a.out, server.URL())
		err = a.out.Flush()
	}
	if err != nil {
		return err
	}
	a.note("%s", a.err.paint(dim, advice))
	if !flags.noOpen && !a.json && a.out.width > 0 && web.HasDisplay() {
		if remove, err := server.Open(); err != nil {
			a.note("Could not open a browser (%v). Open the link yourself.", err)
		} else {
			defer remove()
		}
	}
	return server.Serve(ctx)
}
