package web

import (
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"

	"aforesaid/internal/launch"
)

// HasDisplay reports whether a browser started here would be seen.
func HasDisplay() bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.Getenv("SSH_CONNECTION") == ""
	}
	return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// Open shows the page in the user's browser. Every user can read a command
// line, so the browser is given a private file that redirects with the ticket.
func (s *Server) Open() (remove func(), err error) {
	file, err := os.CreateTemp("", "aforesaid-open-*.html")
	if err != nil {
		return nil, err
	}
	remove = func() { _ = os.Remove(file.Name()) } // the ticket is useless once this process ends
	_, err = fmt.Fprintf(file, `<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url=%[1]s">`+
		`<title>aforesaid</title><a href="%[1]s">Open aforesaid</a>`, html.EscapeString(s.link("ticket="+s.ticket)))
	cmd := opener(file.Name())
	if err = errors.Join(err, file.Close()); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		remove()
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // the link is printed too
	return remove, nil
}

func opener(path string) *exec.Cmd {
	var cmd *exec.Cmd
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.Command("open", path)
	case "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", path)
	default:
		cmd = exec.Command("xdg-open", path)
	}
	launch.Detach(cmd) // or Ctrl-C would close a browser that this started
	return cmd
}
