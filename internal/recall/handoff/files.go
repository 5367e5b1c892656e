package handoff

import (
	"path"
	"slices"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/shell"
)

// changedFiles follows the calls that change the files of the work.
type changedFiles struct {
	// names are as seen from the folder in which the session began, latest first.
	names []string
	began string
	// dir is where the exchange began. Once moved is set, its shell may be elsewhere.
	dir   string
	moved bool
	count int // of changes
}

var movingShell = pattern.Lazy(`(?i)(?:^|[\s;&])(?:cd|pushd|set-location) `)

func (c *changedFiles) follow(call store.Entry) {
	var changed []string
	switch {
	case call.Action == store.ActionEdit && (call.Outcome == store.OutcomeOK || call.Outcome == ""):
		changed = call.Files()
	case call.Action == store.ActionRun && call.Outcome == store.OutcomeOK:
		_, changed = shell.Files(call.Input)
	}
	for _, file := range changed {
		name := relative(c.began, absolute(c.dir, file))
		if isScratch().MatchString(name) {
			continue
		}
		c.count++
		if call.Action == store.ActionEdit || !c.moved || isAbsolute().MatchString(file) {
			c.names = moveToFront(c.names, name)
		}
	}
	if call.Action == store.ActionRun && call.Outcome != store.OutcomeRefused {
		c.dropRemoved(call.Input)
		c.moved = c.moved || movingShell().MatchString(call.Input)
	}
}

// dropRemoved leaves out what was written and then deleted, which is mostly a trial file.
func (c *changedFiles) dropRemoved(command string) {
	for _, file := range shell.Removed(command) {
		if !isScratch().MatchString(relative(c.began, absolute(c.dir, file))) {
			c.count++
		}
		removed := "/" + relative(c.began, file)
		c.names = slices.DeleteFunc(c.names, func(name string) bool {
			return strings.HasSuffix("/"+name, removed) || strings.HasPrefix("/"+name, removed+"/")
		})
	}
}

var (
	// isScratch matches what lies outside the project and is temporary, or is an agent's own plan or memory.
	isScratch  = pattern.Lazy(`^(?:/|~|[A-Za-z]:)(?:.*/)?(?:\.(?:claude|codex|gemini|qwen|copilot|cursor)/(?:plans|projects|tmp|session-state)|tmp|Temp|var/folders)/`)
	isAbsolute = pattern.Lazy(`^(?:[/\\~]|[A-Za-z]:)`)
)

func absolute(dir, file string) string {
	if dir == "" || isAbsolute().MatchString(file) {
		return file
	}
	return dir + "/" + file
}

func relative(dir, file string) string {
	dir, file = strings.ReplaceAll(dir, `\`, "/"), path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if rest, ok := strings.CutPrefix(file, dir+"/"); ok && dir != "" {
		file = rest
	}
	return plain.Line(file)
}

func moveToFront(list []string, item string) []string {
	return slices.Insert(slices.DeleteFunc(list, func(other string) bool { return other == item }), 0, item)
}
