package term

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
)

// Page sends what print writes to s through the user's pager, if s is a terminal.
func (s *Screen) Page(print func()) {
	pager := pagerCommand()
	if s.Width == 0 || pager == nil || s.Flush() != nil {
		print()
		return
	}
	var text bytes.Buffer
	terminal := s.Writer
	s.Writer = bufio.NewWriter(&text)
	print()
	_ = s.Flush() // a buffer takes everything
	s.Writer = terminal

	// Ctrl-C is for the pager, which would be left holding the terminal if this process ended.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	pager.Stdin, pager.Stdout, pager.Stderr = bytes.NewReader(text.Bytes()), s.file, os.Stderr
	const cannotRun, notFound = 126, 127 // as a shell reports them
	if err := pager.Run(); err != nil {
		if exit, ran := errors.AsType[*exec.ExitError](err); !ran || exit.ExitCode() == cannotRun || exit.ExitCode() == notFound {
			_, _ = text.WriteTo(s) // reported by Flush
		}
	}
}

// pagerCommand follows git: PAGER is a shell command, and an empty one means none.
func pagerCommand() *exec.Cmd {
	line, chosen := os.LookupEnv("PAGER")
	words := strings.Fields(line)
	var cmd *exec.Cmd
	switch {
	case !chosen:
		cmd = exec.Command("less")
	case len(words) == 0:
		return nil
	case runtime.GOOS == "windows":
		cmd = exec.Command(words[0], words[1:]...)
	default:
		cmd = exec.Command("/bin/sh", "-c", line)
	}
	options, set := os.LookupEnv("LESS")
	if !set {
		options = "-FX" // print a short text and quit
	}
	// Without -R, less shows colours as their escape sequences. It goes first, so that the user's options win.
	cmd.Env = append(os.Environ(), "LESS=-R "+options)
	return cmd
}
