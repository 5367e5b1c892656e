package agentconfig

import (
	"errors"
	"slices"

	"aforesaid/internal/agent"
	"aforesaid/internal/install/jsonedit"
)

// handler is a hook as we write it, in any layout.
type handler struct {
	Name       string   `json:"name,omitempty"`
	Matcher    string   `json:"matcher,omitempty"`
	Type       string   `json:"type,omitempty"`
	Command    string   `json:"command,omitempty"`
	Args       []string `json:"args,omitempty"`
	Bash       string   `json:"bash,omitempty"`
	PowerShell string   `json:"powershell,omitempty"`
	Shell      string   `json:"shell,omitempty"`
	Timeout    int      `json:"timeout,omitempty"`
	TimeoutSec int      `json:"timeoutSec,omitempty"`
}

func newHandler(a agent.Agent, opts Options, event string, onlyFailures bool) handler {
	command := func(sh agent.Shell) string {
		return hookCommand(a, sh, opts.Stub, opts.Home.String(), event, onlyFailures)
	}
	if a.Hooks.Layout == agent.PerShell {
		return handler{Type: "command", TimeoutSec: a.Hooks.Timeout, Bash: command(agent.POSIX), PowerShell: command(agent.PowerShell)}
	}
	h, shell := handler{Name: a.Hooks.Name, Timeout: a.Hooks.Timeout}, shellFor(a)
	if shell == agent.NoShell {
		h.Command, h.Args = opts.Stub, stubArgs(a, opts.Home.String(), event, onlyFailures)
	} else {
		h.Command = command(shell)
	}
	if a.Hooks.Layout == agent.Grouped {
		h.Type = "command"
	}
	if shell == agent.NamedPowerShell {
		h.Shell = "powershell"
	}
	return h
}

// An entry is a Hook with its position in a file.
type entry struct {
	Hook
	node jsonedit.Node
	// group is the position in the event's list, and index that in the group.
	group, index int
	// filtered is set if the group has a matcher.
	filtered bool
	// onlyFailures is set if it asks for known fixes, and is no tool hook.
	onlyFailures bool
}

func (s *settings) isGrouped() bool { return s.agent.Hooks.Layout == agent.Grouped }

// hooks lists ours in file order.
func (s *settings) hooks() (found []entry) {
	if !s.hasHooks {
		return nil
	}
	if s.extension != nil {
		return s.extension.hooks(s.agent)
	}
	key := "command"
	if s.agent.Hooks.Layout == agent.PerShell {
		key = "bash"
		if onWindows {
			key = "powershell"
		}
	}
	add := func(e entry) {
		e.Command = e.node.Key(key).Text()
		if s.agent.Hooks.WindowsShell == agent.GitBash {
			e.Args = texts(e.node.Key("args"))
		}
		e.Stub, e.Home = pathsIn(e.words())
		e.onlyFailures = slices.Contains(e.words(), failuresFlag)
		if e.Stub != "" {
			found = append(found, e)
		}
	}
	hooks := s.doc.Root().Key("hooks")
	events := hooks.Keys()
	for position, event := range events {
		if slices.Index(events, event) < position {
			continue // a repeated key
		}
		for g := range hooks.Key(event).Len() {
			item := hooks.Key(event).Index(g)
			if !s.isGrouped() {
				add(entry{node: item, Hook: Hook{Event: event}, group: g})
				continue
			}
			for i := range item.Key("hooks").Len() {
				add(entry{node: item.Key("hooks").Index(i), Hook: Hook{Event: event}, group: g, index: i, filtered: !isAbsent(item.Key("matcher"))})
			}
		}
	}
	return found
}

// checkHooks refuses a file in which the agent would not find added hooks.
func (s *settings) checkHooks() error {
	if s.extension != nil {
		return s.extension.check()
	}
	root := s.doc.Root()
	rules := s.agent.Hooks
	for _, key := range root.Keys() {
		if rules.OnlyKeys != nil && !slices.Contains(rules.OnlyKeys, key) {
			return root.Key(key).Errorf("%s ignores this whole file because of the top-level key %q", s.agent.Title, key)
		}
	}
	if version := root.Key("version"); !s.isGrouped() && !isAbsent(version) && version.Text() != "1" {
		return version.Errorf("only version 1 of this file is known")
	}
	if err := root.Key("hooks").Expect(jsonedit.Object); err != nil {
		return err
	}
	for _, event := range slices.Concat(rules.Events.Session(), rules.Events.Tools()) {
		if err := root.Key("hooks").Key(event).Expect(jsonedit.Array); err != nil {
			return err
		}
	}
	return nil
}

