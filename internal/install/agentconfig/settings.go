package agentconfig

import (
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/install/jsonedit"
)

// settings is a file open for editing. It is where its agent keeps hooks, or
// MCP servers, or both.
type settings struct {
	agent    agent
	hasHooks bool
	servers  registry // nil if they are in another file
	// Either doc or toml is set. original is doc without us, and empty if that is unknown.
	doc, original *jsonedit.Doc
	toml          *tomlRegistry
}

func parseSettings(r record, data, original []byte) (s *settings, err error) {
	s = &settings{agent: find(r.Agent), hasHooks: !r.ServerOnly}
	if filepath.Ext(r.File) == ".toml" {
		s.toml, err = parseTOML(r.File, data)
		s.servers = s.toml
		return s, err
	}
	if s.doc, err = jsonedit.Parse(r.File, data); err == nil {
		s.original, err = jsonedit.Parse(r.File, original)
	}
	if r.holdsServer() {
		s.servers = jsonRegistry{s.doc, s.original}
	}
	return s, err
}

func (s *settings) bytes() []byte {
	if s.toml != nil {
		return s.toml.bytes()
	}
	return s.doc.Bytes()
}

func (s *settings) isBlank() bool {
	if s.toml != nil {
		return strings.TrimSpace(s.toml.text) == ""
	}
	return s.agent.isBlank(s.doc)
}

func (s *settings) hooks() []entry {
	if !s.hasHooks {
		return nil
	}
	return s.agent.entries(s.doc)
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
		homes = append(homes, e.home)
	}
	if cli, home := s.server().Paths(); cli != "" {
		homes = append(homes, home)
	}
	return homes
}

func (s *settings) wire(opts Options) error {
	if s.hasHooks {
		if err := s.wireHooks(opts); err != nil {
			return err
		}
	}
	if s.servers == nil {
		return nil
	}
	switch server, found := s.servers.find(); {
	case found && !server.isOurs(), !found && opts.NoServer:
		return nil // a wrapper of the user's own is theirs to keep
	case opts.NoServer:
		return s.servers.remove()
	}
	return s.servers.put(s.agent.server(opts.CLI, opts.Home.String()))
}

func (s *settings) wireHooks(opts Options) error {
	a := s.agent
	if err := a.check(s.doc); err != nil {
		return err
	}
	events := a.events
	hadTools := slices.ContainsFunc(s.hooks(), func(e entry) bool { return slices.Contains(a.toolEvents, e.event) })
	if opts.ToolHooks == nil && hadTools || opts.ToolHooks != nil && *opts.ToolHooks {
		events = slices.Concat(events, a.toolEvents)
	}
	return a.wire(s.doc, s.original, events, opts.Stub, opts.Home.String())
}

// unwire removes our entries for the chosen homes.
func (s *settings) unwire(chosen func(home string) bool) error {
	if cli, home := s.server().Paths(); cli != "" && chosen(home) {
		if err := s.servers.remove(); err != nil {
			return err
		}
	}
	if !s.hasHooks {
		return nil
	}
	return s.agent.unwire(s.doc, s.original, func(e entry) bool { return chosen(e.home) })
}
