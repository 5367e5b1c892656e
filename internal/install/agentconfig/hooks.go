package agentconfig

import (
	"runtime"
	"slices"

	"aforesaid/internal/install/jsonedit"
)

// handler is a hook as we write it, in any layout.
type handler struct {
	Type       string `json:"type,omitempty"`
	Command    string `json:"command,omitempty"`
	Bash       string `json:"bash,omitempty"`
	PowerShell string `json:"powershell,omitempty"`
	Shell      string `json:"shell,omitempty"`
	Timeout    int    `json:"timeout,omitempty"`
	TimeoutSec int    `json:"timeoutSec,omitempty"`
}

func (a agent) handler(stub, home, event string) handler {
	if a.layout == perShell {
		return handler{
			Type: "command", TimeoutSec: a.timeout,
			Bash: a.command(posix, stub, home, event), PowerShell: a.command(powerShell, stub, home, event),
		}
	}
	h := handler{Command: a.command(a.shell(), stub, home, event), Timeout: a.timeout}
	if a.layout == grouped {
		h.Type = "command"
	}
	if a.shell() == namedPowerShell {
		h.Shell = "powershell"
	}
	return h
}

// entry is one of our hooks in a file.
type entry struct {
	node jsonedit.Node
	// group is the position in the event's list, and index that in the group.
	group, index               int
	event, command, stub, home string
	// filtered is set if the group has a matcher.
	filtered bool
}

// entries lists our hooks in file order.
func (a agent) entries(doc *jsonedit.Doc) (found []entry) {
	key := "command"
	if a.layout == perShell {
		if key = "bash"; runtime.GOOS == "windows" {
			key = "powershell"
		}
	}
	add := func(e entry) {
		e.command = e.node.Key(key).Text()
		if e.stub, e.home = parseCommand(e.command); e.stub != "" {
			found = append(found, e)
		}
	}
	hooks, seen := doc.Root().Key("hooks"), map[string]bool{}
	for _, event := range hooks.Keys() {
		list := hooks.Key(event)
		for g := 0; !seen[event] && g < list.Len(); g++ {
			if a.layout != grouped {
				add(entry{node: list.Index(g), event: event, group: g})
				continue
			}
			group := list.Index(g).Key("hooks")
			for i := range group.Len() {
				add(entry{node: group.Index(i), event: event, group: g, index: i, filtered: list.Index(g).Key("matcher").Kind() != jsonedit.Absent})
			}
		}
		seen[event] = true
	}
	return found
}

// check refuses a file in which the agent would not find added hooks.
func (a agent) check(doc *jsonedit.Doc) error {
	root := doc.Root()
	for _, key := range root.Keys() {
		if a.onlyKeys != nil && !slices.Contains(a.onlyKeys, key) {
			return root.Key(key).Errorf("%s ignores this whole file because of the top-level key %q", a.title, key)
		}
	}
	if version := root.Key("version"); a.layout != grouped && version.Kind() != jsonedit.Absent && version.Text() != "1" {
		return version.Errorf("only version 1 of this file is known")
	}
	if err := root.Key("hooks").Expect(jsonedit.Object); err != nil {
		return err
	}
	for _, event := range slices.Concat(a.events, a.toolEvents) {
		if err := root.Key("hooks").Key(event).Expect(jsonedit.Array); err != nil {
			return err
		}
	}
	return nil
}

// wire leaves exactly one of our hooks on each of events, and none elsewhere.
// Codex trusts a hook by position and content, so one that is there keeps both
// if it can, and a new one goes last.
func (a agent) wire(doc, original *jsonedit.Doc, events []string, stub, home string) error {
	wired := map[string]bool{}
	err := a.unwire(doc, original, func(e entry) bool {
		surplus := wired[e.event] || !slices.Contains(events, e.event)
		wired[e.event] = true
		return surplus
	})
	if err != nil {
		return err
	}
	for _, e := range a.entries(doc) {
		h := a.handler(stub, home, e.event)
		for _, field := range [][2]string{{"command", h.Command}, {"bash", h.Bash}, {"powershell", h.PowerShell}} {
			if node, want := e.node.Key(field[0]), field[1]; want != "" && node.Text() != want {
				if err := node.Set(want); err != nil {
					return err
				}
			}
		}
	}
	if version := doc.Root().Key("version"); a.layout != grouped && version.Kind() == jsonedit.Absent {
		if err := version.Set(1); err != nil {
			return err
		}
	}
	for _, event := range events {
		if wired[event] {
			continue
		}
		var item any = a.handler(stub, home, event)
		if a.layout == grouped {
			item = map[string][]any{"hooks": {item}}
		}
		if err := doc.Root().Key("hooks").Key(event).Append(item); err != nil {
			return err
		}
	}
	return nil
}

// unwire removes the chosen hooks, and the containers that this leaves empty,
// except those that original has too.
func (a agent) unwire(doc, original *jsonedit.Doc, chosen func(entry) bool) error {
	var doomed []entry
	for _, e := range a.entries(doc) {
		if chosen(e) {
			doomed = append(doomed, e)
		}
	}
	hooks, theirs := doc.Root().Key("hooks"), original.Root().Key("hooks")
	for _, e := range slices.Backward(doomed) {
		err, list := e.node.Remove(), hooks.Key(e.event)
		if group := list.Index(e.group); err == nil && a.layout == grouped && isVacant(group.Key("hooks")) {
			err = group.Remove()
		}
		if err == nil && isVacant(list) && theirs.Key(e.event).Kind() == jsonedit.Absent {
			err = list.Remove()
		}
		if err == nil && isVacant(hooks) && theirs.Kind() == jsonedit.Absent {
			err = hooks.Remove()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isVacant(n jsonedit.Node) bool { return n.Len() == 0 && !n.HasComments() }

// isBlank reports whether a document says nothing that a user could miss.
func (a agent) isBlank(doc *jsonedit.Doc) bool {
	keys := doc.Root().Keys()
	return !doc.Root().HasComments() && (len(keys) == 0 || a.layout != grouped && slices.Equal(keys, []string{"version"}))
}