// addHooks leaves exactly one of our hooks on each wanted event, and none elsewhere.
// Codex trusts a hook by position and content, so one that is there keeps both
// if it can, and a new one goes last.
func (s *settings) addHooks(opts Options) error {
	if err := s.checkHooks(); err != nil {
		return err
	}
	if s.extension != nil {
		var err error
		s.extension.text, err = pluginText(s.agent, opts.Stub, opts.Home.String())
		return err
	}
	events, toolEvents := s.agent.Hooks.Events.Session(), s.agent.Hooks.Events.Tools()
	hadTools := slices.ContainsFunc(s.hooks(), func(e entry) bool { return slices.Contains(toolEvents, e.Event) && !e.onlyFailures })
	failureEvent := "" // tool hooks do its work too
	if opts.ToolHooks == nil && hadTools || opts.ToolHooks != nil && *opts.ToolHooks {
		events = append(events, toolEvents...)
	} else if failureEvent = s.agent.Hooks.FailureEvent; failureEvent != "" {
		events = append(events, failureEvent)
	}
	hooked := map[string]bool{}
	err := s.removeHooks(func(e entry) bool {
		// The two kinds differ in their matcher too, so one is not changed into the other.
		surplus := hooked[e.Event] || !slices.Contains(events, e.Event) || e.onlyFailures != (e.Event == failureEvent)
		hooked[e.Event] = hooked[e.Event] || !surplus
		return surplus
	})
	if err != nil {
		return err
	}
	for _, e := range s.hooks() {
		h := newHandler(s.agent, opts, e.Event, e.onlyFailures)
		err := errors.Join(update(e.node.Key("command"), h.Command), updateList(e.node.Key("args"), h.Args),
			update(e.node.Key("bash"), h.Bash), update(e.node.Key("powershell"), h.PowerShell))
		if err != nil {
			return err
		}
	}
	if version := s.doc.Root().Key("version"); !s.isGrouped() && isAbsent(version) {
		if err := version.Set(1); err != nil {
			return err
		}
	}
	for _, event := range events {
		if hooked[event] {
			continue
		}
		if err := s.doc.Root().Key("hooks").Key(event).Append(s.newItem(opts, event, event == failureEvent)); err != nil {
			return err
		}
	}
	return nil
}

// newItem returns an element of an event's list.
func (s *settings) newItem(opts Options, event string, onlyFailures bool) any {
	h, matcher := newHandler(s.agent, opts, event, onlyFailures), ""
	if onlyFailures {
		matcher = s.agent.Hooks.ShellTools
	}
	if !s.isGrouped() {
		h.Matcher = matcher
		return h
	}
	return struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}{matcher, []handler{h}}
}

// removeHooks removes the chosen hooks, and the containers that this leaves empty,
// except those that the original file has too.
func (s *settings) removeHooks(chosen func(entry) bool) error {
	unwanted := slices.DeleteFunc(s.hooks(), func(e entry) bool { return !chosen(e) })
	for _, e := range slices.Backward(unwanted) {
		hooks, theirs := s.doc.Root().Key("hooks"), s.original.Root().Key("hooks")
		list := hooks.Key(e.Event)
		err := e.node.Remove()
		if group := list.Index(e.group); err == nil && s.isGrouped() && isEmpty(group.Key("hooks")) {
			err = group.Remove()
		}
		if err == nil && isEmpty(list) && isAbsent(theirs.Key(e.Event)) {
			err = list.Remove()
		}
		if err == nil && isEmpty(hooks) && isAbsent(theirs) {
			err = hooks.Remove()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// update sets a node's text, unless text is empty or is there already.
func update(n jsonedit.Node, text string) error {
	if text == "" || n.Text() == text {
		return nil
	}
	return n.Set(text)
}

// updateList makes a node that list, or removes it if the list is nil.
func updateList(n jsonedit.Node, list []string) error {
	switch {
	case list == nil:
		return n.Remove()
	case slices.Equal(texts(n), list):
		return nil
	}
	return n.Set(list)
}

func texts(list jsonedit.Node) (all []string) {
	for i := range list.Len() {
		all = append(all, list.Index(i).Text())
	}
	return all
}

func isAbsent(n jsonedit.Node) bool { return n.Kind() == jsonedit.Absent }

func isEmpty(n jsonedit.Node) bool { return n.Len() == 0 && !n.HasComments() }
