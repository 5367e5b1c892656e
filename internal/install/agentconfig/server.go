package agentconfig

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/install/jsonedit"
)

// serverName is our key among an agent's MCP servers.
const serverName = "aforesaid"

// Server is how an agent starts an MCP server.
type Server struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Tools   []string `json:"tools,omitempty"`
}

const posixShell = "/bin/sh"

func newServer(a agent.Agent, cli, home string) Server {
	s := Server{Type: a.Servers.Type, Command: cli, Args: []string{"mcp", "--home", home}, Tools: a.Servers.Tools}
	// Agents expand variables in these fields, and only a shell can hide one.
	if strings.Contains(cli+home, "$") && !onWindows {
		s.Command, s.Args = posixShell, []string{"-c", "exec " + quote(agent.POSIX, cli) + " mcp --home " + quote(agent.POSIX, home)}
	}
	return s
}

// Paths returns the program and the home that s names. The program is empty
// unless s is our server.
func (s Server) Paths() (cli, home string) {
	words := append([]string{s.Command}, s.Args...)
	if len(words) == 3 && s.Command == posixShell && strings.HasPrefix(words[2], "exec '") {
		words = splitWords(words[2])[1:]
	}
	// A link to the program may have any name.
	asWritten := len(words) == 4 && words[1] == "mcp" && words[2] == "--home"
	if !asWritten && (!slices.Contains(words, "mcp") || programName(words[0]) != "aforesaid") {
		return "", ""
	}
	return filepath.FromSlash(words[0]), homeIn(words)
}

func (s Server) isOurs() bool {
	cli, _ := s.Paths()
	return cli != ""
}

// A serverList is the list of MCP servers in a settings file.
type serverList interface {
	// find returns the server that has our name, whoever put it there.
	find() (s Server, found bool)
	// put adds it, or corrects its command and keeps its other keys.
	put(s Server) error
	remove() error
}

// jsonServers leaves an empty list in doc only if original has one.
type jsonServers struct{ doc, original *jsonedit.Doc }

const serversKey = "mcpServers"

func (r jsonServers) list() jsonedit.Node { return r.doc.Root().Key(serversKey) }

func (r jsonServers) find() (s Server, found bool) {
	node := r.list().Key(serverName)
	s.Command, s.Args = node.Key("command").Text(), texts(node.Key("args"))
	return s, !isAbsent(node)
}

func (r jsonServers) put(s Server) error {
	node := r.list().Key(serverName)
	if err := r.list().Expect(jsonedit.Object); err != nil {
		return err
	}
	if err := node.Expect(jsonedit.Object); err != nil {
		return err
	}
	if isAbsent(node) {
		return node.Set(s)
	}
	return errors.Join(update(node.Key("command"), s.Command), updateList(node.Key("args"), s.Args))
}

func (r jsonServers) remove() error {
	err := r.list().Key(serverName).Remove()
	if err == nil && isEmpty(r.list()) && isAbsent(r.original.Root().Key(serversKey)) {
		err = r.list().Remove()
	}
	return err
}

// HasServer reports whether an agent that is started in dir has our server in its settings.
func HasServer(name, dir string) bool {
	return slices.ContainsFunc([]string{"", dir}, func(project string) bool {
		c, file := open("", record{Agent: name, File: serversFile(agent.Find(name), project), ServerOnly: true})
		return c.Err == nil && file.server().isOurs()
	})
}
