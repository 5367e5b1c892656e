package agentconfig

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/agent"
)

//go:embed plugins/*.ts
var plugins embed.FS

// sharedImport is replaced by the file that it names, since agents load every file in their folder.
var sharedImport = regexp.MustCompile(`(?m)^import .* from "\./stub\.js";\r?\n`)

// installedLine is the one line of the extension that differs between installs.
var installedLine = regexp.MustCompile(`(?m)^const installed = (\{.*\});\r?$`)

type installed struct {
	Agent string `json:"agent"`
	Stub  string `json:"stub"`
	Home  string `json:"home"`
}

// An extension is a file of code that takes the place of an agent's hooks.
type extension struct {
	path, text string
}

// installed is zero if the file is not ours.
func (x *extension) installed() (found installed) {
	if match := installedLine.FindStringSubmatch(x.text); match != nil && json.Unmarshal([]byte(match[1]), &found) != nil {
		return installed{}
	}
	return found
}

// hooks describes the extension's calls of the stub as commands, which doctor can try.
func (x *extension) hooks(a agent.Agent) (found []entry) {
	at := x.installed()
	if at.Stub == "" {
		return nil
	}
	for _, event := range append(a.Hooks.Events.Session(), a.Hooks.FailureEvent) {
		found = append(found, entry{Hook: Hook{Event: event, Stub: at.Stub, Home: at.Home, Command: at.Stub, Args: stubArgs(a, at.Home, event, true)}})
	}
	return found
}

// check refuses somebody else's file of the same name.
func (x *extension) check() error {
	if strings.TrimSpace(x.text) != "" && x.installed().Stub == "" {
		return fmt.Errorf("%s: this file is not the one that install writes; give it another name", x.path)
	}
	return nil
}

// isCurrent reports whether the file is what this release would write for its paths, white space aside.
func (x *extension) isCurrent(a agent.Agent) bool {
	at := x.installed()
	text, err := pluginText(a, at.Stub, at.Home)
	return err == nil && slices.Equal(strings.Fields(text), strings.Fields(strings.TrimPrefix(x.text, "\ufeff")))
}

// pluginText returns an agent's plugin as one file, which exports only what the agent loads.
func pluginText(a agent.Agent, stub, home string) (string, error) {
	own, ownErr := plugins.ReadFile("plugins/" + a.Hooks.Plugin)
	shared, sharedErr := plugins.ReadFile("plugins/stub.ts")
	value, err := json.Marshal(installed{a.Name, stub, home})
	inlined := strings.ReplaceAll(string(shared), "\nexport ", "\n")
	inlined = installedLine.ReplaceAllLiteralString(inlined, "const installed = "+string(value)+";")
	return sharedImport.ReplaceAllLiteralString(string(own), "\n"+inlined), errors.Join(ownErr, sharedErr, err)
}
