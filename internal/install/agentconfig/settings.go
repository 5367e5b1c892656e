package agentconfig

import (
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/install/jsonedit"
)

// settings is a file open for editing. It is where its agent keeps hooks, or
// MCP servers, or both.
type settings struct {
	agent    agent.Agent
	hasHooks bool
	servers  serverList // nil if they are in another file
	// One of doc, toml and extension is set. original is doc without us, and empty if that is unknown.
	doc, original *jsonedit.Doc
	toml          *tomlServers
	extension     *extension
	// allowed are the permission rules that are ours.
	allowed []string
}

func parseSettings(r record, data, original []byte) (s *settings, err error) {
	s = &settings{agent: agent.Find(r.Agent), hasHooks: !r.ServerOnly}
	if s.agent.Hooks.Layout == agent.Extension {
		s.extension = &extension{r.File, string(data)}
		return s, nil
	}
	if filepath.Ext(r.File) == ".toml" {
		s.toml, err = parseTOML(r.File, data)
		s.servers = s.toml
		return s, err
	}
	if s.doc, err = jsonedit.Parse(r.File, data); err == nil {
		s.allowed = s.stillAllowed(r.Allowed)
		s.original, err = jsonedit.Parse(r.File, original)
	}
	if r.holdsServer() {
		s.servers = jsonServers{s.doc, s.original}
	}
	return s, err
}

func (s *settings) bytes() []byte {
	if s.extension != nil {
		return []byte(s.extension.text)
	}
	if s.toml != nil {
		return s.toml.bytes()
	}
	return s.doc.Bytes()
}

// isBlank reports whether the file says nothing that a user could miss.
func (s *settings) isBlank() bool {
	if s.doc == nil {
		return strings.TrimSpace(string(s.bytes())) == ""
	}
	keys := s.doc.Root().Keys()
	return !s.doc.Root().HasComments() && (len(keys) == 0 || !s.isGrouped() && slices.Equal(keys, []string{"version"}))
}

// server returns the one that has our name, which need not be ours.
func (s *settings) server() (server Server) {
	if s.servers != nil {
		server, _ = s.servers.find()
	}
	return server
}

// homes lists the home that each of our entries serves.
func (s *settings) homes() (homes []string) {
	for _, e := range s.hooks() {
		homes = append(homes, e.Home)
	}
	if cli, home := s.server().Paths(); cli != "" {
		homes = append(homes, home)
	}
	return homes
}

// add puts our entries in, or brings them up to date.
func (s *settings) add(opts Options) error {
	if s.hasHooks {
		if err := s.addHooks(opts); err != nil {
			return err
		}
	}
	if err := s.updateAllowed(opts); err != nil || s.servers == nil {
		return err
	}
	switch server, found := s.servers.find(); {
	case found && !server.isOurs(), !found && opts.NoServer:
		return nil // a wrapper of the user's own is theirs to keep
	case opts.NoServer:
		return s.servers.remove()
	}
	return s.servers.put(newServer(s.agent, opts.CLI, opts.Home.String()))
}

// remove takes out our entries for the chosen homes.
func (s *settings) remove(chosen func(home string) bool) error {
	if s.extension != nil {
		if at := s.extension.installed(); at.Stub != "" && chosen(at.Home) {
			s.extension.text = ""
		}
		return nil
	}
	if err := s.disallow(); err != nil {
		return err
	}
	if cli, home := s.server().Paths(); cli != "" && chosen(home) {
		if err := s.servers.remove(); err != nil {
			return err
		}
	}
	return s.removeHooks(func(e entry) bool { return chosen(e.Home) })
}
