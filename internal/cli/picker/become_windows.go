package picker

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

// become waits for the program, since Windows cannot replace a process.
func become(program string, argv []string) error {
	isBatch := slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(program)))
	if isBatch && strings.ContainsAny(strings.Join(argv, ""), "\n\"%!^&|<>") {
		return errors.New("it is a batch file, so cmd.exe would take the handoff for commands; start it yourself, and ask it to read this session with 'aforesaid show'")
	}
	// Ctrl-C reaches both processes, and is meant for the agent.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(program, argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
